import { addon, type PageQuery, type RenderedPage } from '../../base/addon.js';
import type { Database } from '../sql/database.js';
import type { Sql } from '../sql/pool.js';
import { EMPTY_LIST, quotedKind, type ListRef } from './list.js';
import { readShownSummaries, renderEntries, toEntries, type OwnedSummary } from './queries.js';

/** Up to this length of the shorter list, a page costs about as much as a miss. */
const CHEAP_ENTRIES = 5000;

/** The ids in `ordered` that are also in `other`, with the order and cursors of `ordered`. */
export type Intersection = [ordered: ListRef, other: ListRef];

export async function intersectionPage(
  { reads, costlyReads }: Pick<Database, 'reads' | 'costlyReads'>,
  lists: Intersection,
  query: PageQuery,
  reader: bigint | undefined,
): Promise<RenderedPage> {
  const cheap = await reads.snapshot(async (sql) => {
    const summaries = await readShownSummaries(sql, lists);
    const isCheap = summaries.some(({ count }) => count <= CHEAP_ENTRIES);
    return isCheap ? readPage(sql, lists, summaries, query) : undefined;
  });
  return (
    cheap ??
    costlyReads.snapshot(reader, async (sql) =>
      readPage(sql, lists, await readShownSummaries(sql, lists), query),
    )
  );
}

/** Reads the shorter list and probes the longer. */
async function readPage(
  sql: Sql,
  [ordered, other]: Intersection,
  [own = EMPTY_LIST, others = EMPTY_LIST]: OwnedSummary[],
  query: PageQuery,
): Promise<RenderedPage> {
  const [first, second] = own.count <= others.count ? ['a', 'b'] : ['b', 'a'];
  const within = (alias: string, { owner, kind }: ListRef): string =>
    `${alias}.owner = ${owner} AND ${alias}.kind = ${quotedKind(kind)}`;
  const from =
    `FROM entries ${first} FORCE INDEX (PRIMARY) STRAIGHT_JOIN entries ${second} FORCE INDEX (by_id) ` +
    `WHERE ${within('a', ordered)} AND ${within('b', other)} AND a.id = b.id`;

  const [totals = []] = await sql.rows(`SELECT COUNT(*), MIN(a.pos), MAX(a.pos) ${from}`);
  const [count = 0, oldest = 0, newest = 0] = totals.map(Number);
  const summary = { ...own, count, oldest, newest };
  const { low, high, upward } = addon.pageReach(query, summary);
  const rows = await sql.rows<[string, string]>(
    `SELECT a.pos, a.id ${from} AND a.pos BETWEEN ${low} AND ${high} ` +
      `ORDER BY a.pos ${upward ? 'ASC' : 'DESC'} LIMIT ${query.count}`,
  );
  return renderEntries(sql, query, summary, toEntries(upward ? rows : rows.reverse()));
}
