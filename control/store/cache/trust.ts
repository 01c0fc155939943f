import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { Batcher } from '../../base/concurrency/batcher.js';
import { unavailable } from '../../base/errors.js';
import { addon } from '../../base/addon.js';
import type { Sql } from '../sql/pool.js';
import type { Site } from '../sql/site.js';
import { drawHistory, hasChangedServer, leap } from './leap.js';
import { LinkError } from './link.js';
import type { NodeMarks } from './node-marks.js';
import { readSite, saveCacheState, type SiteState } from './site.js';
import { describeCluster, withNodeEmptied, withNodeOut, type CacheState } from './state.js';
import type { View } from './view.js';

/** Allows for clocks that run at different rates. */
const FENCE_MARGIN = 1.05;
const WRITE_ATTEMPTS = 100;
/** A process that has not heard from the database for this long may have missed a restore. */
const LAPSE_MS = 2000;
const LOST_COMMITS = 'The database is older than the cache';

type Change = (state: CacheState | undefined) => CacheState | Promise<CacheState>;

/**
 * Keeps readers away from any node that missed a write.
 *
 * A reader trusts a view for one lease. A writer takes its view after its commit, so a node that
 * it does not write to is one that is first filled after that commit, or one whose trust was
 * withdrawn. Withdrawing raises a fence, and writers wait until it is a lease old.
 */
export class Trust {
  readonly processId = randomUUID();
  /** Set while the site's row is another site's. Nothing is trusted then. */
  mixUp: string | undefined;
  private view: View | undefined;
  private fenceSeen: { id: string; passesAt: number } | undefined;
  private complaints = 0;
  private marks: NodeMarks | undefined;
  private heardAt = -Infinity;
  private readonly listeners: ((view: View) => void)[] = [];
  private readonly reads = new Batcher<undefined, View>(
    async (waiting) => new Array<View>(waiting.length).fill(await this.read()),
    { name: 'reads of the cache state', backlog: Infinity },
  );

  constructor(
    private readonly sql: Sql,
    private readonly site: Site,
    private readonly log: Logger,
  ) {}

  /** The listener sees every view, in order, before anyone else does. */
  onView(listener: (view: View) => void): void {
    this.listeners.push(listener);
  }

  /** From now on views are marked on the nodes, and none is given that the marks speak against. */
  keepMarks(marks: NodeMarks): void {
    this.marks = marks;
    this.heardAt = -Infinity;
    if (this.view) this.view = { ...this.view, trustedUntil: 0 };
  }

  /** A view that may be read from by a request that has already started. */
  async current(): Promise<View> {
    return this.view && performance.now() < this.view.trustedUntil ? this.view : this.refresh();
  }

  /** A view read from SQL after this call. */
  refresh(): Promise<View> {
    return this.reads.add(undefined);
  }

  /** Applies `change` to the stored state. Returning the same state changes nothing. */
  async update(change: (state: CacheState) => CacheState): Promise<View> {
    return this.install((state) => {
      if (!state) throw new Error('The cache state is missing from the database.');
      return change(state);
    });
  }

  async install(change: Change): Promise<View> {
    await this.save(change);
    return this.refresh();
  }

  /** Runs `write` until it has reached every node that anyone may read. Call it after commit. */
  async writeThrough(write: (view: View) => Promise<void>): Promise<void> {
    const retried = new Set<string>();
    for (let attempt = 0; attempt < WRITE_ATTEMPTS; attempt++) {
      const view = await this.refresh();
      const passesAt = this.fencePassesAt(view);
      try {
        await write(view);
      } catch (error) {
        if (!(error instanceof LinkError)) throw error;
        // A dropped connection may be only a restart, which leaves nothing stale.
        if (error.timedOut || retried.has(error.address)) await this.withdraw(error);
        retried.add(error.address);
        continue;
      }
      await this.waitUntil(passesAt);
      return;
    }
    throw unavailable('The cache nodes keep failing.');
  }

  async withdraw(failure: LinkError): Promise<void> {
    await this.update((state) => this.without(state, failure));
  }

  /** The log was found shorter than it was in `era`. */
  async forgetLostCommits(era: number): Promise<View> {
    await this.endEra(era, LOST_COMMITS, !this.site.hasReplica);
    return this.refresh();
  }

  /** Entries that the site had yet to read in `era` were found missing. */
  async leapGap(era: number): Promise<View> {
    await this.endEra(era, 'The change log was pruned before this site had read it', false);
    return this.refresh();
  }

  /** Resolves once no reader is left with a view older than this one. */
  async outlastEarlierViews(view: View, timer?: { ref: boolean }): Promise<void> {
    await this.waitUntil(this.fencePassesAt(view), timer);
  }

  /** Spares the wait to processes that have not seen the fence yet. */
  async clearPassedFence(view: View): Promise<void> {
    const id = view.state.fence?.id;
    if (id === undefined || performance.now() < this.fencePassesAt(view)) return;
    await this.update((state) => (state.fence?.id === id ? { ...state, fence: undefined } : state));
  }

  private async save(change: Change): Promise<void> {
    for (;;) {
      const { revision, state } = await this.readOwn();
      const next = await change(state);
      if (next === state) return;
      // Throws on a state that would stop every process which read it.
      new addon.Ring(describeCluster(next));
      if (await saveCacheState(this.sql, this.site.tables, revision, next)) return;
    }
  }

  private without(state: CacheState, failure: LinkError): CacheState {
    const complaint = `${this.processId}:${String(++this.complaints)}`;
    return state.nodes
      .filter((node) => node.address === failure.address && node.status !== 'gone')
      .reduce((next, node) => {
        if (node.status === 'in') this.log.warn(`${failure.message}; no longer reading from it`);
        return withNodeOut(next, node, complaint);
      }, state);
  }

  private fencePassesAt({ state: { fence } }: View): number {
    if (!fence) return 0;
    if (this.fenceSeen?.id !== fence.id) {
      this.fenceSeen = { id: fence.id, passesAt: performance.now() + fence.waitMs * FENCE_MARGIN };
    }
    return this.fenceSeen.passesAt;
  }

  private async waitUntil(time: number, timer?: { ref: boolean }): Promise<void> {
    while (performance.now() < time) await sleep(time - performance.now(), undefined, timer);
  }

  /** Does nothing if another process has ended the era. */
  private async endEra(era: number, cause: string, newHistory: boolean): Promise<void> {
    let found = await this.readOwn();
    if (found.era <= era) this.log.warn(`${cause}; dropping all cached values`);
    if (found.era <= era && newHistory) await drawHistory(this.sql, found.log.history);
    while ((found = await this.readOwn()).era <= era)
      await leap(this.sql, this.site.tables, found, era);
  }

  /** Another site's row would lead this one to that site's cache nodes and places in the log. */
  private async readOwn(): Promise<SiteState> {
    const { tables, schema, name } = this.site;
    const found = await readSite(this.sql, tables);
    this.mixUp =
      found.name === name
        ? undefined
        : `${schema} holds the state of the site ${found.name ?? '(none)'}, and this is ${String(name)}`;
    if (this.mixUp) throw unavailable(`${this.mixUp}. Run skein doctor.`);
    return found;
  }

  /** The site's state, once it is of the log's own history, and of the server that answers. */
  private async readInHistory(): Promise<SiteState> {
    const { tables, hasReplica } = this.site;
    for (;;) {
      const found = await this.readOwn();
      const { state, server, revision, log } = found;
      const isInHistory = found.history === log.history;
      if (!hasReplica && (!log.drawnHere || (isInHistory && hasChangedServer(found)))) {
        this.log.warn('Another server has become the primary, and may lack the latest commits');
        await drawHistory(this.sql, log.history);
      } else if (!isInHistory || hasChangedServer(found)) {
        if ((await leap(this.sql, tables, found)) && found.history !== undefined) {
          this.log.warn('The database has a new history; dropping all cached values');
        }
      } else if (state && state.server === undefined) {
        await saveCacheState(this.sql, tables, revision, { ...state, server });
      } else {
        return found;
      }
    }
  }

  /** Drops the values of each node that cannot show that the database has all which it has seen. */
  private async checkMarks(marks: NodeMarks, { state: seen, era }: SiteState): Promise<void> {
    if (!seen) return;
    const nodes = seen.nodes.filter(({ status }) => status === 'in');
    const verdicts = await Promise.all(nodes.map((node) => marks.judge(this.sql, node)));
    if (verdicts.includes('ahead')) return this.endEra(era, LOST_COMMITS, !this.site.hasReplica);
    await this.save((stored = seen) =>
      stored.nodes.reduce((state, node) => {
        const verdict = verdicts[nodes.findIndex((old) => old.generation === node.generation)];
        if (verdict instanceof LinkError) return this.without(state, verdict);
        if (verdict !== 'unmarked') return state;
        this.log.info(`memcached at ${node.address} has no mark of the log, and starts empty`);
        return withNodeEmptied(state, node);
      }, stored),
    );
  }

  private async read(): Promise<View> {
    let sentAt = performance.now();
    let found = await this.readInHistory();
    if (this.marks && performance.now() - this.heardAt > LAPSE_MS) {
      await this.checkMarks(this.marks, found);
      sentAt = performance.now();
      found = await this.readInHistory();
    }
    this.heardAt = sentAt;
    const { state, queue, log, era, settledSeq } = found;
    if (!state) throw unavailable('The database has no cache state. Restart the service.');
    const last = this.view;
    const cluster = describeCluster(state);
    const watermarkSince =
      last?.queue.watermark === queue.watermark ? last.queue.watermarkSince : performance.now();
    this.view = {
      state,
      cluster,
      ring: last?.cluster === cluster ? last.ring : new addon.Ring(cluster),
      queue: { ...queue, watermarkSince },
      era,
      history: log.history,
      logHead: log.seq,
      logHeadWrittenMs: log.writtenMs,
      settledSeq,
      trustedUntil: sentAt + state.leaseMs,
    };
    this.fencePassesAt(this.view);
    this.marks?.advance(this.view);
    for (const listener of this.listeners) listener(this.view);
    return this.view;
  }
}
