import { setTimeout as sleep } from 'node:timers/promises';
import type { Settings } from '../../../base/settings/schema.js';
import { outage } from '../failures.js';
import type { GaleraNode } from '../connection/galera.js';
import { HostProbe, type Fault, type Health } from './host-probe.js';
import type { Host } from '../connection/hosts.js';

const CHECK_PAUSE_MS = 250;
/** How long an earlier node must stay well before it is returned to. */
const STEADY_MS = 5000;
const LONGEST_STEADY_MS = 300_000;
/** As a node is run for an upgrade. What it took would never reach the others. */
const ALONE: Fault = { state: 'unfit', reason: 'it runs without Galera, unlike other hosts' };

/** Told that the host in use is left: with the reason if it failed, without if it still works. */
export type Follower = (failure: string | undefined) => void;

let warn = (message: string): void => void process.stderr.write(`${message}\n`);

export const logMove = (message: string): void => warn(message);

/** Until this is called, moves are written to standard error. */
export function logMovesTo(log: { warn(message: string): void }): void {
  warn = (message) => log.warn(message);
}

const lists = new Map<string, HostList>();

/** Which of several hosts is in use. All pools with the same settings share one, and move as one. */
export class HostList {
  private readonly probes: HostProbe[];
  private readonly followers = new Set<Follower>();
  private inUse: HostProbe | undefined;
  /** Why each host was last passed over. */
  private readonly faults = new Map<HostProbe, Fault>();
  /** Once any host has been seen as a Galera node, only such a node will do. */
  private isCluster = false;
  private hasChosen = false;
  private checking: Promise<void> | undefined;
  private started: Promise<void> | undefined;
  private candidate: { probe: HostProbe; since: number } | undefined;
  private steadyMs = STEADY_MS;
  private returnedAt = -Infinity;

  private constructor(
    private readonly key: string,
    hosts: Host[],
  ) {
    this.probes = hosts.map((host) => new HostProbe(host));
  }

  static join(settings: Settings['mysql'], hosts: Host[], follower: Follower): HostList {
    const key = JSON.stringify(settings);
    const list = lists.get(key) ?? new HostList(key, hosts);
    lists.set(key, list);
    list.followers.add(follower);
    return list;
  }

  leave(follower: Follower): void {
    if (!this.followers.delete(follower) || !this.closed) return;
    lists.delete(this.key);
    for (const probe of this.probes) probe.close();
  }

  /** Resolves once the first choice is made. */
  start(): Promise<void> {
    return (this.started ??= this.check().then(() => void this.watch()));
  }

  /** The host in use. Throws if none works. */
  current(): Host {
    if (this.inUse) return this.inUse.host;
    // A fault that all share, such as a wrong password, is the list's own.
    const errnos = new Set(this.probes.map((probe) => this.faults.get(probe)?.errno));
    const error = new Error(`none of mysql.hosts works (${this.describeFaults(this.probes)})`);
    throw outage(Object.assign(error, errnos.size === 1 && { errno: [...errnos][0] }));
  }

  /** Looks at the host in use now, and resolves after the move if there is one to make. */
  check(): Promise<void> {
    return (this.checking ??= this.keepOrMove().finally(() => (this.checking = undefined)));
  }

  private get closed(): boolean {
    return this.followers.size === 0;
  }

  private async watch(): Promise<void> {
    while (!this.closed) {
      await sleep(CHECK_PAUSE_MS, undefined, { ref: false });
      await this.check();
    }
  }

  private async keepOrMove(): Promise<void> {
    const old = this.inUse;
    if (!old) {
      const isStart = this.faults.size === 0;
      const next = await this.firstWorking(this.probes);
      if (!next) return;
      this.hasChosen = true;
      const skipped = this.describeFaults(this.probes.slice(0, this.probes.indexOf(next)));
      if (isStart && !skipped) this.inUse = next;
      else this.move(next, skipped || 'it works again');
      return;
    }
    const health = await this.healthOf(old);
    if (health.state === 'works') {
      if (health.galera) void this.considerReturning(old, health.galera);
      return;
    }
    if (health.state === 'full') return;
    const next = await this.firstWorking(this.probes.filter((probe) => probe !== old));
    // With nowhere to go, cutting off a host that may be merely slow would only harm.
    if (!next && health.state === 'silent') return;
    const flapped = performance.now() - this.returnedAt < LONGEST_STEADY_MS;
    this.steadyMs = flapped ? Math.min(this.steadyMs * 2, LONGEST_STEADY_MS) : STEADY_MS;
    const failure = this.describeFaults([old]);
    this.move(next, failure, failure);
  }

  /** Asks all at once, so that silent hosts cost one wait between them. */
  private async firstWorking(probes: HostProbe[]): Promise<HostProbe | undefined> {
    const answers = new Map(probes.map((probe) => [probe, this.healthOf(probe)]));
    let unsynced: HostProbe | undefined;
    for (const [probe, answer] of answers) {
      const health = await answer;
      if (health.state !== 'works') continue;
      // Only the other hosts can tell a primary from a node that runs alone.
      if (!health.galera && !this.hasChosen) await Promise.all(answers.values());
      if (!health.galera && this.isCluster) {
        this.faults.set(probe, ALONE);
        continue;
      }
      if (health.galera?.synced !== false) return probe;
      unsynced ??= probe;
    }
    return unsynced;
  }

  /**
   * Processes that started at different times meet again on the earliest node. Only within one
   * cluster: a primary that comes back after a promotion lacks the writes made since.
   */
  private async considerReturning(from: HostProbe, { cluster, view }: GaleraNode): Promise<void> {
    const earlier = this.probes.slice(0, this.probes.indexOf(from));
    const answers = await Promise.all(earlier.map((probe) => this.healthOf(probe)));
    if (this.inUse !== from) return;
    const probe = earlier.find((_, index) => {
      const health = answers[index];
      const node = health?.state === 'works' ? health.galera : undefined;
      return node?.synced && node.cluster === cluster && node.view === view;
    });
    const now = performance.now();
    if (probe !== this.candidate?.probe) this.candidate = probe && { probe, since: now };
    if (!this.candidate || now - this.candidate.since < this.steadyMs || this.checking) return;
    this.returnedAt = now;
    this.move(probe, 'it is earlier in mysql.hosts, and has stayed well');
  }

  private async healthOf(probe: HostProbe): Promise<Health> {
    if (this.closed) return { state: 'unfit', reason: 'the pool is closed' };
    const found = await probe.check();
    if (found.galera) this.isCluster = true;
    const health = found.state === 'works' && this.isCluster && !found.galera ? ALONE : found;
    if (health.state === 'works') this.faults.delete(probe);
    else this.faults.set(probe, health);
    return health;
  }

  private move(to: HostProbe | undefined, why: string, failure?: string): void {
    if (this.closed) return;
    const from = this.inUse ? ` from ${this.inUse.host.name}` : '';
    this.inUse = to;
    this.candidate = undefined;
    logMove(
      to
        ? `Database: moved${from} to ${to.host.name} (${why})`
        : `Database: no host works (${this.describeFaults(this.probes)})`,
    );
    for (const follower of this.followers) follower(failure);
  }

  private describeFaults(probes: HostProbe[]): string {
    return probes
      .map((probe) => `${probe.host.name}: ${this.faults.get(probe)?.reason ?? 'it is not synced'}`)
      .join('; ');
  }
}
