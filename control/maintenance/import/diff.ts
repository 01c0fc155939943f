// Compares a file's pairs with the stored ones. The server does the matching, in a temporary
// table, so that a file of any size takes little memory here.
import type { Settings } from '../../base/settings/schema.js';
import { quotedKind } from '../../store/lists/list.js';
import type { Sql } from '../../store/sql/pool.js';
import { isPairs, nameOf, PAIR_KINDS, shownPairSql, type PairKind } from '../export/data-kind.js';
import { fixMoment, jsonLines, withLongSession, type Emit } from '../export/long-read.js';
import { scanKind, scanLists, scanTable } from '../export/scan.js';
import { openRecords, type Records } from './columns/records.js';
import { reportingTexts } from './diff-texts.js';
import { withFileTexts } from './file-texts.js';
import { InputError } from './input-error.js';
import { ownerOf, type ImportOptions } from './options.js';
import { readPairs } from './pairs/read.js';
import { diffReactions } from './reactions/diff.js';
import { readReactions } from './reactions/read.js';
import { summarize, type DiffLine, type ReportDiff } from './report.js';
import { isSnapshot } from './snapshot/read.js';
import type { ByteSource } from './text/unpack.js';

async function stage(sql: Sql, records: Records, options: ImportOptions) {
  await sql.run(
    'CREATE TEMPORARY TABLE diff_pairs (owner BIGINT NOT NULL, id BIGINT NOT NULL, ' +
      'PRIMARY KEY (owner, id)) ENGINE = InnoDB',
  );
  const values: string[] = [];
  const add = (from: bigint, to: bigint) => values.push(`(${from},${to})`);
  return readPairs(records, options, { add }, async () => {
    if (values.length === 0) return;
    await sql.run(`INSERT IGNORE INTO diff_pairs VALUES ${values.splice(0).join()}`);
  });
}

async function compare(sql: Sql, kind: PairKind, owner: bigint | undefined, report: ReportDiff) {
  const counts = { same: 0, missing: 0, extra: 0, withheld: 0 };

  const isStored =
    'EXISTS (SELECT 1 FROM entries e FORCE INDEX (by_id) ' +
    `WHERE e.owner = t.owner AND e.kind = ${quotedKind(kind.letter)} AND e.id = t.id)`;
  const verdict = `IF(${shownPairSql(kind, 't')}, IF(${isStored}, 'same', 'missing'), 'withheld')`;
  const staged = { table: 'diff_pairs', key: ['owner', 'id'], columns: ['owner', 'id', verdict] };
  for await (const rows of scanTable<[string, string, keyof typeof counts]>(sql, staged)) {
    for (const [, , found] of rows) counts[found]++;
    const missing = rows.filter(([, , found]) => found === 'missing');
    await report(
      'missing',
      missing.map(([from, to]) => [from, to]),
    );
  }

  const inFile = 'EXISTS (SELECT 1 FROM diff_pairs t WHERE t.owner = e.owner AND t.id = e.id)';
  const isExtra = `NOT ${inFile} AND ${shownPairSql(kind, 'e')}`;
  for await (const rows of owner === undefined
    ? scanKind(sql, kind.letter, isExtra)
    : scanLists(sql, kind.letter, [String(owner)], isExtra)) {
    const extra = rows.filter(([, , , found]) => Number(found) === 1);
    counts.extra += extra.length;
    await report(
      'extra',
      extra.map(([from, , to]) => [from, to]),
    );
  }
  return counts;
}

async function diffPairs(sql: Sql, records: Records, options: ImportOptions, report: ReportDiff) {
  const read = await stage(sql, records, options);
  await fixMoment(sql);
  return { ...read, ...(await compare(sql, options.kind as PairKind, ownerOf(options), report)) };
}

async function diffRows(
  sql: Sql,
  file: ByteSource,
  options: ImportOptions,
  reactions: readonly string[],
  emit: Emit,
): Promise<void> {
  const { kind, texts } = options;
  // Times play no part, so a bad one is no fault.
  const timed = await openRecords(file, { ...options, timeColumn: options.timeColumn ?? 'none' });
  const records = { ...timed, layout: { ...timed.layout, timeColumn: undefined } };
  const asNumbers: ReportDiff = (side, found) =>
    emit(jsonLines(found.map((one) => ({ [side]: one }))));
  const report = texts ? await reportingTexts(sql, texts, asNumbers) : asNumbers;
  const counts = await (isPairs(kind)
    ? diffPairs(sql, records, options, report)
    : diffReactions(sql, readReactions(records, options, reactions), report));
  await emit(jsonLines<DiffLine>([{ summary: summarize(kind, records, counts) }]));
}

/** Emits the pairs that Skein lacks, then those that the file lacks, then a summary. */
export async function diffFile(
  file: ByteSource,
  options: ImportOptions,
  { mysql, reactions }: { mysql: Settings['mysql']; reactions: readonly string[] },
  emit: Emit,
): Promise<void> {
  const { kind } = options;
  const isWhole = await isSnapshot(file);
  if (isWhole || !(isPairs(kind) || kind === 'post-reactions')) {
    const known = PAIR_KINDS.map(nameOf).join(', ');
    const given = isWhole ? 'a snapshot' : nameOf(kind);
    throw new InputError(`--diff compares ${known}, post-reactions or an id list, not ${given}`);
  }
  await withFileTexts(options.ids, (texts) =>
    withLongSession(mysql, (sql) => diffRows(sql, file, { ...options, texts }, reactions, emit)),
  );
}
