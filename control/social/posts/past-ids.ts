import { RANGES_PER_STATEMENT } from '../../store/lists/queries.js';
import { readInSlices } from '../../store/sql/connection/pipeline.js';
import type { Sql } from '../../store/sql/pool.js';
import { createdMs, firstIdAt, SEQUENCE_BITS } from './post.js';

/** SQL: the ids of this millisecond. */
export const idsAt = (ms: number): string =>
  `id BETWEEN ${firstIdAt(ms)} AND ${firstIdAt(ms + 1) - 1n}`;

/** Draws ids at times of the past, each after those of its millisecond. Needs the log's lock. */
export class PastIds {
  // No post has the id 0.
  private readonly highest = new Map([[0, 0n]]);

  /** Goes before any id is drawn at these times. */
  async load(sql: Sql, times: readonly number[]): Promise<void> {
    await readInSlices(sql, [...new Set(times)], RANGES_PER_STATEMENT, async (some) => {
      const rows = await sql.rows<[string]>(
        `SELECT MAX(id) FROM posts FORCE INDEX (PRIMARY) WHERE ${some.map(idsAt).join(' OR ')} ` +
          `GROUP BY id >> ${SEQUENCE_BITS}`,
      );
      for (const [id] of rows) this.reserve(BigInt(id));
    });
  }

  reserve(id: bigint): void {
    if (id >= this.next(createdMs(id))) this.highest.set(createdMs(id), id);
  }

  leftAt = (ms: number): number => Number(firstIdAt(ms + 1) - this.next(ms));

  draw(ms: number): bigint {
    if (this.leftAt(ms) === 0) throw new Error(`no id is left at ${new Date(ms).toISOString()}`);
    const id = this.next(ms);
    this.reserve(id);
    return id;
  }

  private next(ms: number): bigint {
    return (this.highest.get(ms) ?? firstIdAt(ms) - 1n) + 1n;
  }
}
