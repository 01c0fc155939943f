import { setTimeout as sleep } from 'node:timers/promises';
import type { Cache } from '../../store/cache/cache.js';
import type { Leaps } from '../../store/cache/leaps.js';
import type { Trust } from '../../store/cache/trust.js';
import type { View } from '../../store/cache/view.js';
import { consume } from '../../store/log/consumers.js';
import type { LogEntry } from '../../store/log/log.js';
import type { Settler } from '../../store/log/settler.js';
import { messageOf } from '../../base/errors.js';
import type { Database } from '../../store/sql/database.js';
import type { Sql } from '../../store/sql/pool.js';
import type { Site } from '../../store/sql/site.js';
import { readAudience } from './followers.js';
import type { Inboxes } from './inboxes.js';
import { Progress } from './progress.js';
import { Shift } from './shift.js';
import type { Sweeper } from './sweeps.js';
import { Tasks, toSweep } from './tasks.js';

const IDLE_MS = 100;
const BACK_OFF_MS = { first: 50, longest: 10_000 };
/** Small turns start no closer than this, so that under load each takes in many posts. */
const GATHER_MS = 15;

interface Failure {
  message: string;
  backOffMs: number;
  retryAt: number;
  /** How often an operator had asked for a retry by then. */
  retries: number;
}

interface Work {
  era: number;
  progress: Progress;
  tasks: Tasks;
  /** How far the log was read for sweeps alone, while the queue was paused. */
  sweptSeq: number;
}

/** Consumes the change log: pushes each author's events to the followers' inboxes. */
export class FanoutWorker {
  private readonly shift: Shift;
  private readonly sql: Sql;
  private readonly site: Site;
  private work: Work | undefined;
  private failure: Failure | undefined;

  constructor(
    database: Database,
    private readonly trust: Trust,
    private readonly leaps: Leaps,
    private readonly cache: Cache,
    private readonly settler: Settler,
    private readonly inboxes: Inboxes,
    private readonly sweeper: Sweeper,
  ) {
    this.sql = database.fanout;
    this.site = database.site;
    this.shift = new Shift(this.sql, this.site.tables.state);
  }

  /** One turn, or a wait for work. Nothing is ever given up: a failed turn is retried. */
  async step(): Promise<void> {
    const gatheredAt = performance.now() + GATHER_MS;
    const view = await this.trust.current();
    if (this.work?.era !== view.era) {
      this.work = undefined;
      const place = await this.shift.begin(view);
      if (!place) return sleep(IDLE_MS);
      const tasks = new Tasks(!this.site.hasReplica);
      this.work = { era: view.era, progress: new Progress(place), tasks, sweptSeq: 0 };
    }
    const { work } = this;
    const { progress, tasks } = work;
    const held = view.queue.paused || this.isBackingOff(view);
    if (!held) await this.attemptTurn(view, work);
    else if (view.queue.paused) await this.sweepAhead(work);

    const idle = held || (!tasks.hasPushes && progress.readSeq >= this.settler.position);
    if (!(await this.shift.keep(progress.place, idle, this.failure?.message ?? this.sweeper.error)))
      this.work = undefined;
    if (held) await sleep(IDLE_MS);
    else if (idle)
      await this.settler.passes(progress.readSeq, this.sweeper.running ? GATHER_MS : IDLE_MS);
    const early = gatheredAt - performance.now();
    if (!tasks.hasPushes && early > 0) await sleep(early);
    if (this.failure) throw new Error(this.failure.message);
  }

  /** Lets another worker take over at once. */
  async stop(): Promise<void> {
    await this.sweeper.running;
    if (this.work) await this.shift.end().catch(() => undefined);
  }

  private isBackingOff({ queue }: View): boolean {
    return this.failure?.retries === queue.retries && performance.now() < this.failure.retryAt;
  }

  private async attemptTurn(view: View, work: Work): Promise<void> {
    try {
      await this.admit(work);
      this.sweeper.start(work.tasks.sweeps);
      await this.push(work);
      this.failure = undefined;
    } catch (error) {
      const doubled = (this.failure?.backOffMs ?? 0) * 2 || BACK_OFF_MS.first;
      const backOffMs = Math.min(doubled, BACK_OFF_MS.longest);
      const retryAt = performance.now() + backOffMs;
      this.failure = { message: messageOf(error), backOffMs, retryAt, retries: view.queue.retries };
    }
  }

  /** Only settled entries, since the watermark vouches for pulled authors' outboxes too. */
  private async admit({ era, progress, tasks }: Work): Promise<void> {
    const through = this.settler.position;
    if (progress.readSeq >= through || !tasks.hasRoom || !this.settler.isIn(era)) return;
    const take = (entries: LogEntry[], end: number): void => {
      tasks.admit(entries, progress);
      progress.readSeq = end;
    };
    // A lone site prunes only what it has delivered.
    const overtaken = this.site.name === undefined ? undefined : () => this.leapGap(era, progress);
    await consume(this.sql, { name: 'fanout', place: progress.readSeq, take, overtaken }, through);
  }

  private async leapGap(era: number, { readSeq }: Progress): Promise<void> {
    // A worker that has replaced this one may have read the entries in time.
    if ((await this.trust.refresh()).queue.deliveredSeq <= readSeq) await this.leaps.leapGap(era);
    this.work = undefined;
  }

  private async push({ era, tasks }: Work): Promise<void> {
    const pieces = tasks.pieces();
    if (pieces.length === 0) return;
    const { deliveries, ends } = await readAudience(this.sql, pieces);
    let held = false;
    await this.cache.writeThrough(async (view) => {
      held = view.queue.paused || view.era !== era;
      if (!held) await this.inboxes.deliver(view, deliveries);
    });
    if (!held) tasks.finish(pieces, ends);
  }

  /** A pause holds deliveries, but reposts are data, and go with their post all the same. */
  private async sweepAhead(work: Work): Promise<void> {
    const { era, progress, tasks } = work;
    const place = Math.max(work.sweptSeq, progress.readSeq);
    const through = this.settler.position;
    if (place < through && !this.site.hasReplica && this.settler.isIn(era)) {
      const take = (entries: LogEntry[], end: number): void => {
        const deleted = toSweep(entries);
        if (deleted.length > 0) tasks.sweeps.push({ deleted, holds: new Set() });
        work.sweptSeq = end;
      };
      await consume(this.sql, { name: 'sweeps', place, take }, through);
    }
    this.sweeper.start(tasks.sweeps);
  }
}
