import { slices } from '../../base/concurrency/batcher.js';
import { addon, type Entries, type PageQuery, type Reach, type Summary } from '../../base/addon.js';
import { readItems } from '../ids/table.js';
import { readInSlices } from '../sql/connection/pipeline.js';
import type { Sql } from '../sql/pool.js';
import { ListMap } from './list-map.js';
import { KIND_ROWS, rowOfKind } from './kinds.js';
import {
  EMPTY_LIST,
  InnerKind,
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

/** SQL for any of these keys, each a condition and the `column`'s value. IN is far cheaper to plan than OR. */
function anyOf(column: string, keys: readonly [shared: string, value: bigint][]): string {
  const groups = new Map<string, string>();
  for (const [shared, value] of keys) {
    const earlier = groups.get(shared);
    groups.set(shared, earlier ? `${earlier},${value}` : String(value));
  }
  return Array.from(groups, ([shared, all]) => `${shared} AND ${column} IN (${all})`).join(' OR ');
}

/** A list's summary, marked if its owner is suspended or erased, and with its owner's guards. */
export type OwnedSummary = Summary & { withheld?: true };

/** What a value tells the module of its owner. The same bits as in native/sk_key.h. */
export const Guard = { protected: 1, blocker: 2 } as const;

/** For each mark, SQL that ends in the column of the owners who have it. */
const MARKS = {
  withheld: 'GROUP_CONCAT(id) FROM withheld_accounts WHERE id',
  protected: 'GROUP_CONCAT(id) FROM users FORCE INDEX (PRIMARY) WHERE protected AND id',
  blocker:
    'GROUP_CONCAT(owner) FROM lists FORCE INDEX (PRIMARY) ' +
    `WHERE kind = '${Kind.blocks}' AND next_pos > ${EMPTY_LIST.next} AND owner`,
};

type Mark = keyof typeof MARKS;

/** An outbox has no row, and is a user's. */
const hasUserOwner = ({ kind }: ListRef): boolean => rowOfKind(kind)?.ownerIsUser ?? true;

/** The lists that others may read unless their owner is protected, or blocks them. */
export const GUARDED_KINDS = KIND_ROWS.filter(
  ({ ownerIsUser, readers }) => ownerIsUser && readers === 'setting',
).map(({ letter }) => letter);

const isGuarded = ({ kind }: ListRef): boolean =>
  kind === InnerKind.outbox || GUARDED_KINDS.includes(kind);

const takesMark = (mark: Mark) => (mark === 'withheld' ? hasUserOwner : isGuarded);

function markColumn(lists: readonly ListRef[], mark: Mark): string {
  const owners = new Set(lists.filter(takesMark(mark)).map(({ owner }) => owner));
  const column = owners.size === 0 ? 'NULL' : `(SELECT ${MARKS[mark]} IN (${[...owners].join()}))`;
  return `, ${column} AS is_${mark}`;
}

function summariesQuery(lists: readonly ListRef[], more: string) {
  const kinds = [...new Set(lists.map(({ kind }) => kind))];
  const conditions = new Map(kinds.map((kind) => [kind, `kind=${quotedKind(kind)}`]));
  const where = anyOf(
    'owner',
    lists.map(({ kind, owner }) => [conditions.get(kind) as string, owner]),
  );
  // One text costs the driver far less than a row for each list.
  const query =
    `SELECT GROUP_CONCAT(CONCAT_WS(' ', FIELD(kind, ${kinds.map(quotedKind).join()}), owner, ` +
    `version, total, oldest_pos, newest_pos, next_pos)) AS summaries${more} ` +
    `FROM lists FORCE INDEX (PRIMARY) WHERE ${where}`;
  return { query, kinds };
}

async function selectSummaries(sql: Sql, lists: readonly ListRef[], marks: readonly Mark[]) {
  const summaries: OwnedSummary[] = [];
  await readInSlices(sql, lists, RANGES_PER_STATEMENT, async (slice) => {
    const { query, kinds } = summariesQuery(
      slice,
      marks.map((mark) => markColumn(slice, mark)).join(''),
    );
    const [[text, ...columns] = []] = await sql.rows<(string | Buffer | null)[]>(query);
    const marked = columns.map((owners) => new Set(owners?.toString().split(',').map(BigInt)));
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
      marks.forEach((mark, index) => {
        if (!marked[index]?.has(list.owner) || !takesMark(mark)(list)) return;
        if (mark === 'withheld') summary.withheld = true;
        else summary.guards = (summary.guards ?? 0) | Guard[mark];
      });
      summaries.push(summary);
    }
  });
  return summaries;
}

/** One summary for each list, in order. */
export const readSummaries = (sql: Sql, lists: readonly ListRef[]): Promise<Summary[]> =>
  selectSummaries(sql, lists, []);

/** The same, and in the same statement whether each owner is withheld or protected. */
export const readOwnedSummaries = (sql: Sql, lists: readonly ListRef[]): Promise<OwnedSummary[]> =>
  selectSummaries(sql, lists, ['withheld', 'protected']);

/** For the cache: with all of each owner's guards. */
export const readGuardedSummaries = (
  sql: Sql,
  lists: readonly ListRef[],
): Promise<OwnedSummary[]> => selectSummaries(sql, lists, ['withheld', 'protected', 'blocker']);

/** For a reader: throws a 404 if an owner is withheld. */
export async function readShownSummaries(sql: Sql, lists: readonly ListRef[]): Promise<Summary[]> {
  const summaries = await selectSummaries(sql, lists, ['withheld']);
  const withheld = lists.find((_, index) => summaries[index]?.withheld);
  if (withheld) throw withheldFromReads(withheld.owner);
  return summaries;
}

/** Each entry's position, in order; undefined for those not in their list. */
export async function readPositions(
  sql: Sql,
  entries: readonly EntryRef[],
): Promise<(number | undefined)[]> {
  const found = new Map<string, number>();
  await readInSlices(sql, entries, RANGES_PER_STATEMENT, async (slice) => {
    const where = anyOf(
      'id',
      slice.map((entry) => [listCondition(entry), entry.id]),
    );
    const rows = await sql.rows<[string, Buffer, string, string]>(
      `SELECT owner, kind, id, pos FROM entries FORCE INDEX (by_id) WHERE ${where}`,
    );
    for (const [owner, kind, id, position] of rows) {
      found.set(`${kind.toString('latin1')}:${owner}:${id}`, Number(position));
    }
  });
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

/** A page from SQL, with the same bytes as one from blocks. */
export async function renderEntries(
  sql: Sql,
  query: PageQuery,
  summary: Summary,
  entries: Entries,
) {
  const [items] = query.texts ? await readItems(sql, [entries]) : [];
  return addon.renderEntries(query, summary, entries, items);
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
