// A block ends the reposts between the two users, in its own transaction. The log's lock orders it
// against any repost: that one either finds the bar, or is found here.
import type { Edge } from '../../store/lists/edges.js';
import { RANGES_PER_STATEMENT } from '../../store/lists/queries.js';
import { readInSlices } from '../../store/sql/connection/pipeline.js';
import type { Sql } from '../../store/sql/pool.js';
import type { Write } from '../writes/write.js';
import { readShownAccounts } from '../visibility/accounts.js';
import { HiddenKind, optionalId, TimelineKind } from './post.js';
import { REPOSTS_AT_ONCE } from './queries.js';
import { removePosts, type PostRef } from './remove.js';

type Found = PostRef & { originalId?: bigint };

async function readRepostsBetween(
  sql: Sql,
  pairs: readonly Edge[],
  most = Infinity,
): Promise<Found[]> {
  const kinds = `kind IN ('${TimelineKind.posts}', '${HiddenKind.posts}')`;
  const ranges = pairs.flatMap(({ source, target }) => [
    `origin = ${source} AND owner = ${target} AND ${kinds}`,
    `origin = ${target} AND owner = ${source} AND ${kinds}`,
  ]);
  const reposts: Found[] = [];
  await readInSlices(sql, [...new Set(ranges)], RANGES_PER_STATEMENT, async (slice) => {
    if (reposts.length >= most) return;
    const rows = await sql.rows<[string, string, string | null]>(
      `SELECT owner, id, link FROM timelines FORCE INDEX (by_origin) WHERE ${slice.join(' OR ')}` +
        (most === Infinity ? '' : ` LIMIT ${most - reposts.length}`),
    );
    for (const [author, id, link] of rows)
      reposts.push({ author: BigInt(author), id: BigInt(id), originalId: optionalId(link) });
  });
  return reposts.slice(0, most);
}

/** Removes the posts that `find` gives under the log's lock, and tells how many they were. */
function removeFound(find: (sql: Sql) => Promise<Found[]>): Write<number> {
  let found: Found[] = [];
  return {
    weight: REPOSTS_AT_ONCE,
    get authors() {
      return found.map(({ author }) => author);
    },
    get posts() {
      return found.map(({ id }) => id);
    },
    get reposts() {
      return found.flatMap(({ author, originalId }) =>
        originalId === undefined ? [] : { author, originalId },
      );
    },
    async prepare(sql) {
      found = await find(sql);
    },
    apply(transaction) {
      removePosts(found).apply(transaction);
      return found.length;
    },
  };
}

/** The sequel of blocks. */
export const endReposts = (pairs: readonly Edge[]): Write<number> =>
  removeFound((sql) => readRepostsBetween(sql, pairs));

/** The sequel of a user's first block: the outbox has a new guard. */
export const guardOutboxes = (authors: readonly bigint[]): Write<void> => ({
  authors,
  apply: ({ ledger }) => authors.forEach((author) => ledger.outdate(author)),
});

/** A piece of the reposts between those of the pairs who can block each other. */
const endSomeReposts = (pairs: readonly Edge[]): Write<number> =>
  removeFound(async (sql) => {
    const users = pairs.flatMap(({ source, target }) => [source, target]);
    const active = new Set(await readShownAccounts(sql, users));
    const able = pairs.filter(({ source, target }) => active.has(source) && active.has(target));
    return readRepostsBetween(sql, able, REPOSTS_AT_ONCE);
  });

/**
 * Goes before the blocks. Every writer waits for their transaction, so if there are many reposts,
 * they are removed ahead of it in pieces.
 */
export async function thinReposts(
  sql: Sql,
  blocks: readonly Edge[],
  commit: (write: Write<number>) => Promise<number>,
): Promise<void> {
  const pairs = blocks.filter(({ source, target }) => source !== target);
  let found = (await readRepostsBetween(sql, pairs, REPOSTS_AT_ONCE)).length;
  while (found === REPOSTS_AT_ONCE) found = await commit(endSomeReposts(pairs));
}
