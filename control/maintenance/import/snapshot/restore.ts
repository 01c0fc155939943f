import { createHash } from 'node:crypto';
import mysql from 'mysql2';
import { storeTexts } from '../../../store/ids/table.js';
import type { IdSort } from '../../../store/ids/text.js';
import { addHolders, isIndexed } from '../../../store/lists/holders.js';
import { moveFeedStart } from '../../../store/log/feed-start.js';
import { readLogMarks } from '../../../store/log/log.js';
import { fillPiece } from '../../../store/sql/migrations/fills.js';
import { fillsSince, SCHEMA_VERSION } from '../../../store/sql/migrations/migrate.js';
import { isUnavailable } from '../../../store/sql/patience.js';
import type { Sql, SqlPool } from '../../../store/sql/pool.js';
import { describeTable, hasOneRow, IN_SNAPSHOT, quoted, type Column } from '../../export/tables.js';
import { InputError, quote } from '../input-error.js';
import type { Observer, Restored } from '../report.js';
import { isGone } from '../staging/runs.js';
import { Staging, type Plan } from '../staging/staging.js';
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
  if ((await readLogMarks(sql)).seq > 0) throw refusal('it has been written to');
}

/**
 * Texts never change, and a write may be counting on one that is there, so they are added in place.
 * A site keeps its own row, and leaps when it sees the new history.
 */
const STAGED = [...IN_SNAPSHOT.keys()].filter((table) => ![TEXT_IDS, 'site_state'].includes(table));
const FILLED = [...STAGED.filter((table) => !hasOneRow(table)), 'holders'];

const PLAN: Plan = {
  filled: FILLED,
  ofOneRow: [...STAGED.filter(hasOneRow), 'change_feed_start'],
  gated: FILLED,
  mustBeUntouched: refuseUnlessEmpty,
};

/** A column that a snapshot lacks, being older, takes its default. */
function refuseUnknown({ table, columns }: Piece, known: Column[] | undefined): void {
  if (!known) throw new InputError(`the snapshot has an unknown table ${quote(table)}`);
  for (const { name, type } of columns) {
    if (known.some((column) => column.name === name && column.type === type)) continue;
    throw new InputError(`the snapshot has an unknown ${type} column ${quote(name)} in ${table}`);
  }
}

async function check(file: ByteSource, sql: Sql, sort: IdSort, observer: Observer) {
  const known = new Map<string, Column[]>();
  for (const table of IN_SNAPSHOT.keys()) {
    known.set(table, (await describeTable(sql, table)).columns);
  }
  const summary: Restored = { kind: 'snapshot', rows: 0, tables: {} };
  const [hash, counters] = [createHash('sha256'), [] as Piece[]];
  let schema = SCHEMA_VERSION;
  for await (const piece of readSnapshot(file, sort, hash)) {
    const { table, rows } = piece;
    refuseUnknown(piece, known.get(table));
    if (hasOneRow(table) && rows.length > 0) counters.push(piece);
    schema = piece.schema;
    summary.tables[table] = (summary.tables[table] ?? 0) + rows.length;
    observer.progress({ phase: 'checking', rows: (summary.rows += rows.length) });
  }
  return { summary, schema, counters, digest: hash.digest('hex') };
}

/** The reader has checked that an integer is only digits. */
function literal(value: string | null | undefined, { type }: Column): string {
  if (value == null) return 'NULL';
  if (type === 'bytes') return `x'${Buffer.from(value, 'latin1').toString('hex')}'`;
  return type === 'integer' ? value : mysql.escape(value);
}

/** The table and the columns must be known ones. */
function insertion(into: string, { table, columns, rows }: Piece): string {
  const names = columns.map(({ name }) => quoted(name));
  const values = rows.map((row) => `(${columns.map((one, at) => literal(row[at], one)).join()})`);
  const overwrite = hasOneRow(table)
    ? `ON DUPLICATE KEY UPDATE ${names.map((name) => `${name} = VALUES(${name})`).join()}`
    : '';
  return `INSERT INTO ${into} (${names.join()}) VALUES ${values.join()} ${overwrite}`;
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

/** Those that are there stay, since a write may be counting on them. */
async function addTexts(sql: Sql, { columns, rows }: Piece): Promise<void> {
  const at = columns.findIndex(({ name }) => name === 'text');
  const texts = rows.map((row) => Buffer.from(row[at] ?? '', 'latin1').toString());
  const [refused] = await storeTexts(sql, texts);
  if (refused === undefined) return;
  throw new Error(`another id has the hash of ${quote(refused)} here: use a new database`);
}

async function loadPiece(sql: Sql, staging: Staging, piece: Piece): Promise<void> {
  if (piece.table === TEXT_IDS) return addTexts(sql, piece);
  await sql.run(insertion(staging.copyOf(piece.table) as string, piece));
  if (piece.table === 'entries') await addHolders(staging.redirect(sql), indexedEntries(piece));
}

/** The first step. Its place counts the rows, so pieces may be of another size than in an earlier run. */
async function loadRows(
  pieces: AsyncIterable<Piece>,
  staging: Staging,
  report: (done: number) => void,
) {
  let done = 0;
  for await (const piece of pieces) {
    const rows = piece.rows.slice(Math.max(0, Number(staging.progress.place) - done));
    done += piece.rows.length;
    if (rows.length === 0 || hasOneRow(piece.table)) {
      await staging.beat();
    } else {
      await staging.advance(async (sql) => {
        await loadPiece(sql, staging, { ...piece, rows });
        return { step: 0, place: BigInt(done) };
      });
    }
    report(done);
  }
  await staging.advance(() => Promise.resolve({ step: 1, place: -1n }));
}

/** The further steps: what migrations have done to the posts since the snapshot's schema. */
async function fillSince(schema: number, staging: Staging): Promise<void> {
  const fills = fillsSince(schema);
  for (let fill; (fill = fills[staging.progress.step - 1]);) {
    const [now, { step, place }] = [fill, staging.progress];
    await staging.advance(async (sql) => {
      const next = await fillPiece(staging.redirect(sql), now, place);
      return next === undefined ? { step: step + 1, place: -1n } : { step, place: next };
    });
  }
}

async function finish(sql: Sql, staging: Staging, counters: readonly Piece[]): Promise<void> {
  for (const piece of counters) {
    const copy = staging.copyOf(piece.table);
    if (copy) await sql.run(insertion(copy, piece));
  }
  const staged = staging.redirect(sql);
  // A snapshot has only a part of the log.
  await moveFeedStart(staged, { seq: (await readLogMarks(staged)).seq, createdMs: Date.now() });
}

/**
 * Checks the whole snapshot, loads it in pieces beside the live tables, and swaps them: readers see
 * all of it or none. Writes are refused meanwhile, since the swap would lose them.
 */
export async function restoreSnapshot(
  file: ByteSource,
  pool: SqlPool,
  sort: IdSort,
  observer: Observer,
): Promise<Restored> {
  await refuseUnlessEmpty(pool);
  const { summary, schema, counters, digest } = await check(file, pool, sort, observer);
  const staging = new Staging(pool, PLAN);
  const report = (done: number) =>
    observer.progress({ phase: 'loading', done, total: summary.rows });
  try {
    await staging.open(`${SCHEMA_VERSION} ${digest}`);
    await staging.closeGates();
    if (staging.progress.step === 0) {
      report(0);
      await loadRows(readSnapshot(file, sort), staging, report);
    }
    report(summary.rows);
    await fillSince(schema, staging);
    await staging.swap((sql) => finish(sql, staging, counters));
  } catch (error) {
    // If this fails too, `AbandonedRestores` does it.
    await staging.close({ keep: isUnavailable(error) }).catch(() => undefined);
    if (!isGone(error)) throw error;
    throw new Error('another restore has taken over, or this one was silent for too long', {
      cause: error,
    });
  }
  await staging.close({ keep: false }).catch(() => undefined);
  return summary;
}
