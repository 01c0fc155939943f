import TinyQueue from 'tinyqueue';
import { TempFile } from '../../base/jobs/temp-file.js';

/** A follower and the followed, or a list's owner and an id; the time is in microseconds. */
export interface Pair {
  from: bigint;
  to: bigint;
  time: number;
}

const PAIR_BYTES = 24;
const PAIR_WORDS = PAIR_BYTES / 4;
const RUN_PAIRS = 1 << 18;
const MERGE_BUFFER_PAIRS = 1 << 19;

interface Run {
  start: number;
  count: number;
}

/** What pairs are sorted by. Owners above 2^53 may tie with their neighbours. */
const ORDERS = {
  time: (_from: bigint, time: number): number => time,
  owner: (from: bigint): number => Number(from),
  arrival: (): number => 0,
};

type Order = (from: bigint, time: number) => number;

/** Of equal ranks, the earlier run's goes first. */
function* merge(runs: Iterator<Pair, void>[], rankOf: Order): Generator<Pair, void> {
  const heads = new TinyQueue<{ pair: Pair; rank: number; run: number }>(
    [],
    (a, b) => a.rank - b.rank || a.run - b.run,
  );
  const advance = (run: number) => {
    const pair = runs[run]?.next().value;
    if (pair) heads.push({ pair, rank: rankOf(pair.from, pair.time), run });
  };
  runs.forEach((_, run) => advance(run));
  for (let head; (head = heads.pop()); advance(head.run)) yield head.pair;
}

/** Keeps any number of pairs on disk, and gives them back sorted, ties in order of arrival. */
export class PairSpool {
  count = 0;
  readonly #file = TempFile.create();
  readonly #runs: Run[] = [];
  readonly #bytes: Buffer;
  readonly #view: DataView;
  readonly #ranks: Float64Array;
  readonly #rankOf: Order;
  #held = 0;
  #lastRank = 0;
  #inOrder = true;

  constructor(
    private readonly runPairs = RUN_PAIRS,
    order: keyof typeof ORDERS = 'time',
  ) {
    this.#rankOf = ORDERS[order];
    this.#ranks = new Float64Array(runPairs);
    this.#bytes = Buffer.allocUnsafeSlow(runPairs * PAIR_BYTES);
    this.#view = new DataView(this.#bytes.buffer);
  }

  add(from: bigint, to: bigint, time: number): void {
    const rank = (this.#ranks[this.#held] = this.#rankOf(from, time));
    const offset = this.#held++ * PAIR_BYTES;
    this.#view.setBigUint64(offset, from, true);
    this.#view.setBigUint64(offset + 8, to, true);
    this.#view.setFloat64(offset + 16, time, true);
    this.#inOrder &&= rank >= this.#lastRank;
    this.#lastRank = rank;
    this.count++;
    if (this.#held === this.runPairs) this.#writeRun();
  }

  /** From the start, each time that it is called. */
  sorted(): Generator<Pair, void> {
    if (this.#held > 0 || this.#runs.length === 0) this.#writeRun();
    const runs = this.#inOrder ? [{ start: 0, count: this.count }] : this.#runs;
    const step = Math.max(16, Math.min(4096, Math.floor(MERGE_BUFFER_PAIRS / runs.length)));
    const readers = runs.map((run) => this.#read(run, step));
    return readers.length === 1 && readers[0] ? readers[0] : merge(readers, this.#rankOf);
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
    const rank = (index: number) => this.#ranks[index] as number;
    const order = new Uint32Array(count).map((_, index) => index);
    order.sort((a, b) => rank(a) - rank(b) || a - b);
    // By words, since a call to copy costs more than a pair's bytes do.
    const held = new Uint32Array(this.#bytes.buffer);
    const sorted = new Uint32Array(count * PAIR_WORDS);
    order.forEach((from, to) => {
      for (let word = 0; word < PAIR_WORDS; word++)
        sorted[to * PAIR_WORDS + word] = held[from * PAIR_WORDS + word] as number;
    });
    this.#file.appendSync(Buffer.from(sorted.buffer));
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
