import TinyQueue from 'tinyqueue';
import { TempFile } from '../../base/jobs/temp-file.js';

/** A follower and the followed, or a list's owner and an id; the time is in microseconds. */
export interface Pair {
  from: bigint;
  to: bigint;
  time: number;
}

const PAIR_BYTES = 24;
const RUN_PAIRS = 1 << 18;
const MERGE_BUFFER_PAIRS = 1 << 19;

interface Run {
  start: number;
  count: number;
}

/** Of equal times, the earlier run's goes first. */
function* merge(runs: Iterator<Pair, void>[]): Generator<Pair, void> {
  const heads = new TinyQueue<{ pair: Pair; run: number }>(
    [],
    (a, b) => a.pair.time - b.pair.time || a.run - b.run,
  );
  const advance = (run: number) => {
    const pair = runs[run]?.next().value;
    if (pair) heads.push({ pair, run });
  };
  runs.forEach((_, run) => advance(run));
  for (let head; (head = heads.pop()); advance(head.run)) yield head.pair;
}

/** Keeps any number of pairs on disk, and gives them back by time, ties in order of arrival. */
export class PairSpool {
  count = 0;
  readonly #file = TempFile.create();
  readonly #runs: Run[] = [];
  readonly #bytes: Buffer;
  readonly #view: DataView;
  #held = 0;
  #lastTime = 0;
  #inOrder = true;

  /** Without `byTime`, the pairs come back in order of arrival. */
  constructor(
    private readonly runPairs = RUN_PAIRS,
    private readonly byTime = true,
  ) {
    this.#bytes = Buffer.allocUnsafeSlow(runPairs * PAIR_BYTES);
    this.#view = new DataView(this.#bytes.buffer);
  }

  add(from: bigint, to: bigint, time: number): void {
    const offset = this.#held++ * PAIR_BYTES;
    this.#view.setBigUint64(offset, from, true);
    this.#view.setBigUint64(offset + 8, to, true);
    this.#view.setFloat64(offset + 16, time, true);
    this.#inOrder &&= !this.byTime || time >= this.#lastTime;
    this.#lastTime = time;
    this.count++;
    if (this.#held === this.runPairs) this.#writeRun();
  }

  /** From the start, each time that it is called. */
  sorted(): Generator<Pair, void> {
    if (this.#held > 0 || this.#runs.length === 0) this.#writeRun();
    const runs = this.#inOrder ? [{ start: 0, count: this.count }] : this.#runs;
    const step = Math.max(16, Math.min(4096, Math.floor(MERGE_BUFFER_PAIRS / runs.length)));
    const readers = runs.map((run) => this.#read(run, step));
    return readers.length === 1 && readers[0] ? readers[0] : merge(readers);
  }

  close(): void {
    this.#file.close();
  }

  #writeRun(): void {
    const count = this.#held;
    this.#runs.push({ start: this.count - count, count });
    this.#held = 0;
    const bytes = this.#bytes.subarray(0, count * PAIR_BYTES);
    if (this.#inOrder) {
      this.#file.appendSync(bytes);
      return;
    }
    const time = (index: number) => this.#view.getFloat64(index * PAIR_BYTES + 16, true);
    const order = new Uint32Array(count).map((_, index) => index);
    order.sort((a, b) => time(a) - time(b) || a - b);
    const sorted = Buffer.allocUnsafeSlow(bytes.length);
    order.forEach((from, to) => {
      bytes.copy(sorted, to * PAIR_BYTES, from * PAIR_BYTES, (from + 1) * PAIR_BYTES);
    });
    this.#file.appendSync(sorted);
  }

  *#read({ start, count }: Run, step: number): Generator<Pair, void> {
    for (let done = 0; done < count; done += step) {
      const length = Math.min(step, count - done) * PAIR_BYTES;
      const view = new DataView(this.#file.readSync((start + done) * PAIR_BYTES, length).buffer);
      for (let offset = 0; offset < length; offset += PAIR_BYTES) {
        yield {
          from: view.getBigUint64(offset, true),
          to: view.getBigUint64(offset + 8, true),
          time: view.getFloat64(offset + 16, true),
        };
      }
    }
  }
}
