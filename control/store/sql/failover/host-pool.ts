import mysql from 'mysql2';
import { within } from '../../../base/concurrency/time.js';
import type { Endpoint } from './endpoint.js';
import { outage } from '../failures.js';
import { galeraVariables } from '../connection/galera.js';
import { socketOf } from '../connection/hosts.js';
import { SESSION_SETTINGS } from '../connection/session-settings.js';
import { Session } from '../connection/session.js';

export interface PoolOptions {
  connections: number;
  /** READ COMMITTED takes no gap locks; REPEATABLE READ gives snapshots. */
  isolation: 'READ COMMITTED' | 'REPEATABLE READ';
  /** For each statement. */
  timeoutMs: number;
  /** For getting a connection, if that should be shorter. */
  waitMs?: number;
  /** Whether a transaction may send several statements in a packet. */
  packs?: boolean;
}

/** The server drops a silent connection after this long, and with it a frozen process's locks. */
const SILENCE_SECONDS = 10;

// mysql2 keeps a row parser for each set of column names, by default 15,000: tens of megabytes,
// should a column with an id in its expression lack an alias.
mysql.setMaxParserCache(500);

/** A pool's connections to one host, which are all on one server. */
export class HostPool {
  /** Whether the host has failed or leads to another server, and the connections were cut. */
  dropped = false;
  private onGalera = false;
  private readonly pool: mysql.Pool;
  private readonly prepared = new WeakSet<mysql.PoolConnection>();
  private readonly open = new Set<mysql.PoolConnection>();
  private readonly waiting = new Set<(error: unknown) => void>();
  private borrowers = 0;
  private whenUnused: (() => void) | undefined;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly options: PoolOptions,
  ) {
    this.pool = mysql.createPool({
      ...endpoint.host.options,
      multipleStatements: options.packs,
      connectionLimit: options.connections,
      connectTimeout: Math.min(options.timeoutMs, 5000),
      queueLimit: 500,
      // Idle connections go before the server drops them. mysql2 looks only if maxIdle is lower.
      maxIdle: options.connections - 1,
      idleTimeout: (SILENCE_SECONDS * 1000) / 2,
    });
  }

  async acquire(): Promise<Session> {
    this.borrowers++;
    const connection = await this.connect().catch((error: unknown) => {
      this.returned();
      throw error;
    });
    const session = new Session(connection, this.options.timeoutMs, this.returned);
    if (!this.prepared.has(connection)) await this.prepare(connection, session);
    session.onGalera = this.onGalera;
    // Galera can abort a transaction between two statements, and the rest must not run outside it.
    session.packs = this.options.packs === true && !this.onGalera;
    return session;
  }

  /** Closes once every borrower has finished. */
  async drain(): Promise<void> {
    if (this.borrowers > 0) await new Promise<void>((resolve) => (this.whenUnused = resolve));
    await this.close();
  }

  /** Fails every statement under way and every wait, at once. */
  drop(reason: string): void {
    this.dropped = true;
    for (const fail of this.waiting) fail(reason);
    for (const connection of this.open) socketOf(connection).destroy(new Error(reason));
    this.pool.end(() => undefined);
  }

  /** Does not wait for a server that has stopped answering. */
  async close(): Promise<void> {
    await within(1000, new Promise((resolve) => this.pool.end(resolve)));
    for (const connection of this.open) connection.destroy();
  }

  private readonly returned = (): void => {
    if (--this.borrowers === 0) this.whenUnused?.();
  };

  private async prepare(connection: mysql.PoolConnection, session: Session): Promise<void> {
    this.open.add(connection);
    socketOf(connection).once('close', () => this.open.delete(connection));
    // The driver hears only a connection's first error.
    connection.on('error', () => undefined);
    try {
      await session.run(
        `${SESSION_SETTINGS}, wait_timeout = ${SILENCE_SECONDS}, ` +
          `net_read_timeout = ${SILENCE_SECONDS}${this.statementLimit()}`,
      );
      const { id, galera } = await this.endpoint.admit(session);
      this.onGalera = galera !== undefined;
      await session.run(
        `SET @server = '${id}', ${galera ? galeraVariables(galera) : '@origin = @@server_id'}`,
      );
      await session.run(
        `SET SESSION TRANSACTION ISOLATION LEVEL ${this.options.isolation}, READ WRITE`,
      );
    } catch (error) {
      session.broken = true;
      session.end();
      throw error;
    }
    this.prepared.add(connection);
  }

  /** A query that the client has given up on would otherwise run on, beside its successor. */
  private statementLimit(): string {
    const { isolation, timeoutMs: ms } = this.options;
    if (isolation !== 'REPEATABLE READ') return '';
    // MariaDB reads only the first comment, and MySQL only the second.
    return ` /*M! , max_statement_time = ${ms / 1000} */ /*!80000 , max_execution_time = ${ms} */`;
  }

  private connect(): Promise<mysql.PoolConnection> {
    return new Promise((resolve, reject) => {
      const stopWaiting = (): boolean => {
        clearTimeout(timer);
        return this.waiting.delete(fail);
      };
      const fail = (cause: unknown): void => {
        if (stopWaiting()) reject(outage(cause));
      };
      const { waitMs, timeoutMs } = this.options;
      const timer = setTimeout(fail, waitMs ?? timeoutMs, 'no connection became free in time');
      this.waiting.add(fail);
      this.pool.getConnection((error, connection) => {
        if (error) fail(error);
        else if (stopWaiting()) resolve(connection);
        else connection.release();
      });
    });
  }
}
