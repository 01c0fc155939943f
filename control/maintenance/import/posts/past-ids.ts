import { slices } from '../../../base/concurrency/batcher.js';
import { RANGES_PER_STATEMENT } from '../../../store/lists/queries.js';
import { createdMs, firstIdAt, SEQUENCE_BITS } from '../../../social/posts/post.js';
import type { Sql } from '../../../store/sql/pool.js';
import type { PostRow } from './read.js';

/** Gives a function that draws the next free id at any of these times, above those `kept`. Needs the log's lock. */
export async function pastIds(
  sql: Sql,
  timesMs: number[],
  kept: bigint[],
): Promise<(ms: number) => bigint> {
  // No post has the id 0.
  const highest = new Map([[0, 0n]]);
  for (const slice of slices([...new Set(timesMs)], RANGES_PER_STATEMENT)) {
    const ranges = slice.map((ms) => `id BETWEEN ${firstIdAt(ms)} AND ${firstIdAt(ms + 1) - 1n}`);
    const rows = await sql.rows<[string]>(
      `SELECT MAX(id) FROM posts FORCE INDEX (PRIMARY) WHERE ${ranges.join(' OR ')} ` +
        `GROUP BY id >> ${SEQUENCE_BITS}`,
    );
    for (const [id] of rows) highest.set(createdMs(BigInt(id)), BigInt(id));
  }
  for (const id of kept)
    if (id > (highest.get(createdMs(id)) ?? 0n)) highest.set(createdMs(id), id);
  return (ms) => {
    const id = (highest.get(ms) ?? firstIdAt(ms) - 1n) + 1n;
    if (createdMs(id) !== ms) throw new Error(`no id is left at ${new Date(ms).toISOString()}`);
    highest.set(ms, id);
    return id;
  };
}

/** The authors of those of the rows' own ids that are taken, by a deleted post too. */
export async function readHolders(
  sql: Sql,
  rows: readonly PostRow[],
): Promise<Map<bigint | undefined, bigint>> {
  const holders = new Map<bigint | undefined, bigint>();
  for (const ids of slices(
    rows.flatMap(({ skeinId }) => skeinId ?? []),
    RANGES_PER_STATEMENT,
  )) {
    const found = await sql.rows<[string, string]>(
      `SELECT id, author FROM posts WHERE id IN (${ids.join()})`,
    );
    for (const [id, author] of found) holders.set(BigInt(id), BigInt(author));
  }
  return holders;
}
