import { Kind, type EntryRef } from '../../../store/lists/list.js';
import { readPositions, readSummaries } from '../../../store/lists/queries.js';
import type { Sql } from '../../../store/sql/pool.js';
import { eachRow, type Chunk, type Share } from './chunk.js';
import { withheldIn } from './withheld.js';

/** What becomes of a row of a chunk. */
export const Verdict = { add: 0, existing: 1, blocked: 2, withheld: 3 } as const;

const PROBES_AT_ONCE = 5000;

/** The verdict on each row of a chunk. */
export class Verdicts {
  readonly byRow: Uint8Array;

  constructor(
    private readonly sql: Sql,
    rows: number,
  ) {
    this.byRow = new Uint8Array(rows);
  }

  count(verdict: number): number {
    return this.byRow.reduce((sum, one) => sum + (one === verdict ? 1 : 0), 0);
  }

  markRepeats(shares: readonly Share[]): void {
    for (const share of shares) {
      if (share.end - share.start === 1) continue;
      const seen = new Set<bigint>();
      eachRow(share, (row, id) => {
        if (seen.size === seen.add(id).size) this.byRow[row] = Verdict.existing;
      });
    }
  }

  /** Looks for the shares' ids in their lists. */
  async markStored(shares: readonly Share[], verdict: number): Promise<void> {
    const entries: (EntryRef & { row: number })[] = [];
    const probe = async (most: number) => {
      const asked = entries.splice(-most);
      (await readPositions(this.sql, asked)).forEach((position, index) => {
        if (position !== undefined) this.byRow[asked[index]?.row as number] = verdict;
      });
    };
    for (const share of shares) {
      const { kind, owner } = share;
      eachRow(share, (row, id) => entries.push({ kind, owner, id, row }));
      while (entries.length >= PROBES_AT_ONCE) await probe(PROBES_AT_ONCE);
    }
    await probe(PROBES_AT_ONCE);
  }

  async markWithheld(chunk: Chunk): Promise<void> {
    const { from, to } = chunk;
    const withheld = await withheldIn(this.sql, chunk);
    if (withheld.size === 0) return;
    from.forEach((source, row) => {
      if (withheld.has(source) || withheld.has(to[row] as bigint))
        this.byRow[row] = Verdict.withheld;
    });
  }

  /** Only the few followers who are party to a block cost more than one key. */
  async markBlocked(friends: readonly Share[]): Promise<void> {
    const kind = Kind.bars;
    const bars = await readSummaries(
      this.sql,
      friends.map(({ owner }) => ({ kind, owner })),
    );
    const barred = friends.filter((_, index) => bars[index]?.count);
    await this.markStored(
      barred.map((share) => ({ ...share, kind })),
      Verdict.blocked,
    );
  }
}
