// Threads and reposters as they follow from an older schema's rows, worked out without Skein's code.
import { pageOf, read, tryRead } from '../harness/social.js';

const newestFirst = (a, b) => (BigInt(a.id) < BigInt(b.id) ? 1 : -1);

/** For rows of `posts` with ids as strings: each live post that is shown, by id, newest first. */
export function threadsOf(rows, withheld) {
  const byId = new Map(rows.map((row) => [row.id, row]));
  function rootOf(id) {
    const way = new Set();
    for (; byId.get(id)?.reply_to && !way.has(id); id = byId.get(id).reply_to) way.add(id);
    if (!way.has(id)) return id;
    const ring = [...way].slice([...way].indexOf(id));
    return ring.reduce((a, b) => (BigInt(a) < BigInt(b) ? a : b));
  }
  const isLive = (row) => !Number(row.deleted) && !withheld.includes(row.author);
  const shown = rows
    .filter((row) => isLive(row) && (!row.original_id || isLive(byId.get(row.original_id))))
    .sort(newestFirst);
  const posts = new Map(
    shown.map(({ id, original_id }) => [
      id,
      { root: rootOf(id), original: original_id ?? id, replies: [], reposters: [] },
    ]),
  );
  for (const { id, author, reply_to, original_id } of shown) {
    posts.get(reply_to)?.replies.push(id);
    posts.get(original_id)?.reposters.push(author);
  }
  return posts;
}

/** Holds what the API says of every row's post to `threadsOf`. */
export async function checkThreads(t, client, rows, withheld) {
  const posts = threadsOf(rows, withheld);
  for (const { id } of rows) {
    const post = posts.get(id);
    const name = `post ${id}, without ${withheld}`;
    if (!post) {
      t.equal((await tryRead(client, 'service', 'statuses/show', { id }))[0], 404, name);
      continue;
    }
    const status = await read(client, 'service', 'statuses/show', { id });
    const page = (route) => pageOf(client, 'service', `statuses/${route}/ids`, { id, count: 200 });
    const { reposters } = posts.get(post.original);
    const thread = [...posts.keys()].filter((other) => posts.get(other).root === post.root);
    t.strictSame(
      [
        [status.conversation_id_str, await page('conversation')],
        [status.reply_count, await page('replies')],
        [status.retweet_count, await page('retweeters')],
      ],
      [
        [post.root, thread],
        [post.replies.length, post.replies],
        [reposters.length, reposters],
      ],
      name,
    );
  }
}
