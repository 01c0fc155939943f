import type { Sql } from '../../store/sql/pool.js';
import type { HubRequest } from './requests.js';
import { topicKey, withoutPassword } from './urls.js';

type Row = (Buffer | string | number | null)[];
type Cell = Row[number] | undefined;

export interface Listing {
  /** Lists what has a lower id. */
  before?: bigint;
  count: number;
}

const MOST_JOBS_SHOWN = 100;

const text = (cell: Cell): string | null => cell?.toString() ?? null;
const date = (cell: Cell): string => new Date(Number(cell)).toISOString();
const time = (cell: Cell): string | null => (Number(cell) > 0 ? date(cell) : null);
const paging = ({ before, count }: Listing): string =>
  `${before === undefined ? '' : `AND id < ${before}`} ORDER BY id DESC LIMIT ${count}`;

export async function hubCounts(sql: Sql) {
  const [row = []] = await sql.rows<Row>(
    'SELECT COUNT(*) - SUM(dead), SUM(dead), ' +
      '(SELECT h.seq - s.seq FROM log_head h, hub_state s WHERE h.id = 1 AND s.id = 1), ' +
      '(SELECT COUNT(*) FROM hub_requests WHERE finished = 0), ' +
      '(SELECT COUNT(*) FROM hub_subscriptions WHERE expires_ms > ?) AS live FROM hub_jobs',
    [Date.now()],
  );
  const [pending = 0, dead = 0, behind = 0, unverified = 0, subscriptions = 0] = row.map(Number);
  return { pending, dead, behind, unverified, subscriptions };
}

async function readSubscriptions(sql: Sql, rest: string, values: unknown[] = []) {
  const jobs = 'SELECT COUNT(*) FROM hub_jobs WHERE subscription = s.id AND dead =';
  const rows = await sql.rows<Row>(
    'SELECT id, topic, callback, IF(secret IS NULL, NULL, algorithm), expires_ms, delivered, failed, ' +
      `(${jobs} 0), (${jobs} 1), last_ms, last_status, last_error ` +
      `FROM hub_subscriptions s WHERE expires_ms > ${Date.now()} ${rest}`,
    values,
  );
  return rows.map(([id, topic, callback, signature, expires, ...results]) => {
    const [delivered, failed, pending, dead, at, status, error] = results;
    return {
      id: String(id),
      topic: withoutPassword(String(topic)),
      callback: withoutPassword(String(callback)),
      signature: text(signature),
      expiresAt: date(expires),
      delivered: Number(delivered),
      failed: Number(failed),
      pending: Number(pending),
      dead: Number(dead),
      last:
        at === null ? null : { at: time(at), status: status as number | null, error: text(error) },
    };
  });
}

export function listSubscriptions(sql: Sql, listing: Listing, topic?: string, host?: string) {
  const key = topic === undefined ? undefined : topicKey(topic);
  const filters = 'AND (? IS NULL OR topic_key = ?) AND (? IS NULL OR host = ?)';
  return readSubscriptions(sql, `${filters} ${paging(listing)}`, [key, key, host, host]);
}

export async function describeSubscription(sql: Sql, id: bigint) {
  const [subscription] = await readSubscriptions(sql, `AND id = ${id}`);
  if (!subscription) return undefined;
  const jobs = await sql.rows<Row>(
    'SELECT dead, attempts, created_ms, due_ms, error FROM hub_jobs JOIN hub_payloads ON id = payload ' +
      `WHERE subscription = ${id} ORDER BY payload LIMIT ${MOST_JOBS_SHOWN}`,
  );
  const [poll] = await sql.rows<Row>(
    'SELECT fetched_ms, t.due_ms, interval_ms, error FROM hub_topics t ' +
      `JOIN hub_subscriptions USING (topic_key) WHERE id = ${id}`,
  );
  return {
    ...subscription,
    jobs: jobs.map(([dead, attempts, created, due, error]) => ({
      state: dead ? ('dead' as const) : ('pending' as const),
      attempts: Number(attempts),
      createdAt: time(created),
      retryAt: dead ? null : time(due),
      error: text(error),
    })),
    poll: poll && {
      lastAt: time(poll[0]),
      nextAt: time(poll[1]),
      intervalSeconds: Number(poll[2]) / 1000,
      error: text(poll[3]),
    },
  };
}

export async function listRequests(sql: Sql, listing: Listing) {
  const rows = await sql.rows<Row>(
    `SELECT id, body, created_ms, finished, error FROM hub_requests WHERE TRUE ${paging(listing)}`,
  );
  return rows.map(([id, body, created, finished, error]) => {
    const { mode, topic, callback, reason } = JSON.parse(String(body)) as HubRequest;
    return {
      id: String(id),
      mode,
      topic: withoutPassword(topic),
      callback: withoutPassword(callback),
      reason,
      createdAt: date(created),
      state: error ? 'failed' : finished ? 'done' : 'pending',
      error: text(error),
    } as const;
  });
}

/** The newest deliveries that were given up. */
export async function listDeadJobs(sql: Sql) {
  const rows = await sql.rows<[string, Buffer, Buffer, number, string, Buffer | null]>(
    'SELECT s.id, s.topic, s.callback, j.attempts, p.created_ms, j.error FROM ' +
      `(SELECT * FROM hub_jobs WHERE dead = 1 ORDER BY payload DESC LIMIT ${MOST_JOBS_SHOWN}) j ` +
      'JOIN hub_subscriptions s ON s.id = j.subscription JOIN hub_payloads p ON p.id = j.payload ' +
      'ORDER BY p.id DESC, s.id',
  );
  return rows.map(([subscription, topic, callback, attempts, createdMs, error]) => ({
    subscription: String(subscription),
    topic: withoutPassword(String(topic)),
    callback: withoutPassword(String(callback)),
    attempts,
    createdAt: new Date(Number(createdMs)).toISOString(),
    error: text(error),
  }));
}
