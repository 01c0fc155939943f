import { Batcher } from '../../base/concurrency/batcher.js';
import { Coalescer } from '../../base/concurrency/coalescer.js';
import type { CacheKey } from '../../base/addon.js';
import type { SqlPool } from '../sql/pool.js';
import type { Links } from './memcached/link.js';
import { claim, drop, look, slotsOf, swap, type Slot } from './slots.js';
import { keyName, type Source } from './source.js';
import type { Trust } from './trust.js';

type Value = Buffer | undefined;

const STORE_ATTEMPTS = 8;

/** Reads values from the cache, and fills it from SQL: claim, then read, then swap. */
export class ReadThrough {
  private readonly fills: Batcher<CacheKey, Value>;
  private readonly filling = new Coalescer<Value>();

  constructor(
    private readonly trust: Trust,
    private readonly links: Links,
    private readonly pool: SqlPool,
    private readonly source: Source,
  ) {
    this.fills = new Batcher((keys) => this.fillBatch(keys), {
      name: 'cache misses',
      concurrency: 4,
      size: source.batchSize,
      backlog: 5000,
    });
  }

  async get(keys: readonly CacheKey[]): Promise<Value[]> {
    if (keys.length === 0) return [];
    const view = await this.trust.current();
    const replicas = keys.map((key) => slotsOf(view, this.links, key));
    await look(replicas.flat());
    const values = keys.map((key, index) => this.oldest(replicas[index] ?? [], key));
    // The usual case needs no promise for each of a page's fifty values.
    if (!values.includes(undefined)) return values;
    return Promise.all(keys.map(async (key, index) => values[index] ?? this.fill(key)));
  }

  async forget(key: CacheKey): Promise<void> {
    await drop(slotsOf(await this.trust.current(), this.links, key));
  }

  private versionIn({ found }: Slot, key: CacheKey): number | undefined {
    return found && this.source.versionOf(key, found.value);
  }

  private holds(slot: Slot, key: CacheKey): boolean {
    return this.versionIn(slot, key) !== undefined;
  }

  /** If every replica has a value. A reader that mends old ones must see them, wherever they are. */
  private oldest(slots: Slot[], key: CacheKey): Value {
    const versions = slots.map((slot) => this.versionIn(slot, key) ?? -1);
    const least = Math.min(...versions);
    return least < 0 ? undefined : slots[versions.indexOf(least)]?.found?.value;
  }

  private fill(key: CacheKey): Promise<Value> {
    return this.filling.run(keyName(key), () => this.fills.add(key));
  }

  private async fillBatch(keys: CacheKey[]): Promise<Value[]> {
    const view = await this.trust.current();
    const wanted = keys.map((key) => ({ key, slots: slotsOf(view, this.links, key) }));
    await claim(wanted.flatMap(({ slots }) => slots));

    const values = new Map<CacheKey, Value>();
    const absent = wanted.filter(({ key, slots }) => {
      const reachable = slots.filter((slot) => !slot.link.failure);
      values.set(key, reachable[0]?.found?.value);
      return reachable.length === 0 || !reachable.every((slot) => this.holds(slot, key));
    });
    if (absent.length > 0) {
      const loaded = await this.source.load(
        this.pool,
        absent.map(({ key }) => key),
      );
      const stores = new Map<Slot, Buffer>();
      absent.forEach(({ key, slots }, index) => {
        const value = loaded[index];
        values.set(key, value);
        if (value) for (const slot of slots) if (!this.holds(slot, key)) stores.set(slot, value);
      });
      await this.store(stores);
    }
    return keys.map((key) => values.get(key));
  }

  /** An append voids the CAS. If nothing else happened, store again, with what was appended. */
  private async store(values: Map<Slot, Buffer>, attempt = 1): Promise<void> {
    const { lost } = await swap(values, () => this.source.ttlSeconds);
    if (!this.source.appendable || lost.length === 0 || attempt === STORE_ATTEMPTS) return;

    const earlier = new Map(lost.map((slot) => [slot, slot.found?.value as Buffer]));
    if (await look(lost)) return;
    const extended = new Map<Slot, Buffer>();
    for (const [slot, before] of earlier) {
      const now = slot.found?.value;
      if (!now?.subarray(0, before.length).equals(before)) continue;
      extended.set(slot, Buffer.concat([values.get(slot) as Buffer, now.subarray(before.length)]));
    }
    await this.store(extended, attempt + 1);
  }
}
