import type { LogEntry } from '../../store/log/log.js';
import type { Observer } from './report.js';

// Large chunks visit each list less often, but other writes may have to wait for them.
const CHUNK_MS = { alone: 2500, amongWriters: 250 };
const FIRST_CHUNK = 2000;
const SMALLEST_CHUNK = 500;
const GROWTH = 6;

/** What can become of a row, other than that it was there already. */
const OUTCOMES = [
  'added',
  'blocked',
  'withheld',
  'missing_originals',
  'missing_posts',
  'closed',
  'over_limit',
  'private_members',
] as const;

export interface Committed extends Partial<Record<(typeof OUTCOMES)[number], number>> {
  seq: number;
  /** Absent if nothing changed. */
  entry?: LogEntry;
  /** How many more the transaction made. */
  furtherEntries?: number;
}

/**
 * Commits checked rows a chunk at a time, each sized by how the last one went. Those of any list come
 * oldest first, so an interrupted run leaves a prefix of each, which the next passes over, ending in the same order.
 */
export class Loading {
  readonly counts = {
    added: 0,
    existing: 0,
    blocked: 0,
    withheld: 0,
    missing_originals: 0,
    missing_posts: 0,
    closed: 0,
    over_limit: 0,
    private_members: 0,
  };
  done = 0;
  /** Whether nobody else wrote during the last chunk. */
  alone = true;
  private size = FIRST_CHUNK;
  private lastSeq: number | undefined;

  constructor(
    private readonly total: number,
    private readonly largestChunk: number,
    private readonly observer: Observer,
  ) {
    observer.progress({ phase: 'loading', done: 0, total });
  }

  /** The most rows that the next chunk may have: none at the end. */
  get room(): number {
    return Math.min(this.size, this.total - this.done);
  }

  /** Resolves when the next chunk may start. */
  async commit<T extends Committed>(rows: number, write: () => Promise<T>): Promise<T> {
    const started = performance.now();
    const result = await write();
    this.pace(result, performance.now() - started);
    for (const outcome of OUTCOMES) this.counts[outcome] += result[outcome] ?? 0;
    this.counts.existing += OUTCOMES.reduce((left, one) => left - (result[one] ?? 0), rows);
    this.observer.progress({ phase: 'loading', done: (this.done += rows), total: this.total });
    await this.observer.committed(result.seq);
    return result;
  }

  private pace({ seq, entry, furtherEntries = 0 }: Committed, tookMs: number): void {
    this.alone =
      this.lastSeq === undefined || seq === this.lastSeq + (entry ? 1 : 0) + furtherEntries;
    this.lastSeq = seq;
    const factor = Math.min(CHUNK_MS[this.alone ? 'alone' : 'amongWriters'] / tookMs, GROWTH);
    const fitting = Math.min(Math.floor(this.size * factor), this.largestChunk);
    this.size = Math.max(SMALLEST_CHUNK, fitting);
  }
}
