import type { Sql } from '../../store/sql/pool.js';
import { withoutPassword } from './urls.js';

const MOST_SHOWN = 100;

/** The newest deliveries that were given up. */
export async function listDeadJobs(sql: Sql) {
  const rows = await sql.rows<[string, Buffer, Buffer, number, string, Buffer | null]>(
    'SELECT s.id, s.topic, s.callback, j.attempts, p.created_ms, j.error FROM ' +
      `(SELECT * FROM hub_jobs WHERE dead = 1 ORDER BY payload DESC LIMIT ${MOST_SHOWN}) j ` +
      'JOIN hub_subscriptions s ON s.id = j.subscription JOIN hub_payloads p ON p.id = j.payload ' +
      'ORDER BY p.id DESC, s.id',
  );
  return rows.map(([subscription, topic, callback, attempts, createdMs, error]) => ({
    subscription: String(subscription),
    topic: withoutPassword(String(topic)),
    callback: withoutPassword(String(callback)),
    attempts,
    createdAt: new Date(Number(createdMs)).toISOString(),
    error: error?.toString() ?? null,
  }));
}
