import type { Logger } from 'pino';
import type { Cluster } from './cluster.js';
import { tendJournal } from '../journal.js';
import type { Leaps } from '../leaps.js';
import { LinkError, type Link, type Links } from '../memcached/link.js';
import type { NodeMarks } from './marks.js';
import { resolveAddress } from './resolve.js';
import { members, withNodeBack, type CacheNode } from './state.js';
import type { Trust } from '../trust.js';
import type { View } from '../view.js';

interface Health {
  failures: number;
  /** A new connection may be to a restarted node. */
  link?: Link;
  complaint?: string;
  heldUntil: number;
}

/** Takes unreachable nodes out, and brings them back under a new generation. */
export class Monitor {
  private readonly health = new Map<string, Health>();
  private trusted: string[] = [];
  /** Called when a node may have come up empty. */
  private onColdNode: (() => void) | undefined;

  constructor(
    private readonly trust: Trust,
    private readonly cluster: Cluster,
    private readonly leaps: Leaps,
    private readonly marks: NodeMarks,
    private readonly links: Links,
    private readonly log: Logger,
  ) {}

  /** From now on views are marked on the nodes, and none is given that the marks speak against. */
  start(onColdNode: () => void): Promise<void> {
    this.onColdNode = onColdNode;
    this.trust.afterLapse((found) => this.marks.check(found));
    this.trust.onView((view) => this.marks.advance(view));
    return this.check();
  }

  async check(): Promise<void> {
    const view = await this.trust.current();
    const nodes = members(view.state);
    await this.clearPassedFence(view);
    await Promise.all(nodes.map((node) => this.checkNode(view, node)));

    const trusted = nodes.filter(({ status }) => status === 'in').map(({ name }) => name);
    const joined = trusted.some((name) => !this.trusted.includes(name));
    const removed = this.trusted.some((name) => !nodes.some((node) => node.name === name));
    this.trusted = trusted;
    if (joined || removed) this.onColdNode?.();
    if (removed) this.links.closeExcept(nodes.map(({ address }) => address));
  }

  /** Spares the wait to processes that have not seen the fence yet. */
  private async clearPassedFence(view: View): Promise<void> {
    const id = view.state.fence?.id;
    if (id === undefined || performance.now() < this.trust.fencePassesAt(view)) return;
    await this.cluster.update((state) =>
      state.fence?.id === id ? { ...state, fence: undefined } : state,
    );
  }

  private async checkNode(view: View, node: CacheNode): Promise<void> {
    const health = this.healthOf(node);
    try {
      if (node.status === 'in') {
        await Promise.all([this.compareLogMark(view, node, health), tendJournal(this.links, node)]);
      } else await this.bringBack(node, health);
      health.failures = 0;
    } catch (error) {
      if (!(error instanceof LinkError)) throw error;
      // Taking a node out empties it, and no promise depends on doing so here. So ask twice.
      if (++health.failures > 1) await this.cluster.withdraw(error);
    }
  }

  private healthOf({ name, complaint }: CacheNode): Health {
    const health = this.health.get(name) ?? { failures: 0, heldUntil: 0 };
    this.health.set(name, health);
    if (
      complaint !== health.complaint &&
      complaint?.startsWith(this.cluster.complainant) === false
    ) {
      // Another process cannot reach the node. Wait for longer than it takes to say so again.
      health.heldUntil = performance.now() + 1000 + 2 * this.links.timeoutMs;
    }
    health.complaint = complaint;
    return health;
  }

  /** A mark that went missing under a current view is no sign of a restore, and is put back. */
  private async compareLogMark(view: View, node: CacheNode, health: Health): Promise<void> {
    const link = this.links.to(node.address);
    const mark = await this.marks.read(node);
    if (health.link && health.link !== link) this.onColdNode?.();
    health.link = link;
    if (!mark || mark.seq < view.logHead) {
      await this.marks.write(node, view);
    } else if (mark.seq > view.logHead && mark.seq > (await this.trust.refresh()).logHead) {
      await this.leaps.forgetLostCommits(view.era);
    }
  }

  private async bringBack(node: CacheNode, health: Health): Promise<void> {
    const address = await resolveAddress(node.name).catch(() => node.address);
    await this.links.to(address).send([]);
    if (performance.now() < health.heldUntil) return;
    await this.cluster.update((state) => {
      const stored = state.nodes.find(({ name }) => name === node.name);
      if (stored?.status !== 'out' || stored.complaint !== node.complaint) return state;
      this.log.info(`memcached at ${address} is back`);
      return withNodeBack(state, { ...stored, address });
    });
  }
}
