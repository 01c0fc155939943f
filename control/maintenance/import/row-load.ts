// The course of an import whose rows name things that must be looked up: posts, channels or lists.
import type { Records } from './columns/records.js';
import { Loading, type Committed } from './loading.js';
import type { Observer } from './report.js';
import type { Spool } from './row-spool.js';

/** A chunk is in memory twice, with its texts or those of its posts. */
const LARGEST_CHUNK = 5000;

/** A row with the time to store for it, if the file has times. */
export type Dated<Row> = Row & { createdMs?: number };

interface Course<Row> {
  batches: AsyncIterable<Row[]>;
  /** It is closed at the end. */
  spool: Spool<Row>;
  /** Once every row is checked. */
  beforeLoading(rows: number): Promise<void> | undefined;
  commit(rows: Dated<Row>[]): Promise<Committed>;
}

/** Checks every row into the spool, and then commits them oldest first. Times are in microseconds. */
export async function loadRows<Row extends { time: number }>(
  { layout }: Records,
  observer: Observer,
  course: Course<Row>,
) {
  const { batches, spool } = course;
  try {
    for await (const rows of batches) {
      for (const row of rows) spool.add(row);
      observer.progress({ phase: 'checking', rows: spool.count });
    }
    await course.beforeLoading(spool.count);
    const sorted = spool.sorted();
    const next = (): Dated<Row> => {
      const row = sorted.next().value as Row;
      const isTimed = layout.timeColumn !== undefined;
      return { ...row, createdMs: isTimed ? Math.floor(row.time / 1000) : undefined };
    };
    const loading = new Loading(spool.count, LARGEST_CHUNK, observer);
    while (loading.room > 0) {
      const rows = Array.from({ length: loading.room }, next);
      await loading.commit(rows.length, () => course.commit(rows));
    }
    const { added, existing, withheld, ...others } = loading.counts;
    const usual = { rows: spool.count, added, existing, self_loops: 0 };
    return { usual: { ...usual, ...(withheld && { withheld }) }, ...others };
  } finally {
    spool.close();
  }
}
