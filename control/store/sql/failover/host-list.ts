import { setTimeout as sleep } from 'node:timers/promises';
import { outage } from '../failures.js';
import type { GaleraNode } from '../connection/galera.js';
import type { HostProbe } from './host-probe.js';
import { HostSurvey } from './host-survey.js';
import { logMove, type Follower } from './moves.js';
import type { Host } from '../connection/hosts.js';

const CHECK_PAUSE_MS = 250;
/** How long an earlier node must stay well before it is returned to. */
const STEADY_MS = 5000;
const LONGEST_STEADY_MS = 300_000;

/** Which of several hosts is in use. All pools with the same settings share one, and move as one. */
export class HostList {
  private readonly survey: HostSurvey;
  private inUse: HostProbe | undefined;
  private checking: Promise<void> | undefined;
  private started: Promise<void> | undefined;
  private candidate: { probe: HostProbe; since: number } | undefined;
  private steadyMs = STEADY_MS;
  private returnedAt = -Infinity;

  constructor(
    hosts: Host[],
    private readonly tellAll: Follower,
  ) {
    this.survey = new HostSurvey(hosts);
  }

  close(): void {
    this.survey.close();
  }

  /** Resolves once the first choice is made. */
  start(): Promise<void> {
    return (this.started ??= this.check().then(() => void this.watch()));
  }

  /** The host in use. Throws if none works. */
  current(): Host {
    if (this.inUse) return this.inUse.host;
    // A fault that all share, such as a wrong password, is the list's own.
    const errnos = new Set(this.survey.probes.map((probe) => this.survey.faults.get(probe)?.errno));
    const error = new Error(`none of mysql.hosts works (${this.survey.describeFaults()})`);
    throw outage(Object.assign(error, errnos.size === 1 && { errno: [...errnos][0] }));
  }

  /** Looks at the host in use now, and resolves after the move if there is one to make. */
  check(): Promise<void> {
    return (this.checking ??= this.keepOrMove().finally(() => (this.checking = undefined)));
  }

  private async watch(): Promise<void> {
    while (!this.survey.closed) {
      await sleep(CHECK_PAUSE_MS, undefined, { ref: false });
      await this.check();
    }
  }

  private async keepOrMove(): Promise<void> {
    const old = this.inUse;
    if (!old) {
      const isStart = this.survey.faults.size === 0;
      const next = await this.survey.firstWorking();
      if (!next) return;
      const skipped = this.survey.describeFaults(this.survey.before(next));
      if (isStart && !skipped) this.inUse = next;
      else this.move(next, skipped || 'it works again');
      return;
    }
    const health = await this.survey.healthOf(old);
    if (health.state === 'works') {
      if (health.galera) void this.considerReturning(old, health.galera);
      return;
    }
    if (health.state === 'full') return;
    const next = await this.survey.firstWorking(old);
    // With nowhere to go, cutting off a host that may be merely slow would only harm.
    if (!next && health.state === 'silent') return;
    const flapped = performance.now() - this.returnedAt < LONGEST_STEADY_MS;
    this.steadyMs = flapped ? Math.min(this.steadyMs * 2, LONGEST_STEADY_MS) : STEADY_MS;
    const failure = this.survey.describeFaults([old]);
    this.move(next, failure, failure);
  }

  /**
   * Processes that started at different times meet again on the earliest node. Only within one
   * cluster: a primary that comes back after a promotion lacks the writes made since.
   */
  private async considerReturning(from: HostProbe, { cluster, view }: GaleraNode): Promise<void> {
    const earlier = this.survey.before(from);
    const answers = await Promise.all(earlier.map((probe) => this.survey.healthOf(probe)));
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

  private move(to: HostProbe | undefined, why: string, failure?: string): void {
    if (this.survey.closed) return;
    const from = this.inUse ? ` from ${this.inUse.host.name}` : '';
    this.inUse = to;
    this.candidate = undefined;
    logMove(
      to
        ? `moved${from} to ${to.host.name} (${why})`
        : `no host works (${this.survey.describeFaults()})`,
    );
    this.tellAll(failure);
  }
}
