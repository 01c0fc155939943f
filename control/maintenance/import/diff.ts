// Compares a file's pairs with the stored ones. The server does the matching, in a temporary
// table, so that a file of any size takes little memory here.
import { listKindOf, nameOf, type PairKind } from '../export/data-kind.js';
import { fixMoment, withLongSession, type Emit } from '../export/long-read.js';
import { scanKind, scanLists, scanTable } from '../export/scan.js';
import { quotedKind } from '../../store/lists/list.js';
import type { Settings } from '../../base/settings/schema.js';
import type { Sql } from '../../store/sql/pool.js';
import { shownAccountsSql } from '../../social/visibility/accounts.js';
import { InputError } from './input-error.js';
import { countOf } from './columns/hidden.js';
import { readPairs } from './pairs/read.js';
import { openRecords } from './columns/records.js';
import type { ImportOptions } from './options.js';
import type { DiffLine, DiffSummary } from './report.js';
import { isSnapshot } from './snapshot/read.js';
import { PairSpool } from './spool.js';
import type { ByteSource } from './text/unpack.js';

const STAGED_AT_ONCE = 5000;

const linesOf = (lines: DiffLine[]): string =>
  lines.map((line) => `${JSON.stringify(line)}\n`).join('');

async function stage(sql: Sql, spool: PairSpool): Promise<void> {
  await sql.run(
    'CREATE TEMPORARY TABLE diff_pairs (owner BIGINT NOT NULL, id BIGINT NOT NULL, ' +
      'PRIMARY KEY (owner, id)) ENGINE = InnoDB',
  );
  const values: string[] = [];
  const flush = () => sql.run(`INSERT IGNORE INTO diff_pairs VALUES ${values.splice(0).join()}`);
  for (const { from, to } of spool.sorted()) {
    if (values.push(`(${from},${to})`) === STAGED_AT_ONCE) await flush();
  }
  if (values.length > 0) await flush();
}

async function compare(sql: Sql, kind: PairKind, owner: bigint | undefined, emit: Emit) {
  const listKind = listKindOf(kind);
  const shown = (row: string) =>
    kind.type === 'list' ? 'TRUE' : shownAccountsSql(`${row}.owner`, `${row}.id`);
  const counts = { same: 0, missing: 0, extra: 0, withheld: 0 };

  const isStored =
    'EXISTS (SELECT 1 FROM entries e FORCE INDEX (by_id) ' +
    `WHERE e.owner = t.owner AND e.kind = ${quotedKind(listKind)} AND e.id = t.id)`;
  const verdict = `IF(${shown('t')}, IF(${isStored}, 'same', 'missing'), 'withheld')`;
  const staged = { table: 'diff_pairs', key: ['owner', 'id'], columns: ['owner', 'id', verdict] };
  for await (const rows of scanTable<[string, string, keyof typeof counts]>(sql, staged)) {
    for (const [, , found] of rows) counts[found]++;
    const missing = rows.filter(([, , found]) => found === 'missing');
    await emit(linesOf(missing.map(([from, to]) => ({ missing: [from, to] }))));
  }

  const inFile = 'EXISTS (SELECT 1 FROM diff_pairs t WHERE t.owner = e.owner AND t.id = e.id)';
  const isExtra = `NOT ${inFile} AND ${shown('e')}`;
  for await (const rows of owner === undefined
    ? scanKind(sql, listKind, isExtra)
    : scanLists(sql, listKind, [String(owner)], isExtra)) {
    const extra = rows.filter(([, , , found]) => Number(found) === 1);
    counts.extra += extra.length;
    await emit(linesOf(extra.map(([from, , to]) => ({ extra: [from, to] }))));
  }
  return counts;
}

/** Emits the pairs that Skein lacks, then those that the file lacks, then a summary. */
export async function diffFile(
  file: ByteSource,
  options: ImportOptions,
  mysql: Settings['mysql'],
  emit: Emit,
): Promise<void> {
  const { kind, owner } = options;
  const isWhole = await isSnapshot(file);
  if (isWhole || kind.type === 'users' || kind.type === 'posts') {
    const given = isWhole ? 'a snapshot' : kind.type;
    throw new InputError(`--diff compares follows, blocks, mutes or an id list, not ${given}`);
  }
  // Times play no part, so a bad one is no fault.
  const records = await openRecords(file, { ...options, timeColumn: 'none' });
  const spool = new PairSpool();
  try {
    const { rows, selfLoops } = await readPairs(records, options, spool, () => undefined);
    const counts = await withLongSession(mysql, async (sql) => {
      await stage(sql, spool);
      await fixMoment(sql);
      return compare(sql, kind, owner, emit);
    });
    const { skipped, reading } = records;
    const read = {
      kind: nameOf(kind),
      rows: rows + countOf(skipped),
      self_loops: selfLoops,
      ...skipped,
      read_as: reading,
    };
    const summary: DiffSummary = { ...read, ...counts };
    await emit(linesOf([{ summary }]));
  } finally {
    spool.close();
  }
}
