import { setTimeout as sleep } from 'node:timers/promises';
import type { Cache } from '../../store/cache/cache.js';
import type { Leaps } from '../../store/cache/leaps.js';
import type { Trust } from '../../store/cache/trust.js';
import type { View } from '../../store/cache/view.js';
import { consume } from '../../store/log/consumers.js';
import type { LogEntry } from '../../store/log/log.js';
import type { Settler } from '../../store/log/settler.js';
import { Alarm } from '../../base/concurrency/alarm.js';
import type { Precedence } from '../../base/concurrency/precedence.js';
import type { Database } from '../../store/sql/database.js';
import type { Sql } from '../../store/sql/pool.js';
import type { Site } from '../../store/sql/site.js';
import { readAudience } from './followers.js';
import type { Inboxes } from './inboxes.js';
import { Lane } from './lane.js';
import { Progress } from './progress.js';
import type { Seat } from './roster.js';
import { Shift } from './shift.js';
import type { Sweeper } from './sweeps.js';
import { Tasks, toSweep, type LaneName } from './tasks.js';

const IDLE_MS = 100;
/** Small turns start no closer than this, so that under load each takes in many posts. */
const GATHER_MS = 15;

/** What one seat in the roster has under way. */
interface Work {
  era: number;
  seat: Seat;
  progress: Progress;
  tasks: Tasks;
  /** How far the log was read for sweeps alone, while the queue was paused. */
  sweptSeq: number;
}

/**
 * Consumes the change log: pushes each author's events to the inboxes of this worker's share of the
 * followers. Its three steps are repeated side by side, so that none waits for another's turn.
 */
export class FanoutWorker {
  private readonly shift: Shift;
  private readonly sql: Sql;
  private readonly site: Site;
  private readonly lanes = { new: new Lane(), long: new Lane() };
  private readonly saving = new Alarm();
  private work: Work | undefined;

  constructor(
    database: Database,
    private readonly trust: Trust,
    private readonly leaps: Leaps,
    private readonly cache: Cache,
    private readonly settler: Settler,
    private readonly inboxes: Inboxes,
    private readonly sweeper: Sweeper,
    private readonly precedence: Precedence,
  ) {
    this.sql = database.fanout;
    this.site = database.site;
    this.shift = new Shift(this.sql, this.site.tables.state);
  }

  /** Keeps to the roster, and saves the place. Unless it `shares`, it steps in only where nobody works. */
  async keepShift(shares: boolean): Promise<void> {
    const { shift, trust, lanes } = this;
    let view = await trust.current();
    if (await shift.attend(view, shares)) view = await trust.refresh();
    const seat = shift.seatIn(view);
    if (seat?.epoch !== this.work?.seat.epoch) {
      this.work = seat && this.begin(view, seat);
      for (const lane of Object.values(lanes)) lane.reset();
    }
    const { work } = this;
    if (!work) return sleep(IDLE_MS);

    const { progress, tasks } = work;
    const isBusy =
      tasks.has('new') || tasks.has('long') || progress.readSeq < this.settler.position;
    const dueMs = shift.dueIn(view, work.seat, progress.place, !isBusy);
    if (dueMs > 0) return this.saving.sleep(Math.min(dueMs, IDLE_MS));
    const error = lanes.new.error ?? lanes.long.error ?? this.sweeper.error;
    if (await shift.save(work.seat, progress, error)) return;
    this.work = undefined;
    await trust.refresh();
  }

  /** Reads the log, and gives each new post its first followers; or waits for work. */
  async takeNew(): Promise<void> {
    const gatheredAt = performance.now() + GATHER_MS;
    const lane = this.lanes.new;
    const view = await this.trust.current();
    const { work } = this;
    if (work?.era !== view.era || lane.isHeld(view)) {
      if (work && view.queue.paused) await this.sweepAhead(work);
      return lane.rest(IDLE_MS);
    }
    const { progress, tasks } = work;
    const turn = async (): Promise<void> => {
      await this.admit(work);
      this.sweeper.start(tasks.sweeps);
      await this.push(work, 'new');
    };
    await lane.attempt(view, () => this.precedence.goAhead(turn));
    this.saving.ringWithin(0);
    if (tasks.has('long')) this.lanes.long.wake();
    if (tasks.has('new')) return;
    await this.settler.passes(progress.readSeq, this.sweeper.running ? GATHER_MS : IDLE_MS);
    const early = gatheredAt - performance.now();
    if (early > 0) await sleep(early);
  }

  /** One turn of the batches and the large authors, or a wait for one. */
  async takeLong(): Promise<void> {
    const lane = this.lanes.long;
    const view = await this.trust.current();
    const { work } = this;
    if (work?.era !== view.era || lane.isHeld(view)) return lane.rest(IDLE_MS);
    await lane.attempt(view, () => this.push(work, 'long'));
    this.saving.ringWithin(0);
    if (!work.tasks.has('long')) await lane.rest(IDLE_MS);
  }

  /** Call it once the steps have ended. */
  async stop(): Promise<void> {
    await this.sweeper.running;
    if (!this.work) return;
    await this.shift
      .save(this.work.seat, this.work.progress)
      .then(() => this.shift.leave(this.trust.refresh))
      .catch(() => undefined);
  }

  private begin(view: View, seat: Seat): Work {
    const progress = new Progress(this.shift.begin(view, seat));
    const tasks = new Tasks(seat.index === 0 && !this.site.hasReplica);
    return { era: view.era, seat, progress, tasks, sweptSeq: 0 };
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
    // Workers that have replaced this one may have read the entries in time.
    if ((await this.trust.refresh()).queue.deliveredSeq <= readSeq) await this.leaps.leapGap(era);
    this.work = undefined;
  }

  private async push({ era, seat, tasks }: Work, lane: LaneName): Promise<void> {
    const pieces = tasks.pieces(lane);
    if (pieces.length === 0) return;
    const pause = lane === 'long' ? this.precedence.giveWay : undefined;
    const { deliveries, ends } = await readAudience(this.sql, pieces, seat, pause);
    let held = false;
    await this.cache.writeThrough(async (view) => {
      held = view.queue.paused || view.era !== era;
      if (!held) await this.inboxes.deliver(view, deliveries, pause);
    });
    if (!held) tasks.finish(lane, pieces, ends);
  }

  /** A pause holds deliveries, but reposts are data, and go with their post all the same. */
  private async sweepAhead(work: Work): Promise<void> {
    const { era, progress, tasks } = work;
    const place = Math.max(work.sweptSeq, progress.readSeq);
    const through = this.settler.position;
    if (place < through && tasks.sweeping && this.settler.isIn(era)) {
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
