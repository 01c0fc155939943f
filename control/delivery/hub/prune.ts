import { DAY_MS } from '../../base/concurrency/time.js';
import type { Sql } from '../../store/sql/pool.js';
import { removeSubscriptions } from './subscriptions.js';

const AT_ONCE = 5000;
const REQUESTS_KEPT_MS = 3_600_000;
const UPDATES_KEPT_MS = 7 * DAY_MS;

/** Removes a bounded number of rows that nothing needs. Call it within `exclusively`. */
export async function pruneHub(sql: Sql): Promise<void> {
  const now = Date.now();
  // One whose renewal was asked for in time is kept, with its jobs, until the answer is in.
  const expired = await sql.rows<[string]>(
    `SELECT id FROM hub_subscriptions WHERE expires_ms <= ${now} AND pair_key NOT IN ` +
      '(SELECT pair_key FROM hub_requests WHERE finished = 0) LIMIT 500',
  );
  await removeSubscriptions(sql, expired.flat());

  const [[old] = []] = await sql.rows<[string | null]>(
    `SELECT MAX(id) FROM (SELECT id, created_ms FROM hub_payloads ORDER BY id LIMIT ${AT_ONCE}) oldest ` +
      `WHERE created_ms < ${now - UPDATES_KEPT_MS}`,
  );
  if (old) await sql.run(`DELETE FROM hub_jobs WHERE payload <= ${old} LIMIT ${AT_ONCE}`);

  for (const rows of [
    'hub_payloads WHERE NOT EXISTS (SELECT 1 FROM hub_jobs WHERE payload = hub_payloads.id)',
    `hub_requests WHERE finished = 1 AND created_ms < ${now - REQUESTS_KEPT_MS}`,
    'hub_topics WHERE NOT EXISTS (SELECT 1 FROM hub_subscriptions s WHERE s.topic_key = hub_topics.topic_key) ' +
      'AND topic_key NOT IN (SELECT topic_key FROM hub_requests WHERE finished = 0)',
  ]) {
    await sql.run(`DELETE FROM ${rows} LIMIT ${AT_ONCE}`);
  }
  await sql.run(
    'UPDATE hub_state SET seq = NULL WHERE id = 1 ' +
      'AND NOT EXISTS (SELECT 1 FROM hub_subscriptions WHERE author IS NOT NULL)',
  );
}
