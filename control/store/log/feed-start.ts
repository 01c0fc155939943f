// The change feed starts after one entry: the newest with changes that the log has lost. A reader
// who had all of that entry has missed nothing, however long ago that was.
import type { Sql } from '../sql/pool.js';
import { ENTRIES, type LogEntry } from './log.js';

/** The time tells an entry from one that took its number in another history. */
export type Stamp = Pick<LogEntry, 'seq' | 'createdMs'>;

const stampOf = ([seq, createdMs]: string[]): Stamp => ({
  seq: Number(seq),
  createdMs: Number(createdMs),
});

export async function readFeedStart(sql: Sql): Promise<Stamp> {
  const [row = []] = await sql.rows<string[]>(
    'SELECT seq, created_ms FROM change_feed_start WHERE id = 1',
  );
  return stampOf(row);
}

/** The newest entry with changes, up to that number. */
export async function readLastWithChanges(sql: Sql, through: number): Promise<Stamp | undefined> {
  const [row] = await sql.rows<string[]>(
    'SELECT seq, created_ms FROM change_log FORCE INDEX (with_changes) ' +
      `WHERE ${ENTRIES.changes} AND seq <= ? ORDER BY seq DESC LIMIT 1`,
    [through],
  );
  return row && stampOf(row);
}

/** Goes before the entries up to it are removed. */
export async function moveFeedStart(sql: Sql, { seq, createdMs }: Stamp): Promise<void> {
  await sql.run('UPDATE change_feed_start SET seq = ?, created_ms = ? WHERE id = 1 AND seq < ?', [
    seq,
    createdMs,
    seq,
  ]);
}
