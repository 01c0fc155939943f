import { ruleOf } from '../../../social/graph/rules.js';
import type { KindRow } from '../../../store/lists/kinds.js';
import { Kind, type EntryRef } from '../../../store/lists/list.js';
import { readPositions, readSummaries } from '../../../store/lists/queries.js';
import { readWithheld } from '../../../store/lists/withheld.js';
import type { Sql } from '../../../store/sql/pool.js';
import { usersAmong } from '../../export/data-kind.js';
import { eachRow, type Chunk, type Share } from './chunk.js';

/** What becomes of a row of a chunk. */
export const Verdict = { add: 0, existing: 1, blocked: 2, withheld: 3 } as const;

const PROBES_AT_ONCE = 5000;
const FEW_WITHHELD = 1000;

/** Calls `visit` for each row whose id its list holds. */
async function eachStored(sql: Sql, shares: readonly Share[], visit: (row: number) => void) {
  const entries: (EntryRef & { row: number })[] = [];
  const probe = async () => {
    const asked = entries.splice(-PROBES_AT_ONCE);
    const positions = await readPositions(sql, asked);
    asked.forEach(({ row }, index) => positions[index] !== undefined && visit(row));
  };
  for (const share of shares) {
    const { kind, owner } = share;
    eachRow(share, (row, id) => entries.push({ kind, owner, id, row }));
    while (entries.length >= PROBES_AT_ONCE) await probe();
  }
  await probe();
}

/** Those of the users who are withheld, and perhaps others. Mostly one statement shows all. */
async function withheldAmong(sql: Sql, columns: BigUint64Array[]): Promise<Set<bigint>> {
  const rows = await sql.rows<[string]>(`SELECT id FROM withheld_accounts LIMIT ${FEW_WITHHELD}`);
  if (rows.length < FEW_WITHHELD) return new Set(rows.map(([id]) => BigInt(id)));
  return readWithheld(
    sql,
    columns.flatMap((users) => [...users]),
  );
}

/** The verdict on each row. `own` are the lists of the first ids, and `filled` those with entries. */
export async function judge(sql: Sql, kind: KindRow, chunk: Chunk, own: Share[], filled: Share[]) {
  const verdicts = new Uint8Array(chunk.from.length);
  for (const share of own) {
    if (share.end - share.start === 1) continue;
    const seen = new Set<bigint>();
    eachRow(share, (row, id) => {
      if (seen.size === seen.add(id).size) verdicts[row] = Verdict.existing;
    });
  }
  await eachStored(sql, filled, (row) => (verdicts[row] = Verdict.existing));

  if (ruleOf(kind).partedByBlock) {
    // Only the few owners who are party to a block cost more than one key.
    const bars = await readSummaries(
      sql,
      own.map(({ owner }) => ({ kind: Kind.bars, owner })),
    );
    const barred = own.flatMap((share, at) =>
      bars[at]?.count ? { ...share, kind: Kind.bars } : [],
    );
    await eachStored(sql, barred, (row) => (verdicts[row] = Verdict.blocked));
  }

  const columns = usersAmong(kind, chunk.from, chunk.to);
  if (columns.length === 0) return verdicts;
  const withheld = await withheldAmong(sql, columns);
  if (withheld.size === 0) return verdicts;
  return verdicts.map((verdict, row) =>
    columns.some((users) => withheld.has(users[row] as bigint)) ? Verdict.withheld : verdict,
  );
}
