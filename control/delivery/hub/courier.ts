import { createHmac } from 'node:crypto';
import { Batcher } from '../../base/concurrency/batcher.js';
import { callBack } from './callback.js';
import type { HubContext } from './context.js';
import { Flights } from './flights.js';
import { loadMessage, type Message } from './payloads.js';
import { recordResults, type Result } from './results.js';
import { exclusively } from './state.js';

/** Later updates wait behind a failing one for this many attempts, and may then overtake it. */
const ORDERED_ATTEMPTS = 5;
const STARTED_AT_ONCE = 2000;
/** Each needs a few queries, which must not crowd out the rest of the service. */
const MESSAGES_AT_ONCE = 100;

type DueRow = [
  id: string,
  host: Buffer,
  topic: Buffer,
  callback: Buffer,
  secret: Buffer | null,
  algorithm: Buffer,
  /** The next job's payload, attempts and due time. */
  job: Buffer | string | null,
];

type Signable = [algorithm: Buffer, secret: Buffer, body: Buffer];

const sign = ([algorithm, secret, body]: Signable): string =>
  `${algorithm.toString()}=${createHmac(algorithm.toString(), secret).update(body).digest('hex')}`;

/** Of `hub_subscriptions s`. */
const LIVE_JOBS = 'FROM hub_jobs j WHERE subscription = s.id AND dead = 0';

const nextJob = (now: number): string =>
  `${LIVE_JOBS} AND (j.due_ms <= ${now} OR attempts < ${ORDERED_ATTEMPTS}) ORDER BY payload LIMIT 1`;

/** Delivers updates, one at a time to each subscription. */
export class Courier {
  readonly flights: Flights<Result>;
  /** A few megabytes at a time: signing a large body for thousands at once would stall the process. */
  private readonly signatures = new Batcher<Signable, string>(
    (batch) => Promise.resolve(batch.map(sign)),
    { name: 'signatures', size: 4_000_000, backlog: Infinity, weigh: ([, , body]) => body.length },
  );

  constructor(private readonly context: HubContext) {
    const { pool, settings } = context;
    this.flights = new Flights(context, settings.hub, (results) =>
      exclusively(pool, (sql) => recordResults(sql, settings.hub, results)),
    );
  }

  async startDue(): Promise<void> {
    const { flights, context } = this;
    const now = Date.now();
    const rows = await this.readDue(now);
    const messages = new Map<string, Promise<Message | undefined>>();
    const resting: string[] = [];
    let more = rows.length === STARTED_AT_ONCE;
    for (const row of rows) {
      const [subscription, host, topic, , , , job] = row;
      const [payload, attempts, dueMs] = job?.toString().split(' ') ?? [];
      if (payload === undefined || Number(dueMs) > now) {
        resting.push(subscription);
        continue;
      }
      const name = `${payload} ${topic.toString()}`;
      if (!messages.has(name) && messages.size >= MESSAGES_AT_ONCE) {
        more = true;
        continue;
      }
      flights.start(subscription, host.toString(), async () => {
        if (!messages.has(name))
          messages.set(name, loadMessage(context, payload, topic.toString()));
        const message = await messages.get(name);
        const outcome = message && (await this.send(row, message));
        return { subscription, payload, attempts: Number(attempts), ...outcome };
      });
    }
    await Promise.allSettled(messages.values());
    if (resting.length > 0) await this.rest(resting, now);
    if (more) context.wake();
  }

  private readDue(now: number): Promise<DueRow[]> {
    const { keys, fullHosts, room } = this.flights;
    return this.context.pool.rows<DueRow>(
      'SELECT id, host, topic, callback, secret, algorithm, ' +
        `(SELECT CONCAT_WS(' ', payload, attempts, j.due_ms) ${nextJob(now)}) AS job ` +
        `FROM hub_subscriptions s FORCE INDEX (by_due) WHERE due_ms <= ${now} AND expires_ms > ${now} ` +
        `AND (SELECT paused FROM ${this.context.site.tables.state} WHERE id = 1) = 0 ` +
        `AND id NOT IN (${keys.join()}) AND host NOT IN (?) ORDER BY due_ms LIMIT ?`,
      [fullHosts, Math.min(room, STARTED_AT_ONCE)],
    );
  }

  /** Until the next back-off ends, unless a job has become ready since these were read. */
  private async rest(ids: string[], now: number): Promise<void> {
    await exclusively(this.context.pool, (sql) =>
      sql.run(
        'UPDATE hub_subscriptions s SET due_ms = LEAST(' +
          `(SELECT COALESCE(MIN(IF(j.due_ms > ${now}, j.due_ms, NULL)), MIN(j.due_ms)) ${LIVE_JOBS}), ` +
          `COALESCE((SELECT j.due_ms ${nextJob(now)}), expires_ms)) WHERE id IN (${ids.join()})`,
      ),
    );
  }

  private async send(row: DueRow, message: Message): Promise<Pick<Result, 'status' | 'error'>> {
    const [, , , callback, secret, algorithm] = row;
    const { body, contentType, link } = message;
    const headers: Record<string, string> = { 'Content-Type': contentType, Link: link };
    if (secret) headers['X-Hub-Signature'] = await this.signatures.add([algorithm, secret, body]);
    const { client } = this.context;
    const { status, error } = await callBack(client, callback.toString(), { body, headers });
    return { status, error };
  }
}
