import { randomUUID } from 'node:crypto';
import type { Logger } from 'pino';
import { addon } from '../../../base/addon.js';
import type { LinkError } from '../memcached/link.js';
import { saveCacheState, type SiteRow } from '../site.js';
import { describeCluster, withNodeOut, type CacheState } from './state.js';
import type { Trust } from '../trust.js';
import type { View } from '../view.js';

/** Changes the stored state of the cache nodes. A change that returns the same state does nothing. */
export class Cluster {
  /** Begins this process's complaints. */
  readonly complainant = randomUUID();
  private complaints = 0;

  constructor(
    private readonly row: SiteRow,
    private readonly trust: Trust,
    private readonly log: Logger,
  ) {}

  /** Gives a view that has the change. */
  async update(change: (state: CacheState) => CacheState | Promise<CacheState>): Promise<View> {
    await this.save((state) => {
      if (!state) throw new Error('The cache state is missing from the database.');
      return change(state);
    });
    return this.trust.refresh();
  }

  /** As `update`, for when there is no view to be had yet. A new database has no state. */
  async save(change: (state?: CacheState) => CacheState | Promise<CacheState>): Promise<void> {
    for (;;) {
      const { revision, state } = await this.row.read();
      const next = await change(state);
      if (next === state) return;
      // Throws on a state that would stop every process which read it.
      new addon.Ring(describeCluster(next));
      if (await saveCacheState(this.row.sql, this.row.site.tables, revision, next)) return;
    }
  }

  async withdraw(failure: LinkError): Promise<void> {
    await this.update((state) => this.without(state, failure));
  }

  /** The state with the node that failed taken out. */
  without(state: CacheState, failure: LinkError): CacheState {
    const complaint = `${this.complainant}:${String(++this.complaints)}`;
    return state.nodes
      .filter((node) => node.address === failure.address && node.status !== 'gone')
      .reduce((next, node) => {
        if (node.status === 'in') this.log.warn(`${failure.message}; no longer reading from it`);
        return withNodeOut(next, node, complaint);
      }, state);
  }
}
