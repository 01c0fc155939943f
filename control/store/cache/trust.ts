import { sleepUntil } from '../../base/concurrency/time.js';
import { sharedRead } from '../../base/concurrency/batcher.js';
import { unavailable } from '../../base/errors.js';
import { addon } from '../../base/addon.js';
import type { SiteState } from './site.js';
import { describeCluster } from './nodes/state.js';
import type { View } from './view.js';

/** Allows for clocks that run at different rates. */
const FENCE_MARGIN = 1.05;
/** A process that has not heard from the database for this long may have missed a restore. */
const LAPSE_MS = 2000;

/**
 * This process's view of the site, which keeps readers away from any node that missed a write.
 *
 * A reader trusts a view for one lease. A writer takes its view after its commit, so a node that
 * it does not write to is one that is first filled after that commit, or one whose trust was
 * withdrawn. Withdrawing raises a fence, and writers wait until it is a lease old.
 */
export class Trust {
  /** A view read from SQL after this call. */
  readonly refresh = sharedRead(() => this.read());
  private view: View | undefined;
  private fenceSeen: { id: string; passesAt: number } | undefined;
  private checkNodes: ((found: SiteState) => Promise<void>) | undefined;
  private heardAt = -Infinity;
  private readonly listeners: ((view: View) => void)[] = [];

  constructor(private readonly readSite: () => Promise<SiteState>) {}

  /** A view that may be read from by a request that has already started. */
  async current(): Promise<View> {
    return this.view && performance.now() < this.view.trustedUntil ? this.view : this.refresh();
  }

  /** The listener sees every view, in order, before anyone else does. */
  onView(listener: (view: View) => void): void {
    this.listeners.push(listener);
  }

  /** The check runs before the next view is given, and again after each lapse. */
  afterLapse(check: (found: SiteState) => Promise<void>): void {
    this.checkNodes = check;
    this.heardAt = -Infinity;
    if (this.view) this.view = { ...this.view, trustedUntil: 0 };
  }

  /** Resolves once no reader is left with a view older than this one. */
  async outlastEarlierViews(view: View, timer?: { ref: boolean }): Promise<void> {
    await sleepUntil(this.fencePassesAt(view), timer);
  }

  /** On the clock of performance.now(), counted from when this process first saw the fence. */
  fencePassesAt({ state: { fence } }: View): number {
    if (!fence) return 0;
    if (this.fenceSeen?.id !== fence.id) {
      this.fenceSeen = { id: fence.id, passesAt: performance.now() + fence.waitMs * FENCE_MARGIN };
    }
    return this.fenceSeen.passesAt;
  }

  private async read(): Promise<View> {
    let sentAt = performance.now();
    let found = await this.readSite();
    if (this.checkNodes && performance.now() - this.heardAt > LAPSE_MS) {
      await this.checkNodes(found);
      sentAt = performance.now();
      found = await this.readSite();
    }
    this.heardAt = sentAt;
    const { state, queue, log, era, settledSeq, shed } = found;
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
      shed,
      trustedUntil: sentAt + state.leaseMs,
    };
    this.fencePassesAt(this.view);
    for (const listener of this.listeners) listener(this.view);
    return this.view;
  }
}
