import type { Settings } from '../../base/settings/schema.js';
import { CostlyReads } from './costly-reads.js';
import { SqlPool } from './pool.js';
import { findStuckCommit } from './room.js';
import { siteOf, type Site } from './site.js';

/**
 * Separate pools, so that a flood of misses starves neither writes nor trust. Only `writes` and
 * `notifier` go to the primary from every site. The others go to the site's own server.
 */
export class Database {
  readonly site: Site;
  readonly reads: SqlPool;
  readonly costlyReads: CostlyReads;
  readonly writes: SqlPool;
  /** The trust state, the change log and write-through: all that a writer waits for. */
  readonly upkeep: SqlPool;
  readonly fanout: SqlPool;
  /** Its long transactions must not take a writer's connection. */
  readonly notifier: SqlPool;
  /** For what a reader writes to the site's own tables. */
  readonly siteWrites: SqlPool;

  constructor(settings: Settings) {
    const { server, hasReplica } = (this.site = siteOf(settings));
    const isolation = 'REPEATABLE READ';
    const connections = server.readConnections;
    const writing = {
      connections: 4,
      isolation: 'READ COMMITTED',
      timeoutMs: 20_000,
      packs: true,
    } as const;
    this.reads = new SqlPool(server, { connections, isolation, timeoutMs: 5000, waitMs: 3000 });
    this.costlyReads = new CostlyReads(server);
    this.writes = new SqlPool(settings.mysql, writing);
    this.upkeep = new SqlPool(server, { connections: 4, isolation, timeoutMs: 3000 });
    this.fanout = new SqlPool(server, { connections: 3, isolation, timeoutMs: 10_000 });
    this.notifier = new SqlPool(settings.mysql, { ...writing, connections: 1 });
    this.siteWrites = hasReplica ? new SqlPool(server, writing) : this.writes;
  }

  /** Why writes fail, if they do as on a full disk. */
  async lackOfRoom(): Promise<string | undefined> {
    const faults = await Promise.all([
      ...this.pools.map(({ room }) => room.lack()),
      findStuckCommit(this.upkeep, this.site.server.database),
    ]);
    return faults.find((fault) => fault !== undefined);
  }

  async close(): Promise<void> {
    await Promise.all([...this.pools, this.costlyReads].map((pool) => pool.close()));
  }

  private get pools(): SqlPool[] {
    const { reads, writes, upkeep, fanout, notifier, siteWrites } = this;
    return [...new Set([reads, writes, upkeep, fanout, notifier, siteWrites])];
  }
}
