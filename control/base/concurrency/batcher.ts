import { ApiError, unavailable } from '../errors.js';

interface BatcherLimits<In> {
  /** Names the work in the 503 given once `backlog` is exceeded. */
  name: string;
  concurrency?: number;
  /** A batch's greatest weight, unless it is one item. */
  size?: number;
  backlog?: number;
  weigh?: (item: In) => number;
  /**
   * For work that has done nothing when it fails, unless with an ApiError, such as an outage. A
   * failed batch is then run again in halves, so that the item at fault fails alone.
   */
  atomic?: boolean;
}

interface Waiter<In, Out> {
  item: In;
  weight: number;
  resolve: (value: Out) => void;
  reject: (error: unknown) => void;
}

/**
 * Runs waiting items together. An item never joins a batch that has started, so its result is at
 * least as fresh as its arrival.
 */
export class Batcher<In, Out> {
  private readonly waiting: Waiter<In, Out>[] = [];
  private waitingWeight = 0;
  private running = 0;
  private scheduled = false;

  constructor(
    private readonly run: (items: In[]) => Promise<Out[]>,
    private readonly limits: BatcherLimits<In>,
  ) {}

  add(item: In): Promise<Out> {
    if (this.waitingWeight >= (this.limits.backlog ?? 10_000)) {
      return Promise.reject(unavailable(`Too many ${this.limits.name} are waiting.`));
    }
    return new Promise((resolve, reject) => {
      const weight = this.limits.weigh?.(item) ?? 1;
      this.waiting.push({ item, weight, resolve, reject });
      this.waitingWeight += weight;
      this.schedule();
    });
  }

  private schedule(): void {
    const busy = this.running >= (this.limits.concurrency ?? 1);
    if (this.scheduled || busy || this.waiting.length === 0) return;
    this.scheduled = true;
    setImmediate(() => {
      this.scheduled = false;
      void this.runBatch(this.take());
      this.schedule();
    });
  }

  private take(): Waiter<In, Out>[] {
    let count = 0;
    let weight = 0;
    for (const waiter of this.waiting) {
      if (count > 0 && weight + waiter.weight > (this.limits.size ?? Infinity)) break;
      weight += waiter.weight;
      count++;
    }
    this.waitingWeight -= weight;
    return this.waiting.splice(0, count);
  }

  private async runBatch(batch: Waiter<In, Out>[]): Promise<void> {
    this.running++;
    await this.answer(batch);
    this.running--;
    this.schedule();
  }

  private async answer(batch: Waiter<In, Out>[]): Promise<void> {
    try {
      const results = await this.run(batch.map((waiter) => waiter.item));
      batch.forEach((waiter, index) => waiter.resolve(results[index] as Out));
    } catch (error) {
      if (this.limits.atomic && batch.length > 1 && !(error instanceof ApiError)) {
        for (const half of halves(batch)) await this.answer(half);
      } else {
        for (const waiter of batch) waiter.reject(error);
      }
    }
  }
}

/** A read whose callers share one run at a time, each a run that starts after its call. */
export function sharedRead<T>(read: () => Promise<T>): () => Promise<T> {
  const reads = new Batcher<undefined, T>(
    async (waiting) => new Array<T>(waiting.length).fill(await read()),
    { name: 'reads', backlog: Infinity },
  );
  return () => reads.add(undefined);
}

export function* slices<T>(items: readonly T[], size: number): Generator<T[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}

export const halves = <T>(items: readonly T[]): Generator<T[]> =>
  slices(items, Math.ceil(items.length / 2));
