import type { Readable } from 'node:stream';
import type mysql from 'mysql2';
import type { Settings } from '../../base/settings/schema.js';
import { Endpoint } from './failover/endpoint.js';
import { backOff, isConflict, outage } from './failures.js';
import { excludeOtherNodes, GALERA_ATTEMPTS } from './connection/galera.js';
import { HostList, type Follower } from './failover/host-list.js';
import { HostPool, type PoolOptions } from './failover/host-pool.js';
import { hostsOf, type Host } from './connection/hosts.js';
import { Room } from './room.js';
import type { Session, Sql } from './connection/session.js';

export { errnoOf } from './failures.js';
export type { PoolOptions, Sql };

const TRANSACTION_ATTEMPTS = 8;

/** Connections to the database: to its one host, or to whichever of `mysql.hosts` is in use. */
export class SqlPool implements Sql {
  /** How often the pool has left a server. */
  moves = 0;
  readonly room = new Room(this);
  private readonly hosts: HostList | Host;
  private endpoint: Endpoint | undefined;
  private current: HostPool | undefined;
  /** On hosts that were left while they still worked. */
  private readonly draining = new Set<HostPool>();
  private closed = false;

  constructor(
    settings: Settings['mysql'],
    private readonly options: PoolOptions,
  ) {
    const hosts = hostsOf(settings);
    this.hosts =
      hosts.length > 1 ? HostList.join(settings, hosts, this.leaveHost) : (hosts[0] as Host);
  }

  rows<Row extends unknown[]>(sql: string, values?: unknown[]): Promise<Row[]> {
    return this.session((session) => session.rows<Row>(sql, values));
  }

  run(sql: string, values?: unknown[], file?: () => Readable): Promise<mysql.ResultSetHeader> {
    return this.session((session) => session.run(sql, values, file));
  }

  async session<T>(work: (sql: Sql) => Promise<T>): Promise<T> {
    const { session } = await this.acquire();
    try {
      return await work(session);
    } catch (error) {
      this.room.note(error);
      throw error;
    } finally {
      session.end();
    }
  }

  /**
   * `work` may run again after a conflict or on another host, so it must keep no state between
   * runs. A COMMIT that got no answer may have succeeded, and is never repeated.
   */
  async transaction<T>(work: (sql: Sql) => Promise<T>): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      const { session, from } = await this.acquire();
      const reached = { commit: false };
      try {
        return await once(session, 'START TRANSACTION', async () => {
          if (session.onGalera) await excludeOtherNodes(session);
          const result = await work(session);
          reached.commit = true;
          return result;
        });
      } catch (error) {
        this.room.note(error);
        const isSafeToRepeat =
          isConflict(error) || (session.broken && !reached.commit && (await this.hasMoved(from)));
        if (!isSafeToRepeat) throw error;
        await backOff(error, attempt, session.onGalera ? GALERA_ATTEMPTS : TRANSACTION_ATTEMPTS);
      }
    }
  }

  /** Several reads of one moment. Needs a REPEATABLE READ pool. */
  async snapshot<T>(work: (sql: Sql) => Promise<T>): Promise<T> {
    const { session } = await this.acquire();
    return once(session, 'START TRANSACTION READ ONLY', work);
  }

  /** Does not wait for a server that has stopped answering. */
  async close(): Promise<void> {
    this.closed = true;
    this.list?.leave(this.leaveHost);
    this.endpoint?.leave(this.leaveServer);
    await Promise.all([this.current, ...this.draining].map(async (pool) => pool?.close()));
  }

  private get list(): HostList | undefined {
    return this.hosts instanceof HostList ? this.hosts : undefined;
  }

  private async acquire(): Promise<{ session: Session; from: HostPool }> {
    const pause = this.endpoint ? this.endpoint.afterStall() : this.list?.start();
    if (pause) await pause;
    for (;;) {
      if (this.closed) throw outage('Pool is closed.');
      this.endpoint ??= Endpoint.join(
        this.hosts instanceof HostList ? this.hosts.current() : this.hosts,
        this.leaveServer,
      );
      const from = (this.current ??= new HostPool(this.endpoint, this.options));
      try {
        return { session: await from.acquire(), from };
      } catch (error) {
        if (!(await this.hasFailed(from))) throw error;
      }
    }
  }

  /** An error alone condemns no host: the probe decides. */
  private async hasFailed(pool: HostPool): Promise<boolean> {
    if (!pool.dropped) await this.list?.check();
    return pool.dropped;
  }

  /** A former primary may refuse a write before anything else has shown the switchover. */
  private async hasMoved(pool: HostPool): Promise<boolean> {
    if (!(await this.hasFailed(pool))) await this.endpoint?.look();
    return pool.dropped;
  }

  private readonly leaveHost: Follower = (failure) => {
    this.endpoint?.leave(this.leaveServer);
    this.endpoint = undefined;
    this.leaveServer(failure);
  };

  private readonly leaveServer: Follower = (failure) => {
    this.moves++;
    const old = this.current;
    this.current = undefined;
    if (!old) return;
    if (failure !== undefined) {
      old.drop(failure);
    } else {
      this.draining.add(old);
      void old.drain().then(() => this.draining.delete(old));
    }
  };
}

/** Runs `work` in one transaction, and ends the session. */
async function once<T>(session: Session, begin: string, work: (sql: Sql) => Promise<T>) {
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
