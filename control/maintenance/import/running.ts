// An import is one fact, logged when it ends, however it ends. Until then it has a row here, from
// which another process logs the fact if this one is killed.
import { randomUUID } from 'node:crypto';
import { appendToLog } from '../../store/log/log.js';
import type { Settler } from '../../store/log/settler.js';
import type { Sql, SqlPool } from '../../store/sql/pool.js';

const BEAT_MS = 2000;
const ABANDONED_AFTER_MS = 15_000;

const logImport = (sql: Sql, kind: string) =>
  appendToLog(sql, { lists: [], facts: [['import', kind]] });

/** Whether the log has more after `seq` than the facts of imports, such as that of a killed run. */
export async function isWrittenSince(sql: Sql, seq: number): Promise<boolean> {
  const rows = await sql.rows(
    'SELECT 1 FROM change_log WHERE seq > ? AND body NOT LIKE ? LIMIT 1',
    [seq, '{"lists":[],"facts":[["import",%'],
  );
  return rows.length > 0;
}

export class RunningImports {
  constructor(
    private readonly primary: SqlPool,
    private readonly settler: Pick<Settler, 'observe' | 'settleThrough'>,
  ) {}

  /** `mayHaveWritten` is asked once the work has ended: with its result, unless it failed. */
  async during<T>(
    kind: string,
    work: () => Promise<T>,
    mayHaveWritten: (result?: T) => boolean,
    signal: AbortSignal,
  ): Promise<T> {
    const id = randomUUID();
    // It puts the row back, should the import have been taken for abandoned.
    const beat = () =>
      this.primary.run(
        'INSERT INTO running_imports (id, kind, beat_ms) VALUES (?) ' +
          'ON DUPLICATE KEY UPDATE beat_ms = VALUES(beat_ms)',
        [[id, kind, Date.now()]],
      );
    let beating: Promise<unknown> = beat();
    await beating;
    const timer = setInterval(() => {
      beating = beating.then(beat).catch(() => undefined);
    }, BEAT_MS);
    const end = async (result?: T): Promise<void> => {
      clearInterval(timer);
      await beating;
      const { entry } = await this.settler.observe(() =>
        this.primary.transaction(async (sql) => {
          await sql.run('DELETE FROM running_imports WHERE id = ?', [id]);
          return { entry: mayHaveWritten(result) ? await logImport(sql, kind) : undefined };
        }),
      );
      if (entry) await this.settler.settleThrough(entry.seq, signal);
    };
    const result = await work().catch(async (error: unknown) => {
      // If this fails too, the row stays, and the first failure is the one to report.
      await end().catch(() => undefined);
      throw error;
    });
    await end(result);
    return result;
  }

  /** Gives whether there were any. */
  async logAbandoned(): Promise<boolean> {
    const silent = `beat_ms < ${Date.now() - ABANDONED_AFTER_MS}`;
    const rows = await this.primary.rows<[Buffer, string]>(
      `SELECT id, kind FROM running_imports WHERE ${silent}`,
    );
    for (const [id, kind] of rows) {
      await this.primary.transaction(async (sql) => {
        const taken = await sql.run(`DELETE FROM running_imports WHERE id = ? AND ${silent}`, [id]);
        if (taken.affectedRows > 0) await logImport(sql, kind);
      });
    }
    return rows.length > 0;
  }
}
