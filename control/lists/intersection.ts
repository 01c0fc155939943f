import { addon, type PageQuery, type RenderedPage } from '../native/addon.js';
import type { SqlPool } from '../sql/pool.js';
import { EMPTY_LIST, quotedKind, type ListRef } from './list.js';
import { readShownSummaries, toEntries } from './queries.js';

/**
 * A page of the ids in `ordered` that are also in `other`, with the order and cursors of `ordered`.
 * It reads the shorter list and probes the longer.
 */
export function intersectionPage(
  pool: SqlPool,
  ordered: ListRef,
  other: ListRef,
  query: PageQuery,
): Promise<RenderedPage> {
  return pool.snapshot(async (sql) => {
    const [own = EMPTY_LIST, others = EMPTY_LIST] = await readShownSummaries(sql, [ordered, other]);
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
    return addon.renderEntries(query, summary, toEntries(upward ? rows : rows.reverse()));
  });
}
