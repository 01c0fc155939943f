import { limitAsync } from 'es-toolkit/promise/limitAsync';
import type { Leftovers } from '../../store/cache/nodes/leftovers.js';
import type { AppIds } from '../../store/ids/app-ids.js';
import type { LogEntry } from '../../store/log/log.js';
import type { Settler } from '../../store/log/settler.js';
import { ApiError } from '../../base/errors.js';
import type { Queue } from '../../delivery/fanout/queue.js';
import type { Job, JobControl, Jobs } from '../../base/jobs/jobs.js';
import type { Database } from '../../store/sql/database.js';
import type { Sql, SqlPool } from '../../store/sql/pool.js';
import type { Privacy } from '../../social/graph/privacy.js';
import type { Notifier } from '../../social/notifications/notifier.js';
import { mustBeAwaited, type Asker } from '../../social/writes/asker.js';
import { oweIdLists } from './id-lists.js';
import { START } from './phase.js';
import { actionDuring, ACTIONS, ID_LISTS_PHASE, type Action } from './plans.js';
import {
  changeState,
  claimStanding,
  lockStanding,
  readAbandoned,
  saveStanding,
  type Standing,
} from './standing.js';

const ABANDONED_AFTER_MS = 3000;

type Step = Standing & { entry?: LogEntry };

async function begin(sql: Sql, id: bigint, action: Action): Promise<Step> {
  const { during, after } = ACTIONS[action];
  const standing = await (action === 'restore' ? lockStanding : claimStanding)(sql, id);
  const { state } = standing;
  if (state === during || state === after) return standing;
  if (state === 'erasing' || state === 'erased') {
    throw new ApiError(409, 64, `User ${id} is erased, which cannot be undone.`);
  }
  return { state: during, entry: await changeState(sql, id, during) };
}

/** An erasure that is past its last phase goes back to it. */
async function beginErasing(sql: Sql, id: bigint, idLists: readonly string[]): Promise<Step> {
  const step = await begin(sql, id, 'erase');
  await oweIdLists(sql, id, idLists);
  if (step.state !== 'erased' && step.phase !== 'ending') return step;
  // The change feed must tell of this job too.
  const entry = await changeState(sql, id, 'erasing');
  await saveStanding(sql, id, { state: 'erasing', phase: ID_LISTS_PHASE });
  return { ...step, entry };
}

/**
 * Suspends, restores and erases. An action is a series of short transactions, each of which locks
 * the account's row and goes on from the place kept there. So any process may take the next turn.
 */
export class Accounts {
  /** One turn at a time, which leaves the pool's other connections to writers. */
  private readonly commit = limitAsync(
    (work: (sql: Sql) => Promise<Step>) =>
      this.settler.observe(() => this.database.writes.transaction(work)),
    1,
  );

  private readonly running = new Set<{ id: bigint }>();

  constructor(
    private readonly database: Database,
    private readonly settler: Settler,
    private readonly queue: Queue,
    private readonly jobs: Jobs,
    private readonly hubPool: SqlPool,
    private readonly leftovers: Leftovers,
    private readonly privacy: Privacy,
    private readonly notifier: Notifier,
    private readonly ids: AppIds,
  ) {}

  /**
   * Resolves once the action is durable, and for a suspension or erasure, in force. An erasure also
   * takes the account out of the application's lists of the kinds in `idLists`.
   */
  async start(
    id: bigint,
    action: Action,
    asker: Asker,
    idLists: readonly string[] = [],
  ): Promise<Job> {
    await this.commit(async (sql) => {
      const step = await (action === 'erase' && idLists.length > 0
        ? beginErasing(sql, id, idLists)
        : begin(sql, id, action));
      await mustBeAwaited(asker);
      return step;
    });
    await this.settler.settleAll();
    return this.follow(id, action);
  }

  /** Takes up the actions of a process that has died, and those that failed. */
  async resume(): Promise<void> {
    const abandoned = await readAbandoned(this.database.upkeep, Date.now() - ABANDONED_AFTER_MS);
    const followed = new Set(Array.from(this.running, ({ id }) => id));
    for (const [id, state] of abandoned) {
      if (!followed.has(id)) await this.follow(id, actionDuring(state) as Action);
    }
  }

  private async follow(id: bigint, action: Action): Promise<Job> {
    const user = (await this.ids.showing([id]))(id);
    const run = { id };
    this.running.add(run);
    return this.jobs.start(action, `user ${user}`, (control) =>
      this.finish(id, user, action, control).finally(() => this.running.delete(run)),
    );
  }

  private async finish(id: bigint, user: string, action: Action, { report, signal }: JobControl) {
    const { during, after } = ACTIONS[action];
    for (let turns = 1; ; turns++) {
      const { state, phase, entry } = await this.commit((sql) => {
        signal.throwIfAborted();
        return this.advance(sql, id, action);
      });
      if (entry) await this.settler.settleThrough(entry.seq, signal);
      report({ user, phase: phase ?? 'delivering', turns });
      if (state === after) break;
      if (state !== during) {
        throw new ApiError(409, 64, `A later call took over: user ${id} is now ${state}.`);
      }
    }
    if (action === 'restore') await this.privacy.followAll();
    // Another process may have taken the last turns. Others' reposts reach homes by fan-out.
    await this.settler.settleAll(signal);
    await this.notifier.catchUp(id, this.settler.position, signal);
    await this.queue.whenDelivered(this.settler.position, signal);
    if (action === 'erase') await this.leftovers.whenSwept(signal);
    return { user, state: after };
  }

  private async advance(sql: Sql, account: bigint, action: Action): Promise<Step> {
    const { during, after, plan } = ACTIONS[action];
    const standing = await lockStanding(sql, account);
    if (standing.state !== during) return standing;
    if (standing.phase === 'ending') {
      return { state: after, entry: await changeState(sql, account, after) };
    }
    // A phase that this version does not know starts the plan again.
    const known = plan.findIndex(([name]) => name === standing.phase);
    const index = Math.max(known, 0);
    const [name, run] = plan[index] as (typeof plan)[0];
    const place = known < 0 ? START : (standing.place ?? START);
    const { next, entry } = await run({ sql, account, place, hubPool: this.hubPool });
    const phase = next ? name : (plan[index + 1]?.[0] ?? 'ending');
    await saveStanding(sql, account, { state: during, phase, place: next });
    return { state: during, phase, entry };
  }
}
