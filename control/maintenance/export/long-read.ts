import type { Settings } from '../../base/settings/schema.js';
import { SqlPool, type Sql } from '../../store/sql/pool.js';

/** Takes a piece of the output, and resolves when the reader is ready for more. */
export type Emit = (text: string) => Promise<void>;

export const jsonLines = <T>(
  values: T[],
  replacer?: (key: string, value: unknown) => unknown,
): string => values.map((value) => `${JSON.stringify(value, replacer)}\n`).join('');

const STATEMENT_MS = 60_000;
/** Well within the silence after which the server drops a connection. */
const HEARTBEAT_MS = 2000;

/** Lends a connection of its own, which stays open however long `work` waits for its reader. */
export async function withLongSession<T>(
  settings: Settings['mysql'],
  work: (sql: Sql) => Promise<T>,
): Promise<T> {
  const isolation = 'REPEATABLE READ';
  const pool = new SqlPool(settings, { connections: 1, isolation, timeoutMs: STATEMENT_MS });
  try {
    return await pool.session(async (sql) => {
      // If the connection is lost, the next real statement says so.
      const heartbeat = setInterval(() => void sql.run('DO 0').catch(() => 0), HEARTBEAT_MS);
      return work(sql).finally(() => clearInterval(heartbeat));
    });
  } finally {
    await pool.close();
  }
}

/**
 * From here on the session sees this moment. It locks no row, and ends with the session. The first
 * read fixes it, and also holds off a restore's swap, whose tables were half filled at that moment.
 */
export async function fixMoment(sql: Sql): Promise<void> {
  await sql.run('START TRANSACTION READ ONLY');
  await sql.rows('SELECT seq FROM log_head WHERE id = 1');
}
