import { slices } from '../../base/concurrency/batcher.js';
import type { Entries, Reach, Summary } from '../../base/addon.js';
import type { Sql } from '../sql/pool.js';
import { ListMap } from './list-map.js';
import { rowOfKind } from './kinds.js';
import {
  EMPTY_LIST,
  InnerKind,
  isPagedKind,
  Kind,
  listCondition,
  listName,
  quotedKind,
  type EntryRef,
  type ListRef,
} from './list.js';
import { withheldFromReads } from './withheld.js';

/** Past a few thousand ranges in one statement, an optimizer may give up and scan the table. */
export const RANGES_PER_STATEMENT = 500;

export interface Stretch extends ListRef {
  low: number;
  high: number;
}

type ListColumns = [owner: string, kind: Buffer];

const rowName = ([owner, kind]: [...ListColumns, ...unknown[]]): string =>
  `${kind.toString('latin1')}:${owner}`;

/** A key as SQL text: a condition on all its columns but one, and that column's value. */
type Key = [shared: string, value: bigint];

/** Runs `select` over many keys, a bounded number at a time. IN is far cheaper to plan than OR. */
async function selectKeys<Row extends unknown[]>(
  sql: Sql,
  select: string,
  column: string,
  keys: Key[],
): Promise<Row[]> {
  const results: Row[][] = [];
  for (const slice of slices(keys, RANGES_PER_STATEMENT)) {
    const groups = new Map<string, string>();
    for (const [shared, value] of slice) {
      const earlier = groups.get(shared);
      groups.set(shared, earlier ? `${earlier},${value}` : String(value));
    }
    const conditions = [...groups].map(([shared, all]) => `${shared} AND ${column} IN (${all})`);
    results.push(await sql.rows<Row>(`${select} WHERE ${conditions.join(' OR ')}`));
  }
  return results.flat();
}

/** A list's summary, marked if its owner is suspended or erased. */
export type OwnedSummary = Summary & { withheld?: true };

/** An outbox has no row, and is a user's. */
const hasUserOwner = ({ kind }: ListRef): boolean => rowOfKind(kind)?.ownerIsUser ?? true;

function withheldColumn(lists: readonly ListRef[]): string {
  const owners = lists.filter(hasUserOwner).map(({ owner }) => owner);
  return owners.length === 0
    ? ''
    : `, (SELECT GROUP_CONCAT(id) FROM withheld_accounts WHERE id IN (${owners.join()})) AS withheld`;
}

function summariesQuery(lists: readonly ListRef[], more: string) {
  const owners = new Map<string, string>();
  for (const { kind, owner } of lists) {
    const earlier = owners.get(kind);
    owners.set(kind, earlier ? `${earlier},${owner}` : String(owner));
  }
  const kinds = [...owners.keys()];
  const conditions = [...owners].map(
    ([kind, all]) => `kind=${quotedKind(kind)} AND owner IN (${all})`,
  );
  // One text costs the driver far less than a row for each list.
  const query =
    `SELECT GROUP_CONCAT(CONCAT_WS(' ', FIELD(kind, ${kinds.map(quotedKind).join()}), owner, ` +
    `version, size, oldest_pos, newest_pos, next_pos)) AS summaries${more} ` +
    `FROM lists FORCE INDEX (PRIMARY) WHERE ${conditions.join(' OR ')}`;
  return { query, kinds };
}

async function selectSummaries(sql: Sql, lists: readonly ListRef[], marking: boolean) {
  const summaries: OwnedSummary[] = [];
  for (const slice of slices(lists, RANGES_PER_STATEMENT)) {
    const { query, kinds } = summariesQuery(slice, marking ? withheldColumn(slice) : '');
    const [[text, owners] = []] = await sql.rows<(string | Buffer | null)[]>(query);
    const withheld = new Set(owners?.toString().split(',').map(BigInt));
    const found = new ListMap<Summary>();
    for (const row of text?.toString().split(',') ?? []) {
      const [kind, owner = '', version, count, oldest, newest, next] = row.split(' ');
      found.set(
        { kind: kinds[Number(kind) - 1] as string, owner: BigInt(owner) },
        {
          version: Number(version),
          count: Number(count),
          oldest: Number(oldest),
          newest: Number(newest),
          next: Number(next),
        },
      );
    }
    for (const list of slice) {
      const summary: OwnedSummary = { ...(found.get(list) ?? EMPTY_LIST) };
      if (withheld.has(list.owner) && hasUserOwner(list)) summary.withheld = true;
      summaries.push(summary);
    }
  }
  return summaries;
}

/** One summary for each list, in order. */
export const readSummaries = (sql: Sql, lists: readonly ListRef[]): Promise<Summary[]> =>
  selectSummaries(sql, lists, false);

/** The same, and in the same statement whether each owner is withheld. */
export const readOwnedSummaries = (sql: Sql, lists: readonly ListRef[]): Promise<OwnedSummary[]> =>
  selectSummaries(sql, lists, true);

/** For a reader: throws a 404 if an owner is withheld. */
export async function readShownSummaries(sql: Sql, lists: readonly ListRef[]): Promise<Summary[]> {
  const summaries = await readOwnedSummaries(sql, lists);
  const withheld = lists.find((_, index) => summaries[index]?.withheld);
  if (withheld) throw withheldFromReads(withheld.owner);
  return summaries;
}

/** Each entry's position, in order; undefined for those not in their list. */
export async function readPositions(
  sql: Sql,
  entries: readonly EntryRef[],
): Promise<(number | undefined)[]> {
  const rows = await selectKeys<[...ListColumns, string, string]>(
    sql,
    'SELECT owner, kind, id, pos FROM entries FORCE INDEX (by_id)',
    'id',
    entries.map((entry) => [listCondition(entry), entry.id]),
  );
  const found = new Map(rows.map((row) => [`${rowName(row)}:${row[2]}`, Number(row[3])]));
  return entries.map((entry) => found.get(`${listName(entry)}:${entry.id}`));
}

export function toEntries(rows: readonly (readonly [string, string, ...unknown[]])[]): Entries {
  const entries = new BigUint64Array(rows.length * 2);
  rows.forEach(([position, id], index) => {
    entries[index * 2] = BigInt(position);
    entries[index * 2 + 1] = BigInt(id);
  });
  return entries;
}

const stretchCondition = (stretch: Stretch): string =>
  `${listCondition(stretch)} AND pos BETWEEN ${stretch.low} AND ${stretch.high}`;

/** All the entries of each stretch, in order. */
export async function readStretches(sql: Sql, stretches: readonly Stretch[]): Promise<Entries[]> {
  type Row = [position: string, id: string, stretch: number];
  const found = stretches.map((): Row[] => []);
  const selects = stretches.flatMap((stretch, index) =>
    stretch.low > stretch.high
      ? []
      : `SELECT pos, id, ${index} FROM entries FORCE INDEX (PRIMARY) ` +
        `WHERE ${stretchCondition(stretch)}`,
  );
  for (const slice of slices(selects, 64)) {
    for (const row of await sql.rows<Row>(slice.join(' UNION ALL '))) found[row[2]]?.push(row);
  }
  return found.map((rows) => toEntries(rows.sort((a, b) => Number(a[0]) - Number(b[0]))));
}

/** The keyset query: the `count` entries at the starting end of the reach. */
export async function readReach(
  sql: Sql,
  list: ListRef,
  reach: Reach,
  count: number,
): Promise<Entries> {
  if (reach.low > reach.high) return toEntries([]);
  const rows = await sql.rows<[string, string]>(
    'SELECT pos, id FROM entries FORCE INDEX (PRIMARY) ' +
      `WHERE ${stretchCondition({ ...list, ...reach })} ` +
      `ORDER BY pos ${reach.upward ? 'ASC' : 'DESC'} LIMIT ${count}`,
  );
  return toEntries(reach.upward ? rows : rows.reverse());
}

/** Scans the table of lists, so it is for background work only. */
export async function readLongestLists(sql: Sql, count: number): Promise<ListRef[]> {
  const rows = await sql.rows<ListColumns>(
    'SELECT owner, kind FROM lists WHERE size > 0 AND kind NOT IN (?) ORDER BY size DESC LIMIT ?',
    [[InnerKind.outbox, ...Object.values(Kind).filter((kind) => !isPagedKind(kind))], count],
  );
  return rows.map(([owner, kind]) => ({ owner: BigInt(owner), kind: kind.toString('latin1') }));
}
