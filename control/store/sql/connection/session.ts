import type { Readable } from 'node:stream';
import type mysql from 'mysql2';
import { unavailable } from '../../../base/errors.js';
import {
  backOff,
  GALERA_ATTEMPTS,
  isClosedByRestore,
  isConflict,
  isOutage,
  outage,
} from '../failures.js';

export interface Sql {
  /**
   * Rows as arrays. BIGINT columns arrive as strings, so that none is rounded. Give an alias to a
   * column whose expression varies: the driver compiles a parser for each new name.
   */
  rows<Row extends unknown[]>(sql: string, values?: unknown[]): Promise<Row[]>;
  /** `file` is what a LOAD DATA LOCAL statement reads, whatever name it gives. */
  run(sql: string, values?: unknown[], file?: () => Readable): Promise<mysql.ResultSetHeader>;
}

interface Extras {
  values?: unknown[];
  file?: () => Readable;
  /** Called as each statement's result begins. */
  onResult?: () => void;
}

export const WRITE = /^\s*(?:INSERT|UPDATE|REPLACE|DELETE)\b/;

/** One borrowed connection. After a failure that leaves its state unknown it is never reused. */
export class Session implements Sql {
  broken = false;
  onGalera = false;
  /** Whether `runAll` may be used. */
  packs = false;
  private inTransaction = false;

  constructor(
    private readonly connection: mysql.PoolConnection,
    private readonly timeoutMs: number,
    private readonly ended: () => void,
  ) {}

  rows<Row extends unknown[]>(sql: string, values?: unknown[]): Promise<Row[]> {
    return this.onGalera ? this.certified(sql, values) : this.query(sql, { values });
  }

  run(sql: string, values?: unknown[], file?: () => Readable): Promise<mysql.ResultSetHeader> {
    return this.onGalera && !file ? this.certified(sql, values) : this.query(sql, { values, file });
  }

  /** Statements with no placeholders, in one round trip. None runs after one that fails. */
  async runAll(statements: readonly string[]): Promise<unknown[]> {
    let begun = 0;
    try {
      const results = await this.query<unknown[]>(statements.join(';'), {
        onResult: () => begun++,
      });
      // As when a query is killed between two statements.
      if (begun === statements.length) return results;
      this.broken = true;
      throw outage('the server ran only some of the statements');
    } catch (error) {
      // The driver names the whole packet, which must never be tried again for room.
      const failure = ((error as Error).cause ?? error) as { sql?: string };
      if (failure.sql) failure.sql = statements[begun];
      throw error;
    }
  }

  format(sql: string, values?: unknown[]): string {
    return values ? this.connection.format(sql, values) : sql;
  }

  end(): void {
    if (this.broken) this.connection.destroy();
    else this.connection.release();
    this.ended();
  }

  /** On Galera even a lone statement can lose to another node, and is then undone whole. */
  private async certified<Result>(sql: string, values?: unknown[]): Promise<Result> {
    if (sql.startsWith('START TRANSACTION')) this.inTransaction = true;
    const alone = !this.inTransaction;
    if (sql === 'COMMIT' || sql === 'ROLLBACK') this.inTransaction = false;
    for (let attempt = 1; ; attempt++) {
      try {
        // Else its subqueries would lock rows that it leaves alone: see `excludeOtherNodes`.
        if (alone && WRITE.test(sql)) {
          await this.query('SET TRANSACTION ISOLATION LEVEL READ COMMITTED');
        }
        return await this.query<Result>(sql, { values });
      } catch (error) {
        if (!alone || !isConflict(error)) throw error;
        await backOff(error, attempt, GALERA_ATTEMPTS);
      }
    }
  }

  private query<Result>(sql: string, { values, file, onResult }: Extras = {}): Promise<Result> {
    const options = { sql, values, timeout: this.timeoutMs, infileStreamFactory: file };
    return new Promise((resolve, reject) => {
      let timed: { queryTimeout?: NodeJS.Timeout } = {};
      const query = this.connection.query(options, (error, result) => {
        // mysql2 leaves it running when the connection is lost, which would hold up an exit.
        clearTimeout(timed.queryTimeout);
        if (!error) {
          resolve(result as Result);
        } else if (isOutage(error)) {
          this.broken = true;
          reject(outage(error));
        } else if (isClosedByRestore(error)) {
          reject(unavailable('A snapshot is being restored, or an import is ending.', error));
        } else {
          reject(error);
        }
      });
      timed = query as typeof timed;
      if (onResult) query.on('fields', onResult);
    });
  }
}
