import { parseAtomFeed, parseRssFeed } from 'feedsmith';
import { SaxesParser } from 'saxes';
import t from 'tap';
import { feedUrl, parseTopic } from '../../../dist/delivery/syndication/urls.js';
import { fits, lacks } from '../../harness/assert.js';
import { startSecondService } from '../../harness/more-processes.js';
import { act, post, postMany } from '../../harness/posts.js';
import { startStack } from '../../harness/stack.js';

const BASE = 'https://example.org/a&b';
const stack = await startStack(t, { set: { publicUrl: `${BASE}/` } });

/** The exact text of each element of that name. Throws unless the XML is well-formed. */
function textsOf(xml, name) {
  const parser = new SaxesParser({ xmlns: true });
  const texts = [];
  let text = '';
  parser.on('opentag', () => (text = ''));
  parser.on('text', (part) => (text += part));
  parser.on('closetag', (tag) => tag.name === name && texts.push(text));
  parser.write(xml).close();
  return texts;
}

t.test('text stays text', async (t) => {
  const posts = [
    [
      '<script>alert("x")</script> &amp; <b>',
      '&lt;script&gt;alert(&quot;x&quot;)&lt;/script&gt; &amp;amp; &lt;b&gt;',
    ],
    ['a ]]> b <![CDATA[ c', 'a ]]&gt; b &lt;![CDATA[ c'],
    ['one\r\ntwo\tthree', 'one<br>two\tthree'],
    ['你好，世界 👩‍👩‍👧', '你好，世界 👩‍👩‍👧'],
    [`x${'😀'.repeat(100)}`, `x${'😀'.repeat(100)}`],
    ['a\0b\x08c\x1bd\uffff', 'a�b�c�d�', 'a�b�c�d�'],
  ];
  const name = '<i>Li</i> ]]> \x01';
  await act(stack, 1, 'account/update_profile', { screen_name: '李雷', name });
  for (const [status] of posts.toReversed()) await post(stack, 1, { status });

  const atom = (await stack.get('/feeds/1.atom')).text;
  const plain = posts.map(([text, , shown = text]) => shown);
  t.strictSame(textsOf(atom, 'content'), plain);
  t.strictSame(textsOf(atom, 'name'), ['<i>Li</i> ]]> � (@李雷)']);
  t.equal(textsOf(atom, 'title')[5], `x${'😀'.repeat(79)}…`);
  const { entries } = parseAtomFeed(atom);
  fits(t, entries[0].content, { type: 'text', value: posts[0][0] });
  t.equal(entries[3].content.value, posts[3][0]);
  t.equal(new Set(entries.map(({ id }) => id)).size, posts.length);

  const rss = (await stack.get('/feeds/1.rss')).text;
  const html = posts.map(([, escaped]) => escaped);
  t.strictSame(textsOf(rss, 'description').slice(1), html);
  t.strictSame(
    parseRssFeed(rss).items.map(({ description }) => description),
    html,
  );
  lacks(t, textsOf(rss, 'title').join(), /[<>]|&\w/, 'no title can be taken for HTML');
});

t.test('links come from publicUrl, self first', async (t) => {
  const linksOf = {
    atom: (xml) => parseAtomFeed(xml).links,
    rss: (xml) => parseRssFeed(xml).atom.links,
  };
  for (const format of ['atom', 'rss']) {
    const path = `/feeds/${encodeURIComponent('李雷')}.${format}`;
    const { headers, text } = await stack.get(path, { headers: { host: 'other.test' } });
    t.equal(headers['content-type'], `application/${format}+xml; charset=utf-8`);
    t.equal(headers.link, `<${BASE}${path}>; rel="self", <${BASE}/hub>; rel="hub"`);
    fits(t, linksOf[format](text), [
      { rel: 'self', href: BASE + path },
      { rel: 'hub', href: `${BASE}/hub` },
    ]);
    lacks(t, text, 'other.test');
    fits(t, await stack.head(path), { status: 200, headers: { etag: headers.etag } });
    t.strictSame(parseTopic(BASE, feedUrl(BASE, '李雷', format)), { user: '李雷', format });
  }
  for (const url of [
    'https://example.org/feeds/1.atom',
    `${BASE}/feeds/%.rss`,
    `${BASE}/feeds/1`,
    '',
  ]) {
    t.equal(parseTopic(BASE, url), undefined, url);
  }
});

t.test('a feed holds the newest twenty posts, or none', async (t) => {
  const ids = await postMany(stack, Array(25).fill(2));
  const { entries } = parseAtomFeed((await stack.get('/feeds/2.atom')).text);
  t.strictSame(
    entries.map(({ id }) => id.split('=')[1]),
    ids.slice(5).reverse(),
  );

  const rows = () => stack.sql('SELECT COUNT(*) FROM feed_dates');
  const before = await rows();
  t.strictSame(textsOf((await stack.get('/feeds/9223372036854775807.atom')).text, 'title'), [
    'User 9223372036854775807',
  ]);
  t.strictSame(await rows(), before, 'asking for an unused id stores nothing');
});

t.test('refusals', async (t) => {
  const statuses = {
    'nobody.atom': 404,
    '1.xml': 404,
    'a%20b.rss': 400,
    '%ff.rss': 400,
    '9223372036854775808.rss': 400,
  };
  for (const [file, status] of Object.entries(statuses)) {
    t.equal((await stack.get(`/feeds/${file}`)).status, status, file);
  }
  for (const reads of ['token', 'owner']) {
    const { http, stop } = await startSecondService(t, stack, { reads });
    for (const as of [undefined, 1, 'service']) {
      for (const file of ['1.atom', 'nobody.rss']) {
        const reply = await http.get(`/feeds/${file}`, { as, headers: { 'if-none-match': '*' } });
        fits(t, reply, { status: 403, text: /reads/ }, `${reads}: ${file} as ${as}`);
      }
    }
    await stop('SIGTERM');
  }
});
