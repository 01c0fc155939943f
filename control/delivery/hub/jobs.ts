import { slices } from '../../base/concurrency/batcher.js';
import type { Sql } from '../../store/sql/pool.js';

export interface Content {
  body: Buffer;
  contentType: string;
}

/** One payload, and the subscriptions that are to get it. */
export type Update = { subscriptions: string[] } & ({ postIds: string[] } | Content);

const ROWS_PER_STATEMENT = 2000;

/** Call it within `exclusively`: payload numbers are the order of delivery. */
export async function enqueue(sql: Sql, updates: readonly Update[]): Promise<void> {
  if (updates.length === 0) return;
  const now = Date.now();
  const { insertId: last } = await sql.run(
    'UPDATE hub_state SET last_payload = LAST_INSERT_ID(last_payload + ?) WHERE id = 1',
    [updates.length],
  );
  const first = last - updates.length + 1;
  const payloads = updates.map((update, index) =>
    'postIds' in update
      ? [first + index, now, update.postIds.join(), null, null]
      : [first + index, now, null, update.contentType, update.body],
  );
  for (const rows of slices(payloads, ROWS_PER_STATEMENT)) {
    await sql.run(
      'INSERT INTO hub_payloads (id, created_ms, post_ids, content_type, body) VALUES ?',
      [rows],
    );
  }
  const jobs = updates.flatMap(({ subscriptions }, index) =>
    subscriptions.map((id) => `(${id},${first + index})`),
  );
  for (const rows of slices(jobs, ROWS_PER_STATEMENT)) {
    await sql.run(`INSERT INTO hub_jobs (subscription, payload) VALUES ${rows.join()}`);
  }
  const subscribers = [...new Set(updates.flatMap(({ subscriptions }) => subscriptions))];
  for (const ids of slices(subscribers, ROWS_PER_STATEMENT)) {
    await sql.run(
      `UPDATE hub_subscriptions SET due_ms = LEAST(COALESCE(due_ms, ${now}), ${now}) ` +
        `WHERE id IN (${ids.join()})`,
    );
  }
}

/** Gives dead jobs a new set of attempts, and ends every back-off. */
export async function retryJobs(sql: Sql): Promise<void> {
  await sql.run('UPDATE hub_jobs SET dead = 0, attempts = 0, due_ms = 0 WHERE dead = 1');
  await sql.run('UPDATE hub_jobs SET due_ms = 0 WHERE due_ms > 0');
  await sql.run(
    'UPDATE hub_subscriptions SET due_ms = ? WHERE id IN (SELECT subscription FROM hub_jobs)',
    [Date.now()],
  );
}

/** Of `hub_subscriptions s`. While a renewal asked for in time is open, updates are kept for it. */
export const takesUpdates = (now: number): string =>
  `(s.expires_ms > ${now} OR EXISTS (SELECT 1 FROM hub_requests r ` +
  'WHERE r.finished = 0 AND r.pair_key = s.pair_key AND r.created_ms < s.expires_ms))';
