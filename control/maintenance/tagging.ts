// Puts the posts from before channels into the channels of their hashtags.
import { setTimeout as sleep } from 'node:timers/promises';
import { intersection } from 'es-toolkit/array/intersection';
import type { JobControl } from '../base/jobs/jobs.js';
import type { Queue } from '../delivery/fanout/queue.js';
import { tagsIn } from '../social/channels/hashtags.js';
import type { Write } from '../social/writes/write.js';
import type { Writer } from '../social/writes/writer.js';
import type { Settler } from '../store/log/settler.js';
import type { Sql } from '../store/sql/pool.js';

const POSTS_SCANNED_PER_TURN = 5000;
/** Small, since a turn holds the log's lock. */
const POSTS_TAGGED_PER_TURN = 200;
const RETRY_MS = 200;

interface Untagged {
  id: bigint;
  author: bigint;
  tags: string[];
}

/** The next posts that have hashtags and no channel, and the id up to which they are all. */
async function readUntagged(sql: Sql, after: string) {
  const [[last] = []] = await sql.rows<[string | null]>(
    `SELECT MAX(id) FROM (SELECT id FROM posts WHERE id > ${after} ORDER BY id LIMIT ${POSTS_SCANNED_PER_TURN}) piece`,
  );
  if (last == null) return undefined;
  const rows = await sql.rows<[string, string, string]>(
    `SELECT id, author, text FROM posts FORCE INDEX (PRIMARY) WHERE id > ${after} AND id <= ${last} ` +
      `AND channels IS NULL AND (text LIKE '%#%' OR text LIKE '%＃%') ORDER BY id LIMIT ${POSTS_TAGGED_PER_TURN}`,
  );
  const posts = rows
    .map(([id, author, text]) => ({ id: BigInt(id), author: BigInt(author), tags: tagsIn(text) }))
    .filter(({ tags }) => tags.length > 0);
  return { posts, end: rows[POSTS_TAGGED_PER_TURN - 1]?.[0] ?? last };
}

/** Gives how many it tagged; or nothing while an author's restoration, which would miss them, runs. */
function tagPosts(posts: readonly Untagged[]): Write<number | undefined> {
  let mustWait = false;
  return {
    weight: posts.length,
    authors: [],
    posts: posts.map(({ id }) => id),
    channels: posts.flatMap(({ tags }) => tags.map((name) => ({ name }))),
    async prepare(sql) {
      const authors = posts.map(({ author }) => author).join();
      const rows = await sql.rows(
        `SELECT 1 FROM withheld_accounts WHERE id IN (${authors}) AND state = 'restoring'`,
      );
      mustWait = rows.length > 0;
    },
    apply({ ledger }) {
      if (mustWait) return undefined;
      let tagged = 0;
      for (const { id, tags } of posts) {
        const post = ledger.post(id);
        // An edit since it was read may have taken hashtags away.
        const channels = intersection(tags, tagsIn(post?.text ?? '')).filter(
          ledger.channels.admits,
        );
        if (!post || post.channels || channels.length === 0) continue;
        ledger.revise({ ...post, channels });
        tagged++;
      }
      return tagged;
    },
  };
}

export class Tagger {
  constructor(
    private readonly primary: Sql,
    private readonly writer: Writer,
    private readonly settler: Settler,
    private readonly queue: Queue,
  ) {}

  /** Goes on from where any earlier run ended. */
  async run({ report, signal }: JobControl): Promise<{ tagged: number }> {
    const { primary, settler } = this;
    let [[after = '-1'] = []] = await primary.rows<[string]>(
      'SELECT tagged_id FROM log_head WHERE id = 1',
    );
    let tagged = 0;
    for (let piece; (piece = await readUntagged(primary, after));) {
      signal.throwIfAborted();
      const done = piece.posts.length > 0 ? await this.writer.submit(tagPosts(piece.posts)) : 0;
      if (done === undefined) {
        await sleep(RETRY_MS, undefined, { signal });
        continue;
      }
      after = piece.end;
      await primary.run(
        `UPDATE log_head SET tagged_id = GREATEST(tagged_id, ${after}) WHERE id = 1`,
      );
      report({ tagged: (tagged += done), through: after });
      if (done > 0) await this.queue.whenDelivered(settler.position, signal);
    }
    return { tagged };
  }
}
