import type { Commit } from '../../store/log/commit.js';

// Large chunks visit each list less often, but other writes may have to wait for them.
const CHUNK_MS = { alone: 2500, amongWriters: 250 };
const FIRST_CHUNK = 2000;
const SMALLEST_CHUNK = 500;
const GROWTH = 6;

/** Sizes each chunk by how the last one went. */
export class Pace {
  size = FIRST_CHUNK;
  /** Whether nobody else wrote during the last chunk. */
  alone = true;
  private lastSeq: number | undefined;

  constructor(private readonly largest: number) {}

  async time<T extends Omit<Commit<unknown>, 'outcomes'>>(commit: () => Promise<T>): Promise<T> {
    const started = performance.now();
    const result = await commit();
    const { seq, entry } = result;
    this.alone = this.lastSeq === undefined || seq === this.lastSeq + (entry ? 1 : 0);
    this.lastSeq = seq;
    const factor = Math.min(
      (this.alone ? CHUNK_MS.alone : CHUNK_MS.amongWriters) / (performance.now() - started),
      GROWTH,
    );
    this.size = Math.max(SMALLEST_CHUNK, Math.min(Math.floor(this.size * factor), this.largest));
    return result;
  }
}
