import type { Readable } from 'node:stream';
import type mysql from 'mysql2';
import type { Settings } from '../../base/settings/schema.js';
import { excludeOtherNodes } from './connection/galera.js';
import { Pipeline } from './connection/pipeline.js';
import type { Session, Sql } from './connection/session.js';
import type { PoolOptions } from './failover/host-pool.js';
import { Route } from './failover/route.js';
import { backOff, GALERA_ATTEMPTS, isClosedByRestore, isConflict } from './failures.js';
import { Room } from './room.js';

export type { PoolOptions, Sql };

const TRANSACTION_ATTEMPTS = 8;
const ENDED = new Error('The transaction has ended');

/** Runs statements and transactions on whichever server its route leads to. */
export class SqlPool implements Sql {
  readonly room = new Room(this);
  /** How many of its writes a restore has kept out. */
  keptOut = 0;
  private readonly route: Route;

  constructor(settings: Settings['mysql'], options: PoolOptions) {
    this.route = new Route(settings, options);
  }

  /** How often the pool has left a server. */
  get moves(): number {
    return this.route.moves;
  }

  rows<Row extends unknown[]>(sql: string, values?: unknown[]): Promise<Row[]> {
    return this.session((session) => session.rows<Row>(sql, values));
  }

  run(sql: string, values?: unknown[], file?: () => Readable): Promise<mysql.ResultSetHeader> {
    return this.session((session) => session.run(sql, values, file));
  }

  async session<T>(work: (sql: Sql) => Promise<T>): Promise<T> {
    const { session } = await this.route.acquire();
    try {
      return await work(session);
    } catch (error) {
      this.note(error);
      throw error;
    } finally {
      session.end();
    }
  }

  /**
   * `work` may run again after a conflict or on another host, so it must keep no state between
   * runs. A COMMIT that got no answer may have succeeded, and is never repeated. Nor is whatever
   * shared its packet.
   */
  async transaction<T>(work: (sql: Sql) => Promise<T>): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      const { session, from } = await this.route.acquire();
      const reached = { commit: false };
      try {
        return await once(session, async () => {
          const sql = new Pipeline(session);
          try {
            await sql.runLater('START TRANSACTION');
            if (session.onGalera) await excludeOtherNodes(sql);
            const result = await work(sql);
            reached.commit = true;
            await sql.run('COMMIT');
            return result;
          } finally {
            sql.end(ENDED);
          }
        });
      } catch (error) {
        this.note(error);
        const isSafeToRepeat =
          isConflict(error) ||
          (session.broken && !reached.commit && (await this.route.hasLeft(from)));
        if (!isSafeToRepeat) throw error;
        await backOff(error, attempt, session.onGalera ? GALERA_ATTEMPTS : TRANSACTION_ATTEMPTS);
      }
    }
  }

  /**
   * Several reads of one moment. Needs a REPEATABLE READ pool. `work` runs again if it loses to DDL,
   * such as the swap that ends a restore.
   */
  async snapshot<T>(work: (sql: Sql) => Promise<T>): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      const { session } = await this.route.acquire();
      try {
        return await once(session, async () => {
          await session.run('START TRANSACTION READ ONLY');
          const result = await work(session);
          await session.run('COMMIT');
          return result;
        });
      } catch (error) {
        if (!isConflict(error)) throw error;
        await backOff(error, attempt, TRANSACTION_ATTEMPTS);
      }
    }
  }

  /** Does not wait for a server that has stopped answering. */
  close(): Promise<void> {
    return this.route.close();
  }

  private note(error: unknown): void {
    this.room.note(error);
    if (error instanceof Error && isClosedByRestore(error.cause ?? error)) this.keptOut++;
  }
}

/** Runs a transaction, undoes it if it fails, and ends the session. */
async function once<T>(session: Session, transaction: () => Promise<T>) {
  try {
    return await transaction();
  } catch (error) {
    if (!session.broken) await session.run('ROLLBACK').catch(() => (session.broken = true));
    throw error;
  } finally {
    session.end();
  }
}
