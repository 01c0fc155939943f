import type { CacheKey } from '../../base/addon.js';
import { sleepUntil } from '../../base/concurrency/time.js';
import { unavailable } from '../../base/errors.js';
import type { LogEntry } from '../log/log.js';
import type { Database } from '../sql/database.js';
import type { Cluster } from './nodes/cluster.js';
import { LinkError, type Links } from './memcached/link.js';
import { ReadThrough } from './read-through.js';
import type { Settling, Source } from './source.js';
import type { Trust } from './trust.js';
import type { View } from './view.js';
import { WriteThrough } from './write-through.js';

const WRITE_ATTEMPTS = 100;

/** The values of one source. */
export interface Cached {
  /** Fills what is missing from SQL. Undefined for a key that has no value. */
  get(keys: readonly CacheKey[]): Promise<(Buffer | undefined)[]>;
  /** Drops a value on the nodes that answer, which is too little to keep a promise by. */
  forget: (key: CacheKey) => Promise<void>;
  /** Moves each value's CAS on every node, which tells nginx to drop what it keeps under it. */
  renew(keys: readonly CacheKey[]): Promise<void>;
}

/** The site's memcached nodes, as those who keep values in them see them. */
export class Cache {
  private readonly settlers: Cache['settle'][] = [];

  constructor(
    private readonly trust: Trust,
    private readonly cluster: Cluster,
    private readonly links: Links,
    private readonly pools: Pick<Database, 'reads' | 'upkeep'>,
  ) {}

  /** Called once for each source. One whose values stay true for good needs no `settling`. */
  of(source: Source, settling?: Settling): Cached {
    const reader = new ReadThrough(this.trust, this.links, this.pools.reads, source);
    const writer = new WriteThrough(this.links, this.pools.upkeep, source);
    if (settling) {
      this.settlers.push(async (view, entries) => {
        const rewritten = await writer.settle(view, settling.outdatedBy(entries), settling.drops);
        await settling.afterwards?.(entries, rewritten);
      });
    }
    return {
      get: (keys) => reader.get(keys),
      forget: (key) => reader.forget(key),
      renew: (keys) => this.writeThrough((view) => writer.renew(view, keys)),
    };
  }

  /** Brings every source's values on the view's nodes up to the entries. Safe to repeat. */
  async settle(view: View, entries: readonly LogEntry[]): Promise<void> {
    await Promise.all(this.settlers.map((settle) => settle(view, entries)));
  }

  /** False while all of the key's nodes are out. */
  async hasPlaceFor(key: CacheKey): Promise<boolean> {
    return (await this.trust.current()).ring.place(key).length > 0;
  }

  /** Runs `write` until it has reached every node that anyone may read. Call it after commit. */
  async writeThrough(write: (view: View) => Promise<void>): Promise<void> {
    const retried = new Set<string>();
    for (let attempt = 0; attempt < WRITE_ATTEMPTS; attempt++) {
      const view = await this.trust.refresh();
      const passesAt = this.trust.fencePassesAt(view);
      try {
        await write(view);
      } catch (error) {
        if (!(error instanceof LinkError)) throw error;
        // A dropped connection may be only a restart, which leaves nothing stale.
        if (error.timedOut || retried.has(error.address)) await this.cluster.withdraw(error);
        retried.add(error.address);
        continue;
      }
      return sleepUntil(passesAt);
    }
    throw unavailable('The cache nodes keep failing.');
  }
}
