import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import mysql from 'mysql2';
import { ApiError, messageOf, unavailable } from '../errors.js';
import type { Settings } from '../settings/schema.js';
import { tlsOptions } from './tls.js';

export interface Sql {
  /** Rows as arrays. BIGINT columns arrive as strings, so that none is rounded. */
  rows<Row extends unknown[]>(sql: string, values?: unknown[]): Promise<Row[]>;
  /** `file` is what a LOAD DATA LOCAL statement reads, whatever name it gives. */
  run(sql: string, values?: unknown[], file?: () => Readable): Promise<mysql.ResultSetHeader>;
}

export interface PoolOptions {
  connections: number;
  /** READ COMMITTED takes no gap locks; REPEATABLE READ gives snapshots. */
  isolation: 'READ COMMITTED' | 'REPEATABLE READ';
  /** For each statement. */
  timeoutMs: number;
  /** For getting a connection, if that should be shorter. */
  waitMs?: number;
}

const DEADLOCK = 1213;
const RECORD_CHANGED = 1020;
const LOCK_WAIT_TIMEOUT = 1205;
const RETRYABLE = new Set([DEADLOCK, RECORD_CHANGED]);
const TRANSACTION_ATTEMPTS = 8;
/** The server drops a silent connection after this long, and with it a frozen process's locks. */
const SILENCE_SECONDS = 10;
/** Read-only, shutting down, killed, too slow, out of connections or of disk: not the request's fault. */
const OUTAGES = new Set([
  1021,
  1040,
  1047,
  1053,
  1114,
  1290,
  1317,
  1836,
  1927,
  1969,
  3024,
  LOCK_WAIT_TIMEOUT,
]);

export const errnoOf = (error: unknown): number => (error as { errno?: number }).errno ?? 0;

const outage = (cause: unknown): ApiError =>
  unavailable(`The database is unavailable: ${messageOf(cause)}`, cause);

/** One borrowed connection. After a failure that leaves its state unknown it is never reused. */
class Session implements Sql {
  broken = false;

  constructor(
    private readonly connection: mysql.PoolConnection,
    private readonly timeoutMs: number,
  ) {}

  rows<Row extends unknown[]>(sql: string, values?: unknown[]): Promise<Row[]> {
    return this.query(sql, values);
  }

  run(sql: string, values?: unknown[], file?: () => Readable): Promise<mysql.ResultSetHeader> {
    return this.query(sql, values, file);
  }

  end(): void {
    if (this.broken) this.connection.destroy();
    else this.connection.release();
  }

  private query<Result>(sql: string, values?: unknown[], file?: () => Readable): Promise<Result> {
    const options = { sql, values, timeout: this.timeoutMs, infileStreamFactory: file };
    return new Promise((resolve, reject) => {
      let timed: { queryTimeout?: NodeJS.Timeout } = {};
      timed = this.connection.query(options, (error, result) => {
        // mysql2 leaves it running when the connection is lost, which would hold up an exit.
        clearTimeout(timed.queryTimeout);
        if (!error) {
          resolve(result as Result);
        } else if (error.sqlState === undefined || error.fatal || OUTAGES.has(errnoOf(error))) {
          this.broken = true;
          reject(outage(error));
        } else {
          reject(error);
        }
      }) as typeof timed;
    });
  }
}

export class SqlPool implements Sql {
  private readonly pool: mysql.Pool;
  private readonly prepared = new WeakSet<mysql.PoolConnection>();
  private readonly open = new Set<mysql.PoolConnection>();

  constructor(
    settings: Settings['mysql'],
    private readonly options: PoolOptions,
  ) {
    const { host, port, socket, user, password, database } = settings;
    this.pool = mysql.createPool({
      ...(socket === undefined ? { host, port } : { socketPath: socket }),
      ...tlsOptions(settings),
      user,
      password,
      database,
      charset: 'utf8mb4',
      supportBigNumbers: true,
      bigNumberStrings: true,
      rowsAsArray: true,
      trace: false,
      connectionLimit: options.connections,
      connectTimeout: Math.min(options.timeoutMs, 5000),
      queueLimit: 500,
      // Idle connections go before the server drops them. mysql2 looks only if maxIdle is lower.
      maxIdle: options.connections - 1,
      idleTimeout: (SILENCE_SECONDS * 1000) / 2,
    });
  }

  rows<Row extends unknown[]>(sql: string, values?: unknown[]): Promise<Row[]> {
    return this.session((session) => session.rows<Row>(sql, values));
  }

  run(sql: string, values?: unknown[], file?: () => Readable): Promise<mysql.ResultSetHeader> {
    return this.session((session) => session.run(sql, values, file));
  }

  async session<T>(work: (sql: Sql) => Promise<T>): Promise<T> {
    const session = await this.acquire();
    try {
      return await work(session);
    } finally {
      session.end();
    }
  }

  /** `work` may run again after a deadlock, so it must keep no state between runs. */
  async transaction<T>(work: (sql: Sql) => Promise<T>): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.once('START TRANSACTION', work);
      } catch (error) {
        if (!RETRYABLE.has(errnoOf(error))) throw error;
        if (attempt === TRANSACTION_ATTEMPTS) throw outage(error);
        await sleep(Math.random() * 2 ** attempt);
      }
    }
  }

  /** Several reads of one moment. Needs a REPEATABLE READ pool. */
  snapshot<T>(work: (sql: Sql) => Promise<T>): Promise<T> {
    return this.once('START TRANSACTION READ ONLY', work);
  }

  /** Does not wait for a server that has stopped answering. */
  async close(): Promise<void> {
    const ended = new Promise((resolve) => {
      this.pool.end(resolve);
    });
    await Promise.race([ended, sleep(1000, undefined, { ref: false })]);
    for (const connection of this.open) connection.destroy();
  }

  private async once<T>(begin: string, work: (sql: Sql) => Promise<T>): Promise<T> {
    const session = await this.acquire();
    try {
      await session.run(begin);
      const result = await work(session);
      await session.run('COMMIT');
      return result;
    } catch (error) {
      if (!session.broken) await session.run('ROLLBACK').catch(() => (session.broken = true));
      throw error;
    } finally {
      session.end();
    }
  }

  private async acquire(): Promise<Session> {
    const connection = await this.connect();
    const session = new Session(connection, this.options.timeoutMs);
    if (this.prepared.has(connection)) return session;
    this.open.add(connection);
    const forget = (): boolean => this.open.delete(connection);
    (connection as unknown as { stream: NodeJS.EventEmitter }).stream.once('close', forget);
    try {
      // The driver escapes with backslashes, which a server's own sql_mode could turn off.
      await session.run(
        "SET SESSION sql_mode = 'STRICT_ALL_TABLES', autocommit = 1, @origin = @@server_id, " +
          'group_concat_max_len = 1000000, ' +
          `wait_timeout = ${SILENCE_SECONDS}, net_read_timeout = ${SILENCE_SECONDS}`,
      );
      if (this.options.isolation === 'REPEATABLE READ') await this.limitStatements(session);
      await session.run(`SET SESSION TRANSACTION ISOLATION LEVEL ${this.options.isolation}`);
    } catch (error) {
      connection.destroy();
      throw error;
    }
    this.prepared.add(connection);
    return session;
  }

  /** A query that the client has given up on would otherwise run on, beside its successor. */
  private async limitStatements(session: Session): Promise<void> {
    const ms = this.options.timeoutMs;
    // MariaDB reads only the first comment, and MySQL only the second.
    await session.run(
      `SET SESSION /*M! max_statement_time = ${ms / 1000} */ /*!80000 max_execution_time = ${ms} */`,
    );
  }

  private connect(): Promise<mysql.PoolConnection> {
    return new Promise((resolve, reject) => {
      let late = false;
      const timer = setTimeout(() => {
        late = true;
        reject(outage('no connection became free in time'));
      }, this.options.waitMs ?? this.options.timeoutMs);
      this.pool.getConnection((error, connection) => {
        clearTimeout(timer);
        if (error) reject(outage(error));
        else if (late) connection.release();
        else resolve(connection);
      });
    });
  }
}
