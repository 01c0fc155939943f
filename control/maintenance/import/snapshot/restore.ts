import mysql from 'mysql2';
import { drawHistory } from '../../../store/cache/history.js';
import { readSite, saveCacheState } from '../../../store/cache/site.js';
import { regenerated } from '../../../store/cache/nodes/state.js';
import { storeTexts } from '../../../store/ids/table.js';
import type { IdSort } from '../../../store/ids/text.js';
import { addHolders, isIndexed } from '../../../store/lists/holders.js';
import { moveFeedStart } from '../../../store/log/feed-start.js';
import { lockLog } from '../../../store/log/log.js';
import { describeTable, IN_SNAPSHOT, quoted, type Column } from '../../export/tables.js';
import type { Sql, SqlPool } from '../../../store/sql/pool.js';
import { fillSince, SCHEMA_VERSION } from '../../../store/sql/migrations/migrate.js';
import { MAIN_TABLES } from '../../../store/sql/site.js';
import { InputError, quote } from '../input-error.js';
import type { Observer, Restored } from '../report.js';
import type { ByteSource } from '../text/unpack.js';
import { readSnapshot, type Piece } from './read.js';

/** A write that changes nothing, or is refused, may leave rows here. */
const TEXT_IDS = 'text_ids';

async function refuseUnlessEmpty(sql: Sql): Promise<void> {
  const refusal = (what: string) =>
    new InputError(
      `a snapshot can only be restored into an empty stack, and this one is not empty (${what}). ` +
        'Use a new database, or `skein up --empty` in a new directory',
    );
  for (const [table, { only, where = 'TRUE' }] of IN_SNAPSHOT) {
    if (only || table === TEXT_IDS) continue;
    const rows = await sql.rows(`SELECT 1 FROM ${table} WHERE ${where} LIMIT 1`);
    if (rows.length > 0) throw refusal(`it has rows in ${table}`);
  }
  // Last, as in any write.
  if ((await lockLog(sql)).seq > 0) throw refusal('it has been written to');
}

/** A column that a snapshot lacks, being older, takes its default. */
function refuseUnknown({ table, columns }: Piece, known: Column[] | undefined): void {
  if (!known) throw new InputError(`the snapshot has an unknown table ${quote(table)}`);
  for (const { name, type } of columns) {
    if (known.some((column) => column.name === name && column.type === type)) continue;
    throw new InputError(`the snapshot has an unknown ${type} column ${quote(name)} in ${table}`);
  }
}

async function check(
  file: ByteSource,
  sql: Sql,
  sort: IdSort,
  observer: Observer,
): Promise<Restored> {
  const known = new Map<string, Column[]>();
  for (const table of IN_SNAPSHOT.keys()) {
    known.set(table, (await describeTable(sql, table)).columns);
  }
  const summary: Restored = { kind: 'snapshot', rows: 0, tables: {} };
  for await (const piece of readSnapshot(file, sort)) {
    const { table, rows } = piece;
    refuseUnknown(piece, known.get(table));
    summary.tables[table] = (summary.tables[table] ?? 0) + rows.length;
    observer.progress({ phase: 'checking', rows: (summary.rows += rows.length) });
  }
  return summary;
}

/** The reader has checked that an integer is only digits. */
function literal(value: string | null | undefined, { type }: Column): string {
  if (value == null) return 'NULL';
  if (type === 'bytes') return `x'${Buffer.from(value, 'latin1').toString('hex')}'`;
  return type === 'integer' ? value : mysql.escape(value);
}

/** The table and the columns must be known ones. */
function insertion({ table, columns, rows }: Piece): string {
  const names = columns.map(({ name }) => quoted(name));
  const values = rows.map((row) => `(${columns.map((one, at) => literal(row[at], one)).join()})`);
  const overwrite = IN_SNAPSHOT.get(table)?.only
    ? `ON DUPLICATE KEY UPDATE ${names.map((name) => `${name} = VALUES(${name})`).join()}`
    : '';
  return `INSERT INTO ${table} (${names.join()}) VALUES ${values.join()} ${overwrite}`;
}

function indexedEntries({ columns, rows }: Piece) {
  const at = (wanted: string) => columns.findIndex(({ name }) => name === wanted);
  const [owner, kind, id] = [at('owner'), at('kind'), at('id')];
  return rows.flatMap((row) => {
    const list = { kind: row[kind] ?? '' };
    return isIndexed(list)
      ? { ...list, owner: BigInt(row[owner] ?? 0), id: BigInt(row[id] ?? 0) }
      : [];
  });
}

/** Those that are there stay, since a write that waits for the restore may count on them. */
async function addTexts(sql: Sql, { columns, rows }: Piece): Promise<void> {
  const at = columns.findIndex(({ name }) => name === 'text');
  const texts = rows.map((row) => Buffer.from(row[at] ?? '', 'latin1').toString());
  const [refused] = await storeTexts(sql, texts);
  if (refused === undefined) return;
  throw new Error(`another id has the hash of ${quote(refused)} here: use a new database`);
}

/**
 * In the restore's own transaction, so that no crash leaves cached empty lists in force. A site with
 * no name goes on from the restored place in the log. The others leap when they see the history.
 */
async function dropCachedValues(sql: Sql): Promise<void> {
  await drawHistory(sql, (await readSite(sql, MAIN_TABLES)).log.history);
  await sql.run(
    'UPDATE site_state s, log_head h SET s.roster = NULL, s.settled_seq = h.seq, ' +
      's.history = h.history, s.unswept_seq = 0 WHERE s.id = 1 AND h.id = 1',
  );
  const { state, revision } = await readSite(sql, MAIN_TABLES);
  if (state) await saveCacheState(sql, MAIN_TABLES, revision, regenerated(state));
}

/**
 * Checks the whole snapshot, then loads it in one transaction: readers see all of it or none, and
 * an interruption leaves the stack empty. The pool must be SERIALIZABLE: finding a table empty then
 * locks it until the end, so a write waits before it has read anything that its rules depend on.
 */
export async function restoreSnapshot(
  file: ByteSource,
  pool: SqlPool,
  sort: IdSort,
  observer: Observer,
): Promise<Restored> {
  await refuseUnlessEmpty(pool);
  const summary = await check(file, pool, sort, observer);
  await pool.transaction(async (sql) => {
    await refuseUnlessEmpty(sql);
    await sql.run('DELETE FROM lists WHERE version = 0');
    let [done, schema] = [0, SCHEMA_VERSION];
    observer.progress({ phase: 'loading', done, total: summary.rows });
    for await (const piece of readSnapshot(file, sort)) {
      if (piece.table === TEXT_IDS) await addTexts(sql, piece);
      else if (piece.rows.length > 0) await sql.run(insertion(piece));
      if (piece.table === 'entries') await addHolders(sql, indexedEntries(piece));
      schema = piece.schema;
      done += piece.rows.length;
      observer.progress({ phase: 'loading', done, total: summary.rows });
    }
    await fillSince(sql, schema);
    await dropCachedValues(sql);
    // A snapshot has only a part of the log.
    await moveFeedStart(sql, { seq: (await lockLog(sql)).seq, createdMs: Date.now() });
  });
  return summary;
}
