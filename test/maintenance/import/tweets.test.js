import t from 'tap';
import { PostSpool } from '../../../dist/maintenance/import/posts/spool.js';
import { readPosts } from './read-file.js';

/** Gives what would be loaded, in its order, as [id, author, text, reply to, repost of]. */
async function read(...objects) {
  const { posts } = await readPosts(objects.map((object) => JSON.stringify(object)).join('\n'));
  const spool = new PostSpool();
  try {
    for (const post of posts) spool.add(post);
    spool.finish();
    return Array.from(spool.sorted(), ({ externalId, author, text, replyTo, repostOf }) =>
      [externalId, author, text, replyTo, repostOf].join('|'),
    );
  } finally {
    spool.close();
  }
}

const v1 = (id, user, text, rest) => ({
  created_at: 'Wed Apr 05 06:07:08 +0000 2023',
  id,
  id_str: String(id),
  text,
  user: { id_str: String(user), protected: false },
  in_reply_to_status_id: null,
  retweeted: false,
  ...rest,
});
const v2 = (id, text, rest) => ({
  id: String(id),
  author_id: '5',
  created_at: '2023-04-05',
  text,
  ...rest,
});

t.test('API 1.1: the whole text, unescaped once', async (t) => {
  const long = { truncated: true, extended_tweet: { full_text: 'a &lt; b &amp;amp; c' } };
  t.strictSame(await read(v1(1, 5, 'hi'), v1(2, 5, 'a…', long)), [
    '1|5|hi||',
    '2|5|a < b &amp; c||',
  ]);
});

t.test('a retweet brings its original along, once, unless that has a row', async (t) => {
  const retweet = (id, text) => v1(id, id, 'RT', { retweeted_status: v1(1, 5, text) });
  const retweets = [retweet(2, 'cut…'), retweet(3, 'cut a…')];
  t.strictSame(await read(...retweets), ['1|5|cut…||', '2|2|RT||1', '3|3|RT||1']);
  t.strictSame(await read(retweets[0], v1(1, 5, 'whole')), ['2|2|RT||1', '1|5|whole||']);
});

t.test("a protected user's tweets stay out", async (t) => {
  const secret = v1(1, 5, 'secret', { user: { id: 5, protected: true } });
  t.strictSame(await read(secret, v1(2, 6, '', { retweeted_status: secret })), ['2|6|||1']);
});

t.test('API 2: references and long posts', async (t) => {
  const refers = (...types) => ({
    referenced_tweets: types.map((type, at) => ({ type, id: String(at + 1) })),
  });
  const found = await read(
    v2(1, 'salt &amp; pepper'),
    v2(2, 'RT', refers('retweeted')),
    v2(3, 'so', refers('quoted', 'replied_to')),
    v2(4, 'lo…', { note_tweet: { text: 'long' } }),
  );
  t.strictSame(found, ['1|5|salt & pepper||', '2|5|RT||1', '3|5|so|2|', '4|5|long||']);
});

t.test('the text of any other file is not unescaped', async (t) => {
  t.strictSame(await read(v2(1, '&amp;', { data: { truncated: true } })), ['1|5|&amp;||']);
});
