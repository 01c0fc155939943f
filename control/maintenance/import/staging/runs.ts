// What staging leaves in the database. A run has a random name, which starts the names of all its
// tables, and is that of its gates: a column with no default in a live table, which refuses every
// INSERT. A run is alive while it has its table of progress. Its swap renames that table too, so
// once it is gone the run can never swap, and anyone may open its gates.
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Settings } from '../../../base/settings/schema.js';
import { readLogMarks } from '../../../store/log/log.js';
import {
  errnoOf,
  isConflict,
  NO_SUCH_TABLE,
  RESTORE_PREFIX,
  waitedForLock,
} from '../../../store/sql/failures.js';
import { SqlPool, type Sql } from '../../../store/sql/pool.js';

const NAMED = new RegExp(`^(${RESTORE_PREFIX}[0-9a-f]{8})(?:_(\\w+))?$`);
/** No such table or column, as each statement says it. */
const GONE = new Set([NO_SUCH_TABLE, 1017, 1051, 1091]);
const ABANDONED_AFTER_MS = 60_000;
/** Readers queue behind a statement that waits for a table, so it gives way to them as long. */
const LOCK_SECONDS = 1;
const LOCK_ATTEMPTS = 150;

export const PROGRESS = 'progress';
/** The content of a run that loads a stack's first follows. It is never resumed, and watches the log itself. */
export const FIRST_FOLLOWS = 'follows';

export const drawRun = (): string => RESTORE_PREFIX + randomBytes(4).toString('hex');

export const isGone = (error: unknown): boolean => GONE.has(errnoOf(error));

/** For what another process may have removed first. */
const unlessGone = <T>(work: Promise<T>): Promise<T | undefined> =>
  work.catch((error: unknown) => {
    if (isGone(error)) return undefined;
    throw error;
  });

/** Runs DDL, once the transactions that use its tables let it. `before` precedes each attempt, on the same server. */
export async function alter(
  pool: SqlPool,
  statement: string,
  before?: (sql: Sql) => Promise<void>,
) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await pool.session(async (sql) => {
        await sql.run(`SET lock_wait_timeout = ${LOCK_SECONDS}`);
        await before?.(sql);
        return sql.run(statement);
      });
    } catch (error) {
      if (attempt === LOCK_ATTEMPTS || !(waitedForLock(error) || isConflict(error))) throw error;
      await sleep(LOCK_SECONDS * 1000);
    }
  }
}

/** `query` gives a name that may be a run's, and a table. */
async function listNamed(sql: Sql, query: string) {
  const rows = await sql.rows<(string | Buffer)[]>(query, [`${RESTORE_PREFIX}%`]);
  return rows.flatMap(([name = '', table = name]) => {
    const [, run, part] = NAMED.exec(name.toString()) ?? [];
    return run ? { run, part, table: table.toString() } : [];
  });
}

const listTables = (sql: Sql) => listNamed(sql, 'SHOW TABLES LIKE ?');

/** Also those that a copy has taken over from its table. */
export const listAllGates = (sql: Sql) =>
  listNamed(
    sql,
    'SELECT column_name, table_name FROM information_schema.columns ' +
      'WHERE table_schema = DATABASE() AND column_name LIKE ?',
  );

const listGates = async (sql: Sql) =>
  (await listAllGates(sql)).filter(({ table }) => !NAMED.test(table));

export const listAlive = async (sql: Sql): Promise<string[]> =>
  (await listTables(sql)).flatMap(({ run, part }) => (part === PROGRESS ? run : []));

/** Whether the run is alive, and its progress meets the condition. */
export async function hasProgress(sql: Sql, run: string, condition: string): Promise<boolean> {
  const rows = await unlessGone(sql.rows(`SELECT 1 FROM ${run}_${PROGRESS} WHERE ${condition}`));
  return Boolean(rows?.length);
}

/** Ends a run, and gives what it has loaded to its heir. False if it had ended. */
export async function handOver(pool: SqlPool, run: string, heir: string): Promise<boolean> {
  const own = (await listTables(pool)).filter((table) => table.run === run);
  if (!own.some(({ part }) => part === PROGRESS)) return false;
  const renames = own.map(({ table, part = '' }) => `${table} TO ${heir}_${part}`);
  return (await unlessGone(alter(pool, `RENAME TABLE ${renames.join()}`))) !== undefined;
}

export const isOfFollows = (sql: Sql, run: string): Promise<boolean> =>
  hasProgress(sql, run, `content = '${FIRST_FOLLOWS}'`);

export async function endRun(pool: SqlPool, run: string): Promise<void> {
  await alter(pool, `DROP TABLE IF EXISTS ${run}_${PROGRESS}`);
}

/** Removes the gates and the tables of runs that have ended. */
export async function clearEnded(pool: SqlPool): Promise<void> {
  const [gates, tables] = [await listGates(pool), await listTables(pool)];
  // Last, or a run that starts meanwhile would pass for one that has ended.
  const alive = await listAlive(pool);
  for (const { run, table } of gates) {
    if (!alive.includes(run))
      await unlessGone(alter(pool, `ALTER TABLE ${table} DROP COLUMN ${run}`));
  }
  // After the gates, since it is by its tables that an interrupted run is found.
  const ended = tables.filter(({ run }) => !alive.includes(run)).map(({ table }) => table);
  if (ended.length > 0) await alter(pool, `DROP TABLE IF EXISTS ${ended.join()}`);
}

/** Opens the database after a run that was killed. What a restore had loaded stays until the first write. */
export class AbandonedRestores {
  private isWritten = false;
  /** As of the last look that found nothing. It looks again at the first write, and after a refused one. */
  private clearAt: string | undefined;

  constructor(
    private readonly primary: SqlPool,
    private readonly settings: Settings['mysql'],
  ) {}

  /** For when a run may have died with no gate closed, which no write would tell. */
  lookAgain(): void {
    this.clearAt = undefined;
  }

  async clear(): Promise<void> {
    const { primary } = this;
    const isWritten = (this.isWritten ||= (await readLogMarks(primary)).seq > 0);
    const now = `${isWritten} ${primary.keptOut}`;
    if (now === this.clearAt) return;
    if ((await listTables(primary)).length + (await listGates(primary)).length === 0) {
      this.clearAt = now;
      return;
    }
    // Not the remembered one: the database may have been replaced by an empty one since.
    const isTaken = (await readLogMarks(primary)).seq > 0;
    // Of its own, since `alter` changes its session.
    const options = { connections: 1, isolation: 'READ COMMITTED', timeoutMs: 120_000 } as const;
    const pool = new SqlPool(this.settings, options);
    try {
      const gated = new Set((await listGates(pool)).map(({ run }) => run));
      const isSilent = `beat_ms < ${Date.now() - ABANDONED_AFTER_MS}`;
      for (const run of await listAlive(pool)) {
        const silent = await hasProgress(pool, run, isSilent);
        if ((await isOfFollows(pool, run)) ? silent : isTaken) await endRun(pool, run);
        else if (silent && gated.has(run)) await handOver(pool, run, drawRun());
      }
      await clearEnded(pool);
    } finally {
      await pool.close();
    }
  }
}
