import { setTimeout as sleep } from 'node:timers/promises';
import type { Settler } from '../../store/log/settler.js';
import { startRoutine, type Routine } from '../../base/concurrency/routine.js';
import { AddressPolicy } from '../../base/outbound/addresses.js';
import { OutboundClient } from '../../base/outbound/client.js';
import type { Shedding } from '../../store/sites/shedding.js';
import { SqlPool } from '../../store/sql/pool.js';
import { isOpenToAll } from '../../social/visibility/viewer.js';
import { Alarm } from '../../base/concurrency/alarm.js';
import type { HubContext } from './context.js';
import { Courier } from './courier.js';
import { followLog } from './follow.js';
import { retryJobs } from './jobs.js';
import { Poller } from './poller.js';
import { pruneHub } from './prune.js';
import { Intake } from './requests.js';
import { Claim, exclusively, survey, type Survey } from './state.js';
import { revoke } from './subscriptions.js';
import { notePings } from './topics.js';
import { Verifier } from './verifier.js';

const UNUSED_PAUSE_MS = 1000;
const PAUSE_MS = 200;
/** Under a flood of posts, the log is read in stretches this far apart. */
const FOLLOWING_PAUSE_MS = 25;
const PRUNING_PAUSE_MS = 5000;
const STOPPING_GRACE_MS = 1000;

/**
 * The WebSub hub. All its state is in SQL. Each round saves the outcomes that are in, and then, in
 * the process that holds the claim, starts whatever is due:
 *
 *   hub_requests --Verifier--> hub_subscriptions
 *   change_log ---followLog--> hub_jobs, hub_payloads --Courier--> callbacks
 *   hub_topics -----Poller---> hub_jobs, hub_payloads
 *
 * Rounds run only at the site that holds the primary. The others take requests, and store them there.
 */
export class Hub {
  readonly context: HubContext;
  readonly primary: SqlPool;
  readonly intake: Intake;
  private readonly claim: Claim;
  private readonly verifier: Verifier;
  private readonly poller: Poller;
  private readonly courier: Courier;
  private readonly alarm = new Alarm();
  private routine: Routine | undefined;
  private last: Survey | undefined;
  private stopping = false;
  private followedAt = 0;
  private prunedAt = 0;

  constructor(
    parts: Pick<HubContext, 'settings' | 'site' | 'guard' | 'ids' | 'profiles' | 'posts' | 'log'>,
    settler: Settler,
    private readonly shedding: Shedding,
  ) {
    const { mysql, hub } = parts.settings;
    const options = { connections: 4, isolation: 'READ COMMITTED', timeoutMs: 10_000 } as const;
    const pool = new SqlPool(parts.site.server, options);
    this.primary = parts.site.hasReplica ? new SqlPool(mysql, options) : pool;
    this.claim = new Claim(pool);
    const context = (this.context = {
      ...parts,
      pool,
      client: new OutboundClient(new AddressPolicy(hub.allowAddresses), hub.timeoutMs),
      settle: () => settler.settleAll(),
      claimed: () => this.claim.held && !this.stopping,
      wake: (withinMs = 0) => {
        this.alarm.ringWithin(withinMs);
      },
    });
    this.intake = new Intake(context, this.primary);
    this.poller = new Poller(context);
    this.verifier = new Verifier(context, this.poller);
    this.courier = new Courier(context);
    // Spares new posts the wait for the next round.
    settler.onAdvance((entries) => {
      if (this.last?.place === undefined || !entries.some(({ change }) => change.events)) return;
      context.wake(Math.max(0, this.followedAt + FOLLOWING_PAUSE_MS - performance.now()));
    });
  }

  /** Meanwhile it takes no request, and starts no delivery or fetch. */
  get shed(): boolean {
    return this.shedding.has('hub');
  }

  start(): void {
    this.routine = startRoutine('The hub', 0, this.context.log, async () => {
      await this.round();
      await this.alarm.sleep(this.pauseMs);
    });
  }

  /** What is not answered within a moment is sent again by the next process. */
  async stop(): Promise<void> {
    this.stopping = true;
    this.context.wake();
    await this.routine?.stop();
    const finish = async (): Promise<void> => {
      for (const end = Date.now() + STOPPING_GRACE_MS; this.busy && Date.now() < end;) {
        await sleep(20);
        await this.save();
      }
      await this.claim.release();
    };
    await finish().catch(() => undefined);
    this.context.client.close();
    await Promise.all(
      Array.from(new Set([this.context.pool, this.primary]), (pool) => pool.close()),
    );
  }

  async ping(topics: readonly string[]): Promise<void> {
    if (topics.length === 0) return;
    await this.context.guard(() => notePings(this.primary, topics));
    this.context.wake();
  }

  async retry(): Promise<void> {
    await this.context.guard(() => exclusively(this.primary, retryJobs));
    this.context.wake();
  }

  async revoke(id: bigint): Promise<boolean> {
    const found = await this.context.guard(() =>
      exclusively(this.primary, (sql) => revoke(sql, id)),
    );
    this.context.wake();
    return found;
  }

  private get busy(): boolean {
    return [this.verifier, this.poller, this.courier].some(({ flights }) => flights.size > 0);
  }

  private get pauseMs(): number {
    const { last } = this;
    if (!last?.hasSubscriptions && !last?.hasRequests) return UNUSED_PAUSE_MS;
    const waits = [last.deliveryDueMs, last.fetchDueMs].map((dueMs) => dueMs - Date.now() + 1);
    return Math.min(PAUSE_MS, ...waits.filter((ms) => ms > 0));
  }

  private async save(): Promise<void> {
    for (const { flights } of [this.verifier, this.poller, this.courier]) await flights.save();
  }

  private async round(): Promise<void> {
    const { pool, settings, site } = this.context;
    if (this.busy) await this.claim.take();
    await this.save();
    const state = (this.last = await survey(pool, site.tables));
    if (state.hasRows && performance.now() > this.prunedAt + PRUNING_PAUSE_MS) {
      this.prunedAt = performance.now();
      await exclusively(pool, pruneHub);
    }

    const open = isOpenToAll(settings);
    const behind = state.place !== undefined && state.place !== state.logHead;
    const fetching = open && !this.shed && settings.hub.external && state.fetchDueMs <= Date.now();
    const sending = open && !state.paused && (behind || state.deliveryDueMs <= Date.now());
    if (!(behind || fetching || sending || state.hasRequests)) return;
    this.followedAt = performance.now();
    if (!(await this.claim.take())) return;

    if (state.hasRequests) await this.verifier.startDue(state.logHead);
    if (fetching) await this.poller.startDue();
    if (behind && ((await followLog(this.context)) ?? Infinity) < state.logHead)
      this.context.wake();
    // A subscriber who has just confirmed that it is leaving should get nothing more.
    await this.verifier.flights.save();
    if (sending && (await this.claim.take()) && !this.shed) await this.courier.startDue();
  }
}
