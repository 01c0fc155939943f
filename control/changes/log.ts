import type { Sql } from '../sql/pool.js';

export type ListChange = [kind: string, owner: string, version: number, ...blocks: number[]];

/** What one transaction did. Stored as JSON, with ids as strings. */
export interface Change {
  lists: ListChange[];
}

export interface LogEntry {
  seq: number;
  change: Change;
}

const READ_BYTES = 4_000_000;
const READ_ENTRIES = 500;
const PRUNED_AT_ONCE = 5000;
const KEPT_MS = 3_600_000;

export async function readLogHead(sql: Sql): Promise<number> {
  const [row] = await sql.rows<[string]>('SELECT seq FROM log_head WHERE id = 1');
  return Number(row?.[0]);
}

/** The lock on the head lasts until the commit, so log numbers are dense and in commit order. */
export async function appendToLog(sql: Sql, change: Change): Promise<LogEntry> {
  const drawn = await sql.run('UPDATE log_head SET seq = LAST_INSERT_ID(seq + 1) WHERE id = 1');
  const seq = drawn.insertId;
  await sql.run('INSERT INTO change_log (seq, created_ms, body) VALUES (?, ?, ?)', [
    seq,
    Date.now(),
    JSON.stringify(change),
  ]);
  return { seq, change };
}

/** The next entries after `seq`: at least one if there is any, and a bounded amount. */
export async function readLog(sql: Sql, seq: number): Promise<LogEntry[]> {
  const sizes = await sql.rows<[string, unknown]>(
    'SELECT seq, LENGTH(body) FROM change_log WHERE seq > ? ORDER BY seq LIMIT ?',
    [seq, READ_ENTRIES],
  );
  let bytes = 0;
  const last = sizes.find(([, size]) => (bytes += Number(size)) > READ_BYTES) ?? sizes.at(-1);
  if (!last) return [];
  const rows = await sql.rows<[string, Buffer]>(
    'SELECT seq, body FROM change_log WHERE seq > ? AND seq <= ? ORDER BY seq',
    [seq, Number(last[0])],
  );
  return rows.map(([number, body]) => ({
    seq: Number(number),
    change: JSON.parse(body.toString()) as Change,
  }));
}

/** Removes a bounded number of entries that are old, and that nothing has left to read. */
export async function pruneLog(sql: Sql): Promise<void> {
  const [row] = await sql.rows<[string | null]>(
    'SELECT MAX(seq) FROM (SELECT seq, created_ms FROM change_log ORDER BY seq LIMIT ?) oldest ' +
      'WHERE created_ms < ? AND seq <= (SELECT settled_seq FROM site_state WHERE id = 1)',
    [PRUNED_AT_ONCE, Date.now() - KEPT_MS],
  );
  if (row?.[0]) await sql.run('DELETE FROM change_log WHERE seq <= ?', [Number(row[0])]);
}
