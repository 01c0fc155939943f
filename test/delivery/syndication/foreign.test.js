import iconv from 'iconv-lite';
import t from 'tap';
import { newEntries } from '../../../dist/delivery/syndication/foreign.js';

const XML = 'application/xml';
const atom = (inner) => `<feed xmlns="http://www.w3.org/2005/Atom">${inner}</feed>`;
const rss = (inner) => `<rss version="2.0"><channel><title>t</title>${inner}</channel></rss>`;
const item = (id, text = '') => `<item><guid>${id}</guid><title>${text}</title></item>`;
const items = (from, count) => Array.from({ length: count }, (_, at) => item(from + at)).join('');
const read = (text, seen = new Map()) => newEntries(Buffer.from(text), XML, seen);

/** What is delivered of the last document, after the others. */
function news(...documents) {
  const last = documents.reduce(({ seen }, text) => read(text, seen), {});
  return last.body?.toString();
}

t.test('only old entries are cut out', async (t) => {
  const dialects = {
    atom: [
      (inner) =>
        `<?xml version="1.0"?>\r\n<?style a="<"?><a:feed xmlns:a="http://www.w3.org/2005/Atom" xmlns:x="urn:x">` +
        `<!-- <a:entry> --><x:entry b='>'>😀</x:entry>${inner}\r\n<x:y><a:entry/></x:y></a:feed>\n`,
      (id, text) =>
        `<a:entry\r\n><a:source><a:id>s</a:id></a:source><a:id>${id}</a:id><a:content><![CDATA[</a:entry>${text}]]></a:content></a:entry >`,
    ],
    rss: [(inner) => rss(`${inner}<ttl>5</ttl>`), item],
    links: [
      rss,
      (id, text) => `<item><link>http://a.test/${id}</link><title>${text}</title></item>`,
    ],
    rdf: [
      (inner) =>
        `<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/">` +
        `<channel><items/></channel>${inner}</r:RDF>`,
      (id, text) => `<item r:about="urn:${id}"><title>${text}</title></item>`,
    ],
  };
  for (const [name, [feed, entry]] of Object.entries(dialects)) {
    const [a, b, c, edited] = [entry(1, 'a'), entry(2, 'b'), entry(3, 'c'), entry(2, 'B')];
    t.equal(news(feed(a + b)), feed(a + b), name);
    t.equal(news(feed('')), undefined);
    t.equal(news(feed(a + b), feed(`${b} ${a}`)), undefined);
    t.equal(news(feed(a + b), feed(a + c + b)), feed(c));
    t.equal(news(feed(a + b), feed(a + edited)), feed(edited));
    t.equal(news(feed(a + b), feed(a + edited), feed(a + b)), feed(b), 'an edit undone');
    t.equal(news(feed(a + b), feed(a), feed(a + b)), undefined, 'an entry that comes back');
  }
});

t.test('entries with no id, or with the same', async (t) => {
  for (const entry of [(text) => `<item><title>${text}</title></item>`, (text) => item(1, text)]) {
    const [a, b, c] = ['a', 'b', 'c'].map(entry);
    t.equal(news(rss(b + a), rss(c + b + a)), rss(c));
    t.equal(news(rss(b + a), rss(c + b + a), rss(c + b + a)), undefined);
  }
});

t.test('other encodings keep their bytes', async (t) => {
  const texts = {
    'ISO-8859-1': 'café',
    'windows-1251': 'привет',
    Shift_JIS: '表ゾ‐]>ソ',
    GB18030: '你好😀',
  };
  for (const wide of ['UTF-8', 'UTF-16LE', 'UTF-16BE', 'UTF-32LE']) texts[wide] = '㰼㸾😀';
  for (const [encoding, text] of Object.entries(texts)) {
    const ways = [
      [`text/xml; Charset="${encoding}"`, '<?xml version="1.0" encoding="us-ascii"?>'],
      [XML, `<?xml version='1.0' encoding='${encoding}'?>`],
      ...(encoding.startsWith('UTF') ? [['text/xml; charset=koi8-r', '\ufeff']] : []),
    ];
    for (const [type, start] of ways) {
      const bytes = (...ids) =>
        iconv.encode(start + rss(ids.map((id) => item(text + id, text)).join('')), encoding);
      const { seen } = newEntries(bytes(1, 2), type, new Map());
      t.strictSame(newEntries(bytes(1, 3, 2), type, seen).body, bytes(3), `${type} ${start}`);
    }
  }
  const mislabelled = (inner) => Buffer.from(rss(inner), 'latin1');
  const { seen } = newEntries(mislabelled(item('é')), XML, new Map());
  t.strictSame(
    newEntries(mislabelled(item('è') + item('é')), XML, seen).body,
    mislabelled(item('è')),
  );
});

t.test('entities are left as they are', async (t) => {
  const levels = Array.from({ length: 30 }, (_, at) => `<!ENTITY e${at + 1} "&e${at};&e${at};">`);
  const dtd = `<!DOCTYPE rss [<!ENTITY e0 "ha">${levels.join('')}]>`;
  const [old, added] = [item('&e30;'), item('&e29;', '&nbsp;')];
  t.equal(news(dtd + rss(old), dtd + rss(added + old)), dtd + rss(added));
});

t.test('what is not a feed', async (t) => {
  const nested = (depth) => atom('<a>'.repeat(depth - 1) + '</a>'.repeat(depth - 1));
  const refused = {
    empty: '',
    json: '{"items":[]}',
    html: '<html><body/></html>',
    'another namespace': '<feed xmlns="urn:x"><entry/></feed>',
    'other RDF': '<RDF xmlns="http://www.w3.org/1999/02/22-rdf-syntax-ns#"/>',
    'cut short': rss(item(1)).slice(0, -3),
    'crossed tags': rss('<item><b></item></b>'),
    'a bare ampersand': rss(item('a & b')),
    'an undeclared entity': rss(item('&nbsp;')),
    'a bare ampersand after a DTD': `<!DOCTYPE rss>${rss(item('a & b;'))}`,
    'two roots': rss('') + rss(''),
    'too deep': nested(101),
    'too many elements': rss('<a/>'.repeat(150_001)),
    'a long namespace': `<rss xmlns:p="${'x'.repeat(257)}" p:a=""><channel/></rss>`,
    'too many entries': rss(items(0, 5001)),
    'too large': rss(item(1, 'x'.repeat(4 * 1024 * 1024))),
  };
  for (const [name, text] of Object.entries(refused)) t.equal(read(text), undefined, name);
  t.ok(read(nested(100)));
});

t.test('what is remembered is bounded, and covers the whole feed', async (t) => {
  const full = rss(items(0, 5000));
  const { seen } = read(full, read(rss(items(9000, 10))).seen);
  t.equal(seen.size, 5000);
  t.equal(read(full, seen).body, undefined);
  t.equal(read(rss(items(7000, 10)), seen).seen.size, 1010);
});
