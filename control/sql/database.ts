import type { Settings } from '../settings/schema.js';
import { SqlPool } from './pool.js';

/** Separate pools, so that a flood of misses starves neither writes nor trust. */
export class Database {
  readonly reads: SqlPool;
  readonly writes: SqlPool;
  /** The trust state, the change log and write-through: all that a writer waits for. */
  readonly upkeep: SqlPool;
  readonly fanout: SqlPool;

  constructor(settings: Settings['mysql']) {
    const isolation = 'REPEATABLE READ';
    const connections = settings.readConnections;
    this.reads = new SqlPool(settings, { connections, isolation, timeoutMs: 5000, waitMs: 3000 });
    this.writes = new SqlPool(settings, {
      connections: 4,
      isolation: 'READ COMMITTED',
      timeoutMs: 20_000,
    });
    this.upkeep = new SqlPool(settings, { connections: 4, isolation, timeoutMs: 3000 });
    this.fanout = new SqlPool(settings, { connections: 2, isolation, timeoutMs: 10_000 });
  }

  async close(): Promise<void> {
    await Promise.all(
      [this.reads, this.writes, this.upkeep, this.fanout].map((pool) => pool.close()),
    );
  }
}
