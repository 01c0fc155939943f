// Reads of whole tables, in statements whose cost does not grow with the table.
import { quotedKind } from '../../store/lists/list.js';
import type { Sql } from '../../store/sql/pool.js';

interface Scan {
  /** The table has the alias `t`. */
  table: string;
  /** The primary key. Its columns must be among `columns`. */
  key: readonly string[];
  columns: readonly string[];
  where?: string;
  rowsAtOnce?: number;
}

const ROWS_AT_ONCE = 2000;
const LISTS_AT_ONCE = 800;

/** The servers do not all seek by `(a, b) > (?, ?)`. */
const above = (key: readonly string[]): string =>
  key
    .map((name, at) => [...key.slice(0, at).map((same) => `${same} = ?`), `${name} > ?`])
    .map((terms) => terms.join(' AND '))
    .join(' OR ');

export async function* scanTable<Row extends unknown[]>(
  sql: Sql,
  { table, key, columns, where = 'TRUE', rowsAtOnce = ROWS_AT_ONCE }: Scan,
): AsyncGenerator<Row[]> {
  for (let last: unknown[] | undefined; ;) {
    const rows: Row[] = await sql.rows<Row>(
      `SELECT ${columns.join()} FROM ${table} t FORCE INDEX (PRIMARY) WHERE (${where}) ` +
        `${last ? `AND (${above(key)})` : ''} ORDER BY ${key.join()} LIMIT ${rowsAtOnce}`,
      last?.flatMap((_, at, values) => values.slice(0, at + 1)),
    );
    last = key.map((name) => rows.at(-1)?.[columns.indexOf(name)]);
    if (rows.length > 0) yield rows;
    if (rows.length < rowsAtOnce) return;
  }
}

type EntryRow = [owner: string, pos: string, id: string, value: string | number | null];

/** The entries of these lists by owner, oldest first. `value` is SQL about the entry `e`. */
export async function* scanLists(sql: Sql, kind: string, owners: string[], value: string) {
  const ofKind = `e.kind = ${quotedKind(kind)}`;
  const begun: string[] = [];
  while (owners.length + begun.length > 0) {
    const unread = owners.length > 0 ? [`e.owner IN (${owners.join()}) AND ${ofKind}`] : [];
    const rows = await sql.rows<EntryRow>(
      `SELECT e.owner, e.pos, e.id, ${value} FROM entries e FORCE INDEX (PRIMARY) ` +
        `WHERE ${[...begun, ...unread].join(' OR ')} ` +
        `ORDER BY e.owner, e.kind, e.pos LIMIT ${ROWS_AT_ONCE}`,
    );
    const [owner = '', pos = ''] = rows.at(-1) ?? [];
    yield rows;
    if (rows.length < ROWS_AT_ONCE) return;
    begun[0] = `e.owner = ${owner} AND ${ofKind} AND e.pos > ${pos}`;
    owners = owners.slice(owners.indexOf(owner) + 1);
  }
}

/** Of every list. */
export function scanListKeys(sql: Sql): AsyncGenerator<[owner: string, kind: Buffer][]> {
  const key = ['owner', 'kind'];
  return scanTable(sql, { table: 'lists', key, columns: key, rowsAtOnce: LISTS_AT_ONCE });
}

/** As `scanLists`, for every list of a kind. */
export async function* scanKind(sql: Sql, kind: string, value: string): AsyncGenerator<EntryRow[]> {
  for await (const lists of scanListKeys(sql)) {
    const owners = lists.filter(([, own]) => own.toString() === kind).map(([owner]) => owner);
    yield* scanLists(sql, kind, owners, value);
  }
}
