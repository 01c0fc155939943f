import { setTimeout as sleep } from 'node:timers/promises';
import { sleepUntil } from '../../base/concurrency/time.js';
import { hasUnsettledTurn, readNotifierBacklog } from '../../social/notifications/backlog.js';
import { mustBeAwaited, type Asker } from '../../social/writes/asker.js';
import type { Trust } from '../../store/cache/trust.js';
import type { Settler } from '../../store/log/settler.js';
import type { SqlPool } from '../../store/sql/pool.js';
import { Pulse } from './pulse.js';
import { rosterIn } from './roster.js';

export interface QueueReport {
  pending: number;
  /** The part of `pending` that is the notifier's. */
  notifications: number;
  lagSeconds: number;
  paused: boolean;
  watermark: string;
  /** The first of `workers`. */
  worker: string | null;
  workers: string[];
  error: string | null;
}

/** nginx asks for the watermark five times a lease. */
const POLLS_PER_LEASE = 5;
const POLL_SLACK_MS = 50;

/** The operator's side of fan-out. */
export class Queue {
  readonly pulse = new Pulse();

  constructor(
    private readonly sql: SqlPool,
    private readonly table: string,
    private readonly trust: Trust,
    private readonly settler: Pick<Settler, 'position'>,
  ) {
    trust.onView((view) => this.pulse.take(view));
  }

  async report(): Promise<QueueReport> {
    const view = await this.trust.refresh();
    const { queue, state } = view;
    const members = this.pulse.hasStopped ? [] : rosterIn(view).members;
    // Second, since fan-out's sweeps give the notifier work.
    const notifier = await readNotifierBacklog(this.sql);
    const notifications =
      notifier.pending || Number(await hasUnsettledTurn(this.sql, this.settler.position));
    if (queue.pending + notifications === 0) {
      // "Nothing pending" should hold at nginx too, so give it the time to learn the watermark.
      const known = queue.watermarkSince + state.leaseMs / POLLS_PER_LEASE + POLL_SLACK_MS;
      await sleepUntil(known);
    }
    const [[oldestMs] = []] = await this.sql.rows<[string]>(
      'SELECT created_ms FROM change_log WHERE seq > ? AND has_events = 1 ORDER BY seq LIMIT 1',
      [queue.deliveredSeq],
    );
    const now = Date.now();
    const fanoutMs = queue.pending > 0 && oldestMs ? Number(oldestMs) : now;
    const lagMs = now - Math.min(fanoutMs, notifier.oldestMs ?? now);
    return {
      pending: queue.pending + notifications,
      notifications,
      lagSeconds: Math.max(0, lagMs) / 1000,
      paused: queue.paused,
      watermark: String(queue.watermark),
      worker: members[0]?.name ?? null,
      workers: members.map(({ name }) => name),
      error: members.find(({ error }) => error !== null)?.error ?? null,
    };
  }

  async setPaused(paused: boolean, asker: Asker): Promise<void> {
    // No transaction: on Galera it would wait behind every writer, just when they are too many.
    await this.sql.session(async (sql) => {
      await mustBeAwaited(asker);
      await sql.run(`UPDATE ${this.table} SET paused = ? WHERE id = 1`, [paused]);
    });
  }

  /** Cuts the workers' back-off short. */
  async retry(): Promise<void> {
    await this.sql.run(`UPDATE ${this.table} SET retries = retries + 1 WHERE id = 1`);
  }

  /** Resolves once the log is delivered through `seq`, or with false if the queue is paused first. */
  async whenDelivered(seq: number, signal: AbortSignal): Promise<boolean> {
    for (;;) {
      const { queue } = await this.trust.refresh();
      if (queue.pending === 0 || queue.deliveredSeq >= seq) return true;
      if (queue.paused) return false;
      await sleep(20, undefined, { signal });
    }
  }
}
