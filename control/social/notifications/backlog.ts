// What the notifier has yet to do, as any process can read it.
import { ENTRIES } from '../../store/log/log.js';
import type { Sql } from '../../store/sql/pool.js';

const MOST_COUNTED = 10_000;

/** The entries and reviews that await the notifier, each counted up to a bound. */
export async function readNotifierBacklog(sql: Sql) {
  const waiting = `FROM change_log WHERE seq > (SELECT seq FROM notifier_state WHERE id = 1) AND ${ENTRIES.notable}`;
  const [[entries, oldestMs, reviews, head, place] = []] = await sql.rows(
    `SELECT COUNT(*), MIN(created_ms), (SELECT COUNT(*) FROM (SELECT 1 FROM notice_reviews LIMIT ${MOST_COUNTED}) r), ` +
      '(SELECT seq FROM log_head WHERE id = 1), (SELECT seq FROM notifier_state WHERE id = 1) ' +
      `FROM (SELECT created_ms ${waiting} ORDER BY seq LIMIT ${MOST_COUNTED}) waiting`,
  );
  return {
    pending: Number(entries) + Number(reviews),
    reviews: Number(reviews),
    oldestMs: Number(oldestMs) || undefined,
    place: Number(place),
    isAtHead: Number(place) >= Number(head),
  };
}

/** Whether a turn has committed that the cache, settled through `seq`, does not show yet. */
export async function hasUnsettledTurn(sql: Sql, seq: number): Promise<boolean> {
  const turns = `SELECT 1 FROM change_log WHERE seq > ${seq} AND body LIKE '%"renoticed"%' LIMIT 1`;
  return (await sql.rows(turns)).length > 0;
}
