import { slices } from '../../../base/concurrency/batcher.js';
import { ruleOf } from '../../../social/graph/rules.js';
import type { KindRow } from '../../../store/lists/kinds.js';
import { Kind, quotedKind, type EntryRef } from '../../../store/lists/list.js';
import { readPositions } from '../../../store/lists/queries.js';
import { readWithheld } from '../../../store/lists/withheld.js';
import { IDS_PER_STATEMENT } from '../../../store/sql/limits.js';
import type { Sql } from '../../../store/sql/pool.js';
import { usersAmong } from '../../export/data-kind.js';
import { eachRow, type Chunk, type Share } from './chunk.js';

/** What becomes of a row of a chunk. */
export const Verdict = { add: 0, existing: 1, blocked: 2, withheld: 3 } as const;

const PROBES_AT_ONCE = 5000;
const FEW_WITHHELD = 1000;

/** Calls `visit` for each row whose id its list holds. */
export async function eachStored(sql: Sql, shares: readonly Share[], visit: (row: number) => void) {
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

/** The shares as those of their owners' lists of another kind, less the empty lists. */
export async function filledOfKind(sql: Sql, shares: readonly Share[], kind: string) {
  const filled = new Set<bigint>();
  for (const slice of slices(shares, IDS_PER_STATEMENT)) {
    const rows = await sql.rows<[string]>(
      `SELECT owner FROM lists FORCE INDEX (PRIMARY) WHERE kind = ${quotedKind(kind)} ` +
        `AND owner IN (${slice.map(({ owner }) => owner).join()}) AND total > 0`,
    );
    for (const [owner] of rows) filled.add(BigInt(owner));
  }
  return shares.flatMap((share): Share | [] => (filled.has(share.owner) ? { ...share, kind } : []));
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

/** Verdicts that tell only which rows are there already, or earlier in the chunk. */
export async function judgeRepeats(sql: Sql, chunk: Chunk, own: Share[], filled: Share[]) {
  const verdicts = new Uint8Array(chunk.from.length);
  for (const share of own) {
    if (share.end - share.start === 1) continue;
    const seen = new Set<bigint>();
    eachRow(share, (row, id) => {
      if (seen.size === seen.add(id).size) verdicts[row] = Verdict.existing;
    });
  }
  await eachStored(sql, filled, (row) => (verdicts[row] = Verdict.existing));
  return verdicts;
}

/** The verdict on each row. `own` are the lists of the first ids, and `filled` those that may hold a row already. */
export async function judge(sql: Sql, kind: KindRow, chunk: Chunk, own: Share[], filled: Share[]) {
  const verdicts = await judgeRepeats(sql, chunk, own, filled);
  if (ruleOf(kind).partedByBlock) {
    // Only the few owners who are party to a block cost more than one key.
    const barred = await filledOfKind(sql, own, Kind.bars);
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
