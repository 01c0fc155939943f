import { DRAWN_HERE } from '../cache/site.js';
import type { Trust } from '../cache/trust.js';
import { KEPT_MS } from '../log/log.js';
import { sharedRead } from '../../base/concurrency/batcher.js';
import { messageOf, unavailable } from '../../base/errors.js';
import type { Settings } from '../../base/settings/schema.js';
import { SqlPool, type Sql } from '../sql/pool.js';
import { Watchdog } from '../sql/watchdog.js';
import { Lag, type Head } from './lag.js';

const POLL_TIMEOUT_MS = 2000;

const onOwnClock = (createdMs: number): number => performance.now() - (Date.now() - createdMs);

/** A site's replica, as measured against the primary. */
export class Replica {
  private readonly primary: SqlPool;
  readonly watchdog = new Watchdog(
    "The primary database stopped answering this site. The write's outcome is unknown.",
  );
  private lag = new Lag(performance.now());
  private applied: Head = { history: '', seq: 0 };
  /** The primary's history, and how often the pool had moved when it was read. */
  private polled: { history: string; moves: number } | undefined;
  /** Why the primary cannot be used, if it cannot. */
  private fault: string | undefined = 'it has not answered yet';

  constructor(
    private readonly settings: Settings,
    trust: Trust,
    private readonly settled: () => number,
  ) {
    const options = { connections: 2, timeoutMs: POLL_TIMEOUT_MS };
    this.primary = new SqlPool(settings.mysql, { ...options, isolation: 'READ COMMITTED' });
    trust.onView(({ history, logHead }) => (this.applied = { history, seq: logHead }));
  }

  get primaryFault(): string | undefined {
    return this.fault;
  }

  get lagSeconds(): number {
    this.lag.reached({ history: this.applied.history, seq: this.settled() });
    return this.lag.seconds(performance.now());
  }

  /** Set while the lag is past the limit. */
  get lateness(): string | undefined {
    const [lag, most] = [this.lagSeconds, this.settings.site.maxLagSeconds];
    if (lag <= most) return undefined;
    return `This site is ${lag.toFixed(1)} s behind the primary, and site.maxLagSeconds is ${most}.`;
  }

  /** The primary need not answer. Until it does, the replica is as old as its newest entry. */
  async start(replica: Sql): Promise<void> {
    const [[newest] = []] = await replica.rows<[string]>(
      'SELECT created_ms FROM change_log ORDER BY seq DESC LIMIT 1',
    );
    const ageMs = newest === undefined ? KEPT_MS : Math.max(0, Date.now() - Number(newest));
    this.lag = new Lag(performance.now() - ageMs);
    await this.readPrimaryHead().catch(() => undefined);
  }

  async stop(): Promise<void> {
    this.watchdog.stop();
    await this.primary.close();
  }

  readonly readPrimaryHead = sharedRead(() => this.poll());

  /** Whether the replica has the entry that the primary gave this number. */
  has(seq: number): boolean {
    return this.applied.seq >= seq && this.isInStep;
  }

  /** Throws unless a write could be committed, and then shown here. */
  checkWritable(): void {
    const cause = this.causeToRefuse();
    if (cause) throw unavailable(`${cause} Nothing was written.`);
  }

  /** Whether the replica's log numbers mean what those do of the server that now takes the writes. */
  private get isInStep(): boolean {
    return (
      this.polled?.history === this.applied.history && this.polled.moves === this.primary.moves
    );
  }

  private causeToRefuse(): string | undefined {
    if (this.fault) return `This site is cut off from the primary database: ${this.fault}.`;
    if (this.isInStep) return this.lateness;
    return "This site's replica has not yet followed the primary through a promotion, a restore or a first import.";
  }

  private async poll(): Promise<number> {
    try {
      // One lost connection is no outage.
      const ask = () => this.askPrimary();
      const seq = await (this.fault ? ask() : ask().catch(ask));
      this.fault = undefined;
      this.watchdog.heard();
      return seq;
    } catch (error) {
      this.fault = messageOf((error as Error).cause ?? error).replace(/\.$/, '');
      this.lag.lostSight();
      throw unavailable(this.causeToRefuse() as string, error);
    }
  }

  private async askPrimary(): Promise<number> {
    const [askedAt, applied] = [performance.now(), this.applied];
    const [[seq, history = '', drawnHere] = []] = await this.primary.rows<string[]>(
      `SELECT seq, history, ${DRAWN_HERE} FROM log_head WHERE id = 1`,
    );
    const head = { history, seq: Number(seq) };
    const { moves } = this.primary;
    if (Number(drawnHere) !== 1) {
      throw new Error('the server that the mysql settings name has no site that holds it yet');
    }
    if (history === applied.history && head.seq < applied.seq) {
      throw new Error('it lacks commits that the replica has');
    }
    const missedSome = this.fault !== undefined && head.seq > this.settled();
    this.lag.saw(head, askedAt, missedSome ? await this.dateFirstMissing() : undefined);
    this.lag.reached({ history: this.applied.history, seq: this.settled() });
    this.polled = { history, moves };
    return head.seq;
  }

  private async dateFirstMissing(): Promise<number> {
    const [[createdMs] = []] = await this.primary.rows<[string]>(
      'SELECT created_ms FROM change_log WHERE seq = ?',
      [this.settled() + 1],
    );
    return createdMs === undefined ? -Infinity : onOwnClock(Number(createdMs));
  }
}
