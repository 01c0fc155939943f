import type { Settings } from '../../base/settings/schema.js';
import type { Sql } from '../../store/sql/pool.js';
import { topicKey } from './urls.js';

/** However often a topic is pinged, its server gets this much rest between fetches. */
export const FETCH_GAP_MS = 500;

export const shortestPollMs = (hub: Settings['hub']): number =>
  Math.round(Math.min(hub.minPollSeconds, hub.maxPollSeconds) * 1000);

/** Halves after a change; grows by half after none. */
export function nextPollMs(hub: Settings['hub'], intervalMs: number, changed: boolean): number {
  const wanted = Math.min(intervalMs * (changed ? 0.5 : 1.5), hub.maxPollSeconds * 1000);
  return Math.max(Math.round(wanted), shortestPollMs(hub));
}

export async function startPolling(sql: Sql, url: string, hub: Settings['hub']): Promise<void> {
  const intervalMs = shortestPollMs(hub);
  const dueMs = Date.now() + intervalMs;
  await sql.run(
    'INSERT INTO hub_topics (topic_key, url, due_ms, interval_ms, fetched_ms) VALUES (?) ' +
      'ON DUPLICATE KEY UPDATE due_ms = COALESCE(due_ms, ?)',
    [[topicKey(url), url, dueMs, intervalMs, 0], dueMs],
  );
}

/** A topic that nobody subscribes to has no row, so a ping for it causes no request. */
export async function notePings(sql: Sql, urls: readonly string[]): Promise<void> {
  await sql.run(
    'UPDATE hub_topics SET pings = pings + 1, due_ms = GREATEST(?, fetched_ms + ?) ' +
      'WHERE topic_key IN (?)',
    [Date.now(), FETCH_GAP_MS, urls.map(topicKey)],
  );
}
