// A block ends the reposts between the two users, in its own transaction. The log's lock orders it
// against any repost: that one either finds the bar, or is found here.
import type { Commit } from '../../store/log/commit.js';
import { lockLog } from '../../store/log/log.js';
import { slices } from '../../base/concurrency/batcher.js';
import type { GraphChange } from '../graph/follows.js';
import { commitWrites, listChangeOf, type Write } from '../../store/lists/commit.js';
import { RANGES_PER_STATEMENT } from '../../store/lists/queries.js';
import { saveLists } from '../../store/lists/store.js';
import { readWithheld } from '../../store/lists/withheld.js';
import type { Sql, SqlPool } from '../../store/sql/pool.js';
import { applyPosts, type PostWrite } from './commit.js';
import { TimelineKind } from './post.js';
import { REPOSTS_AT_ONCE } from './queries.js';
import { removePosts, type PostRef } from './remove.js';

type Pair = Pick<GraphChange, 'source' | 'target'>;

async function readRepostsBetween(
  sql: Sql,
  pairs: readonly Pair[],
  most = Infinity,
): Promise<PostRef[]> {
  const ranges = pairs.flatMap(({ source, target }) => [
    `origin = ${source} AND owner = ${target} AND kind = '${TimelineKind.posts}'`,
    `origin = ${target} AND owner = ${source} AND kind = '${TimelineKind.posts}'`,
  ]);
  const reposts: PostRef[] = [];
  for (const slice of slices([...new Set(ranges)], RANGES_PER_STATEMENT)) {
    const rows = await sql.rows<[string, string]>(
      `SELECT owner, id FROM timelines FORCE INDEX (by_origin) WHERE ${slice.join(' OR ')}` +
        (most === Infinity ? '' : ` LIMIT ${most - reposts.length}`),
    );
    for (const [author, id] of rows) reposts.push({ author: BigInt(author), id: BigInt(id) });
    if (reposts.length === most) break;
  }
  return reposts;
}

/** A piece of the reposts between those of the pairs who can block each other. */
function removeSomeBetween(pairs: readonly Pair[]): PostWrite<boolean> {
  let found: PostRef[] = [];
  return {
    weight: REPOSTS_AT_ONCE,
    get authors() {
      return found.map(({ author }) => author);
    },
    get posts() {
      return found.map(({ id }) => id);
    },
    async prepare(sql) {
      const withheld = await readWithheld(
        sql,
        pairs.flatMap(({ source, target }) => [source, target]),
      );
      const active = pairs.filter(
        ({ source, target }) => !withheld.has(source) && !withheld.has(target),
      );
      found = await readRepostsBetween(sql, active, REPOSTS_AT_ONCE);
    },
    apply(ledger) {
      removePosts(found).apply(ledger);
      return found.length === REPOSTS_AT_ONCE;
    },
  };
}

/**
 * Goes before the blocks. Every writer waits for their transaction, so if there are many reposts,
 * they are removed ahead of it in pieces.
 */
export async function thinReposts(
  sql: Sql,
  blocks: readonly Pair[],
  commit: (write: PostWrite<boolean>) => Promise<boolean>,
): Promise<void> {
  const pairs = blocks.filter(({ source, target }) => source !== target);
  let many = (await readRepostsBetween(sql, pairs, REPOSTS_AT_ONCE)).length === REPOSTS_AT_ONCE;
  while (many) many = await commit(removeSomeBetween(pairs));
}

/** For the writes of `changeBlocks`. */
export const commitBlocks = <T>(pool: SqlPool, writes: readonly Write<T>[]): Promise<Commit<T>> =>
  commitWrites(pool, writes, async (sql, drafts, facts) => {
    const { changed, parted } = drafts;
    await saveLists(sql, changed);
    const head = await lockLog(sql);
    const removal = removePosts(await readRepostsBetween(sql, parted));
    return (await applyPosts(sql, head, [removal], { lists: changed.map(listChangeOf), facts }))
      .entry;
  });
