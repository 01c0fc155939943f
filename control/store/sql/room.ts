// Whether a server has room for writes. SQL cannot ask for a disk's free space, so this goes by
// what a full disk does: a table that must grow refuses the write, and a binary log holds up commits.
import { joinable } from '../../base/concurrency/coalescer.js';
import { within } from '../../base/concurrency/time.js';
import { messageOf } from '../../base/errors.js';
import { errnoOf, isOutOfSpace } from './failures.js';
import { WRITE, type Sql } from './connection/session.js';

const RETRY_PAUSE_MS = 1000;
const RETRY_WAIT_MS = 1000;
/** How long a refusal counts if its statement cannot be tried and undone. */
const REMEMBERED_MS = 30_000;
const STUCK_SECONDS = 5;

interface Sessions {
  session<T>(work: (sql: Sql) => Promise<T>): Promise<T>;
}

/** A pool's last write that found no room. It counts until it would fit, whatever others do. */
export class Room {
  private refusal: { message: string; statement: string; at: number } | undefined;

  constructor(private readonly pool: Sessions) {}

  note(error: unknown): void {
    const cause = (error as Error | undefined)?.cause as { sql?: string } | undefined;
    // A read can fill a temporary table, which stops no write.
    if (!cause?.sql || !isOutOfSpace(cause) || /^[\s(]*(SELECT|WITH)\b/.test(cause.sql)) return;
    this.refusal = { message: messageOf(cause), statement: cause.sql, at: performance.now() };
  }

  /** The server's words, while there is still no room. */
  async lack(): Promise<string | undefined> {
    if (!this.refusal) return undefined;
    await within(RETRY_WAIT_MS, this.retry(this.refusal));
    return (this.refusal as Room['refusal'])?.message;
  }

  /** A process that is not ready gets no writes, so it must find out by itself that they fit again. */
  private readonly retry = joinable(async (refusal: NonNullable<Room['refusal']>) => {
    const canBeUndone = WRITE.test(refusal.statement);
    if (performance.now() - refusal.at < (canBeUndone ? RETRY_PAUSE_MS : REMEMBERED_MS)) return;
    try {
      if (canBeUndone) await this.pool.session((sql) => tryAndUndo(sql, refusal.statement));
    } catch (error) {
      // Only the server's own answer, such as that the key is taken by now, ends the refusal.
      if (errnoOf(error) === 0) return;
    }
    if (this.refusal === refusal) this.refusal = undefined;
  });
}

async function tryAndUndo(sql: Sql, statement: string): Promise<void> {
  await sql.run('START TRANSACTION');
  try {
    await sql.run(statement);
  } finally {
    await sql.run('ROLLBACK');
  }
}

/** An account sees its own threads, of every process, and they outlast a client that gave up. */
export async function findStuckCommit(sql: Sql, database: string): Promise<string | undefined> {
  const threads = await sql.rows<unknown[]>('SHOW PROCESSLIST');
  for (const [, , , schema, command, seconds, state, statement] of threads) {
    const isCommitting = statement === 'COMMIT' || /commit|free space/i.test(String(state));
    // A replica's applier counts its lag as its time.
    const isOurs = schema === database && command === 'Query';
    if (isOurs && isCommitting && Number(seconds) >= STUCK_SECONDS) {
      return `a commit has waited for ${String(seconds)} s (${String(state)})`;
    }
  }
  return undefined;
}
