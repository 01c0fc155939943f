import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { messageOf } from '../../../base/errors.js';
import { addon } from '../../../base/addon.js';
import type { Cluster } from './cluster.js';
import { dumpKeys, DumpRefused } from '../memcached/key-dump.js';
import { Links } from '../memcached/link.js';
import { drop, orThrow } from '../slots.js';
import { FORGOTTEN, members, type CacheState } from './state.js';
import type { Trust } from '../trust.js';
import type { View } from '../view.js';

/** Posts and profiles, and their cards. Every other value holds only ids and hashes. */
const TEXT_KEY = /^sk1:[0-9a-f]{16}:([SU]|C[pu]):(\d{1,19})$/;
const POLL_MS = 50;

/** Whether a node has the same keys under both texts of `describeCluster`. */
function keepsKeys(address: string, before: string, now: string): boolean {
  const shape = (text: string) => text.replace(/ \d+ (in|out)$/gm, '');
  const own = (text: string) => text.split('\n').find((line) => line.includes(` ${address} `));
  return !/ gone$/m.test(now) && shape(before) === shape(now) && own(before) === own(now);
}

/** The earlier layouts, less the nodes that hold nothing of theirs any more. */
function withSwept(state: CacheState, address: string, clusters: string[]): CacheState {
  const layouts = state.layouts
    ?.map(({ cluster, addresses }) => ({
      cluster,
      addresses: addresses.filter((other) => other !== address || !clusters.includes(cluster)),
    }))
    .filter(({ addresses }) => addresses.length > 0);
  return { ...state, layouts };
}

/** For each node that can be swept now, the earlier layouts under which it was written to. */
function dueOf({ state, cluster: current }: View): Map<string, string[]> {
  const due = new Map<string, string[]>();
  for (const { cluster, addresses } of state.layouts ?? []) {
    for (const address of cluster === current ? [] : addresses) {
      if (state.nodes.some((node) => node.address === address && node.status === 'out')) continue;
      due.set(address, [...(due.get(address) ?? []), cluster]);
    }
  }
  return due;
}

/**
 * A flush, a leap or a change of nodes leaves values under keys that no later delete or erasure
 * will reach. This removes those that hold users' text. Another site or deployment on the node loses
 * its own only if layouts were forgotten, which costs it no more than misses.
 */
export class Leftovers {
  private readonly stopping = new AbortController();
  /** The nodes that this process has used. Any other address may be somebody else's by now. */
  private readonly known = new Set<string>();

  constructor(
    private readonly trust: Trust,
    private readonly cluster: Cluster,
    private readonly timeoutMs: number,
    private readonly log: Logger,
  ) {}

  async sweep(): Promise<void> {
    const view = await this.trust.current();
    const used = members(view.state).map(({ address }) => address);
    for (const address of used) this.known.add(address);
    // Until the fence has passed, a reader may still fill an old key.
    if (view.state.fence) return;
    for (const [address, clusters] of dueOf(view)) {
      try {
        if (this.known.has(address)) await this.sweepNode(view, address, clusters);
      } catch (error) {
        if (this.stopping.signal.aborted) return;
        if (error instanceof DumpRefused && error.busy) continue;
        if (used.includes(address) && !(error instanceof DumpRefused)) throw error;
        this.log.warn(
          `memcached at ${address} did not list its keys (${messageOf(error)}), so posts and ` +
            'profiles stay under old keys for up to three days. Restart it to remove them',
        );
      }
      await this.cluster.update((state) => withSwept(state, address, clusters));
    }
  }

  /** Resolves once some process has swept every node that is not out. */
  async whenSwept(signal: AbortSignal): Promise<void> {
    while (dueOf(await this.trust.refresh()).size > 0) await sleep(POLL_MS, undefined, { signal });
  }

  stop(): void {
    this.stopping.abort();
  }

  private async sweepNode(view: View, address: string, clusters: string[]): Promise<void> {
    const isForgotten = clusters.some((cluster) => cluster.startsWith(FORGOTTEN));
    const rings = (isForgotten ? [] : clusters)
      .filter((cluster) => !keepsKeys(address, cluster, view.cluster))
      .map((cluster) => new addon.Ring(cluster));
    if (!isForgotten && rings.length === 0) return;
    const isLeftover = (name: string): boolean => {
      const [, kind, owner] = TEXT_KEY.exec(name) ?? [];
      if (kind === undefined || owner === undefined) return false;
      const key = { kind, owner: BigInt.asUintN(63, BigInt(owner)) };
      const inUse = view.ring
        .place(key)
        .some((place) => place.key === name && view.state.nodes[place.node]?.address === address);
      if (inUse) return false;
      return isForgotten || rings.some((ring) => ring.place(key).some((old) => old.key === name));
    };
    // Its own connection, so that no reader waits behind the deletes.
    const links = new Links(this.timeoutMs);
    try {
      for await (const names of dumpKeys(address, this.stopping.signal)) {
        const slots = names.filter(isLeftover).map((name) => ({ link: links.to(address), name }));
        await orThrow(drop(slots));
      }
    } finally {
      links.closeExcept();
    }
  }
}
