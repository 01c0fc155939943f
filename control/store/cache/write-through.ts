import { slices } from '../../base/concurrency/batcher.js';
import type { CacheKey } from '../../base/addon.js';
import type { SqlPool } from '../sql/pool.js';
import { announce } from './journal.js';
import type { Links } from './memcached/link.js';
import {
  drop,
  forEachSlot,
  groupAlike,
  isPlaceholder,
  look,
  orThrow,
  slotsOf,
  swap,
  type Slot,
} from './slots.js';
import type { Held, Outdated, Rewritten, Source } from './source.js';
import type { View } from './view.js';

type Target = Slot & Outdated;

const KEYS_PER_LOOK = 2000;
/** Past this, as in an import, stale values are dropped instead: writers are waiting. */
const MOST_REWRITES = 512;

/** Brings cached values up to a commit. An absent one stays absent: its fill will come later. */
export class WriteThrough {
  constructor(
    private readonly links: Links,
    private readonly pool: SqlPool,
    private readonly source: Source,
  ) {}

  /** Throws a LinkError if a node may be left with a stale value. */
  async settle(view: View, outdated: readonly Outdated[], drops = false): Promise<Rewritten[]> {
    const stale: Target[] = [];
    for (const slice of slices(outdated, KEYS_PER_LOOK)) {
      const targets: Target[] = [];
      for (const alike of groupAlike(slice, ({ key }) => key)) {
        forEachSlot(view, this.links, alike, (link, name, at) => {
          const member = alike.members[at] as Outdated;
          const { key, version, partly, drops: alone = drops, patch } = member;
          targets.push({ link, name, key, version, partly, drops: alone, patch, found: undefined });
        });
      }
      stale.push(...(await this.findStale(targets)));
      await orThrow(drop(stale.splice(MOST_REWRITES)));
    }
    const rewritten = stale.length > 0 ? await this.rewrite(stale) : [];
    // Also those that were absent or fresh: nginx may have kept an earlier value.
    if (this.source.journaled)
      await announce(
        view,
        this.links,
        outdated.map(({ key }) => key),
      );
    return rewritten;
  }

  /** Moves each value's CAS, unless someone else does so first. Throws as `settle` does. */
  async renew(view: View, keys: readonly CacheKey[]): Promise<void> {
    for (const slice of slices(keys, KEYS_PER_LOOK)) {
      const slots = slice.flatMap((key) => slotsOf(view, this.links, key));
      await orThrow(look(slots));
      const values = new Map<Slot, Buffer>();
      for (const slot of slots) {
        if (slot.found && !isPlaceholder(slot.found.value)) values.set(slot, slot.found.value);
      }
      const { failure } = await swap(values, () => this.source.ttlSeconds);
      if (failure) throw failure;
    }
    if (this.source.journaled) await announce(view, this.links, keys);
  }

  private async findStale(targets: Target[]): Promise<Target[]> {
    await orThrow(look(targets));
    return targets.filter(
      ({ key, version, found }) =>
        found && (this.source.versionOf(key, found.value) ?? -1) < version,
    );
  }

  private patched({ key, found, patch }: Target): Buffer | undefined {
    const version = patch && found && this.source.versionOf(key, found.value);
    return version === undefined ? undefined : patch?.(found?.value as Buffer, version);
  }

  private held({ key, found, partly, version }: Target): Held | undefined {
    const isValid = partly && found && this.source.versionOf(key, found.value) !== undefined;
    return isValid ? { bytes: found.value, version } : undefined;
  }

  private async rewrite(stale: Target[]): Promise<Rewritten[]> {
    const patches = stale.map((target) => this.patched(target));
    const unpatched = new Map<CacheKey, Held | undefined>();
    for (const target of stale.filter(({ drops }, index) => !patches[index] && !drops)) {
      // A placeholder's CAS does not guard what another replica holds against a later entry.
      const isWhole = unpatched.has(target.key) && !unpatched.get(target.key);
      unpatched.set(target.key, isWhole ? undefined : this.held(target));
    }
    const [keys, held] = [[...unpatched.keys()], [...unpatched.values()]];
    const loaded =
      keys.length > 0 ? await this.source.load(this.pool, keys, held).catch(() => []) : [];
    const values = new Map(keys.map((key, index) => [key, loaded[index]]));

    const stores = new Map<Target, Buffer>();
    const rewritten: Rewritten[] = [];
    stale.forEach((target, index) => {
      const after = patches[index] ?? values.get(target.key);
      if (!after || !target.found) return;
      stores.set(target, after);
      rewritten.push({ key: target.key, before: target.found.value, after });
    });
    const { lost, failure } = await swap(stores, () => this.source.ttlSeconds);
    if (failure) throw failure;

    // Whoever won may have stored something fresh enough.
    const doubtful = stale.filter((target) => !stores.has(target) || lost.includes(target));
    await orThrow(drop(await this.findStale(doubtful)));
    return rewritten;
  }
}
