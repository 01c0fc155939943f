import { groupBy } from 'es-toolkit/array/groupBy';
import type { Settings } from '../../base/settings/schema.js';
import type { Sql } from '../../store/sql/pool.js';
import { removeSubscriptions } from './subscriptions.js';

/** Neither a status nor an error means that there was nothing left to send. */
export interface Result {
  subscription: string;
  payload: string;
  /** Failures before this attempt. */
  attempts: number;
  status?: number;
  error?: string;
}

const GONE = 410;

const retryDelayMs = (hub: Settings['hub'], attempts: number): number =>
  Math.min(hub.retryDelayMs * 2 ** (attempts - 1), hub.maxRetryDelayMs);

async function recordAlike(sql: Sql, hub: Settings['hub'], alike: Result[]) {
  const { payload, attempts: failures, status, error } = alike[0] as Result;
  const ids = alike.map(({ subscription }) => subscription);
  if (status === GONE) return removeSubscriptions(sql, ids);
  const now = Date.now();
  const jobs = `subscription IN (${ids.join()}) AND dead = 0`;
  if (error === undefined) {
    await sql.run(`DELETE FROM hub_jobs WHERE ${jobs} AND payload = ${payload}`);
    if (status === undefined) return;
    // The subscriber is back: the updates that this one overtook need wait no longer.
    await sql.run(`UPDATE hub_jobs SET due_ms = 0 WHERE ${jobs} AND payload < ${payload}`);
  } else {
    const attempts = failures + 1;
    await sql.run(
      `UPDATE hub_jobs SET attempts = ?, due_ms = ?, dead = ?, error = ? WHERE ${jobs} AND payload = ${payload}`,
      [attempts, now + retryDelayMs(hub, attempts), attempts >= hub.attempts, error],
    );
  }
  const counter = error === undefined ? 'delivered' : 'failed';
  await sql.run(
    `UPDATE hub_subscriptions s SET ${counter} = ${counter} + 1, last_ms = ?, last_status = ?, ` +
      'last_error = ?, due_ms = (SELECT ? FROM hub_jobs WHERE subscription = s.id AND dead = 0 LIMIT 1) ' +
      `WHERE id IN (${ids.join()})`,
    [now, status, error, now],
  );
}

/** Like results share their statements, so a thousand successes cost three. */
export async function recordResults(sql: Sql, hub: Settings['hub'], results: Result[]) {
  const groups = groupBy(results, (one) =>
    [one.payload, one.attempts, one.status, one.error].join(),
  );
  for (const alike of Object.values(groups)) await recordAlike(sql, hub, alike);
}
