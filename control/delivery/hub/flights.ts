import type { HubContext } from './context.js';

/** Outcomes are gathered this long while others are awaited, to be saved together. */
const GATHER_MS = 50;

/** Outbound work from its start until its outcome is saved. Nothing waits for any one piece. */
export class Flights<Outcome> {
  private readonly hostByKey = new Map<string, string>();
  private readonly countByHost = new Map<string, number>();
  private readonly landed: { key: string; outcome: Outcome }[] = [];
  private lastError: unknown;

  constructor(
    private readonly context: Pick<HubContext, 'claimed' | 'wake' | 'log'>,
    private readonly limits: { connections: number; connectionsPerHost: number },
    private readonly record: (outcomes: Outcome[]) => Promise<void>,
  ) {}

  get size(): number {
    return this.hostByKey.size;
  }

  get room(): number {
    return this.limits.connections - this.size;
  }

  /** These two are for SQL's NOT IN, which takes no empty list: the first item matches nothing. */
  get keys(): string[] {
    return ['0', ...this.hostByKey.keys()];
  }

  get fullHosts(): string[] {
    const { connectionsPerHost } = this.limits;
    const full = [...this.countByHost].filter(([, count]) => count >= connectionsPerHost);
    return ['', ...full.map(([host]) => host)];
  }

  /** Does nothing if the key is under way, a limit is reached, or the claim has lapsed. */
  start(key: string, host: string, work: () => Promise<Outcome>): void {
    const count = this.countByHost.get(host) ?? 0;
    const full = this.room <= 0 || count >= this.limits.connectionsPerHost;
    if (full || this.hostByKey.has(key) || !this.context.claimed()) return;
    this.hostByKey.set(key, host);
    this.countByHost.set(host, count + 1);
    work().then(
      (outcome) => {
        this.landed.push({ key, outcome });
        this.context.wake(this.landed.length < this.size ? GATHER_MS : 0);
      },
      (error: unknown) => {
        // One failed query fails every job that shared it.
        if (error !== this.lastError)
          this.context.log.warn({ err: error }, 'A job of the hub failed, and will be run again');
        this.lastError = error;
        this.forget(key);
      },
    );
  }

  /** The outcomes are kept for the next call if they cannot be recorded. */
  async save(): Promise<void> {
    const batch = [...this.landed];
    if (batch.length === 0) return;
    await this.record(batch.map(({ outcome }) => outcome));
    this.landed.splice(0, batch.length);
    for (const { key } of batch) this.forget(key);
  }

  private forget(key: string): void {
    const host = this.hostByKey.get(key) as string;
    const count = (this.countByHost.get(host) as number) - 1;
    this.hostByKey.delete(key);
    if (count > 0) this.countByHost.set(host, count);
    else this.countByHost.delete(host);
  }
}
