import { LRUCache } from 'lru-cache';
import { addon, type PageQuery, type Reach, type RenderedPage } from '../../base/addon.js';
import type { Trust } from '../cache/trust.js';
import type { Database } from '../sql/database.js';
import type { Sql } from '../sql/pool.js';
import { EMPTY_LIST, listName, quotedKind, type ListRef } from './list.js';
import { readShownSummaries, renderEntries, toEntries } from './queries.js';

/** Reading this many entries, and probing for each, costs about as much as a miss. */
const CHEAP_ENTRIES = 5000;
const REMEMBERED_TOTALS = 10_000;

/** The ids in `ordered` that are also in `other`, with the order and cursors of `ordered`. */
export type Intersection = [ordered: ListRef, other: ListRef];

type Match = [position: string, id: string];

/** SQL from FROM on. It reads one list, and probes the other. `a` is the ordered one. */
function matchesOf([ordered, other]: Intersection, readsOrdered: boolean): string {
  const [first, second] = readsOrdered ? ['a', 'b'] : ['b', 'a'];
  const within = (alias: string, { owner, kind }: ListRef): string =>
    `${alias}.owner = ${owner} AND ${alias}.kind = ${quotedKind(kind)}`;
  return (
    `FROM entries ${first} FORCE INDEX (PRIMARY) STRAIGHT_JOIN entries ${second} FORCE INDEX (by_id) ` +
    `WHERE ${within('a', ordered)} AND ${within('b', other)} AND a.id = b.id`
  );
}

/** The first `count` matches in reach. Undefined if they are not within `span` positions of its start. */
async function findMatches(sql: Sql, from: string, reach: Reach, count: number, span: number) {
  const { low, high, upward } = reach;
  if (low > high) return [];
  const [start, end] = upward
    ? [low, Math.min(high, low + span)]
    : [Math.max(low, high - span), high];
  const matches = await sql.rows<Match>(
    `SELECT a.pos, a.id ${from} AND a.pos BETWEEN ${start} AND ${end} ` +
      `ORDER BY a.pos ${upward ? 'ASC' : 'DESC'} LIMIT ${count}`,
  );
  return matches.length === count || high - low <= span ? matches : undefined;
}

/** Where matches are common a page is found at once. What must read all of a long list is a costly read. */
export class Intersections {
  /** By the versions of both lists, and the generations, which a restore or a flush draws anew. */
  private readonly totals = new LRUCache<string, number>({ max: REMEMBERED_TOTALS });

  constructor(
    private readonly database: Pick<Database, 'reads' | 'costlyReads'>,
    private readonly trust: Trust,
  ) {}

  async page(lists: Intersection, query: PageQuery, reader?: bigint): Promise<RenderedPage> {
    const { reads, costlyReads } = this.database;
    const { nodes } = (await this.trust.current()).state;
    const generations = nodes.map(({ generation }) => generation).join();
    const read = (atAnyCost: boolean) => (sql: Sql) =>
      this.read(sql, lists, query, { generations, atAnyCost });
    const cheap = await reads.snapshot(read(false));
    return cheap ?? ((await costlyReads.snapshot(reader, read(true))) as RenderedPage);
  }

  private async read(
    sql: Sql,
    lists: Intersection,
    query: PageQuery,
    { generations, atAnyCost }: { generations: string; atAnyCost: boolean },
  ): Promise<RenderedPage | undefined> {
    const [own = EMPTY_LIST, other = EMPTY_LIST] = await readShownSummaries(sql, lists);
    const isBounded = !atAnyCost && Math.min(own.count, other.count) > CHEAP_ENTRIES;
    const from = matchesOf(lists, isBounded || own.count <= other.count);
    const span = isBounded ? CHEAP_ENTRIES + 2 * query.count : Infinity;

    const name = [...lists.map(listName), own.version, other.version, generations].join();
    let total = this.totals.get(name);
    if (total === undefined && !query.uncounted) {
      if (isBounded) return undefined;
      total = Number((await sql.rows(`SELECT COUNT(*) ${from}`))[0]?.[0]);
      if (atAnyCost) this.totals.set(name, total);
    }

    // One match past each end of the page tells whether that cursor is 0.
    const reach = addon.pageReach(query, own);
    const back: Reach = reach.upward
      ? { low: own.oldest, high: reach.low - 1, upward: false }
      : { low: reach.high + 1, high: own.newest, upward: true };
    const ahead = await findMatches(sql, from, reach, query.count + 1, span);
    const behind = ahead && (await findMatches(sql, from, back, 1, span));
    if (!ahead || !behind) return undefined;

    const positions = [...ahead, ...behind]
      .map(([position]) => Number(position))
      .sort((a, b) => a - b);
    const [oldest = 0, newest = 0] = [positions[0], positions.at(-1)];
    const shown = ahead.slice(0, query.count);
    const summary = { ...own, count: total ?? positions.length, oldest, newest };
    return renderEntries(sql, query, summary, toEntries(reach.upward ? shown : shown.reverse()));
  }
}
