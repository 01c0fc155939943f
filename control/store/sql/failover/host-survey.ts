import type { Host } from '../connection/hosts.js';
import { CLOSED, HostProbe, type Fault, type Health } from './host-probe.js';

/** As a node is run for an upgrade. What it took would never reach the others. */
const ALONE: Fault = { state: 'unfit', reason: 'it runs without Galera, unlike other hosts' };

/** Which of several hosts would do, each judged beside the others. */
export class HostSurvey {
  closed = false;
  readonly probes: HostProbe[];
  /** Why each host was last passed over. */
  readonly faults = new Map<HostProbe, Fault>();
  /** Once any host has been seen as a Galera node, only such a node will do. */
  private isCluster = false;
  private hasChosen = false;

  constructor(hosts: Host[]) {
    this.probes = hosts.map((host) => new HostProbe(host));
  }

  close(): void {
    this.closed = true;
    for (const probe of this.probes) probe.close();
  }

  /** Those that are preferred to this one. */
  before(probe: HostProbe): HostProbe[] {
    return this.probes.slice(0, this.probes.indexOf(probe));
  }

  /** Asks all at once, so that silent hosts cost one wait between them. */
  async firstWorking(except?: HostProbe): Promise<HostProbe | undefined> {
    const asked = this.probes.filter((probe) => probe !== except);
    const answers = new Map(asked.map((probe) => [probe, this.healthOf(probe)]));
    let chosen: HostProbe | undefined;
    for (const [probe, answer] of answers) {
      const health = await answer;
      if (health.state !== 'works') continue;
      // Only the other hosts can tell a primary from a node that runs alone.
      if (!health.galera && !this.hasChosen) await Promise.all(answers.values());
      if (!health.galera && this.isCluster) {
        this.faults.set(probe, ALONE);
      } else if (health.galera?.synced === false) {
        chosen ??= probe;
      } else {
        chosen = probe;
        break;
      }
    }
    if (chosen) this.hasChosen = true;
    return chosen;
  }

  async healthOf(probe: HostProbe): Promise<Health> {
    if (this.closed) return CLOSED;
    const found = await probe.check();
    if (found.galera) this.isCluster = true;
    const health = found.state === 'works' && this.isCluster && !found.galera ? ALONE : found;
    if (health.state === 'works') this.faults.delete(probe);
    else this.faults.set(probe, health);
    return health;
  }

  describeFaults(probes = this.probes): string {
    return probes
      .map((probe) => `${probe.host.name}: ${this.faults.get(probe)?.reason ?? 'it is not synced'}`)
      .join('; ');
  }
}
