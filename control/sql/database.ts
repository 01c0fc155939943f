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
    const pool = (connections: number, timeoutMs: number, writes = false): SqlPool =>
      new SqlPool(settings, {
        connections,
        timeoutMs,
        isolation: writes ? 'READ COMMITTED' : 'REPEATABLE READ',
      });
    this.reads = pool(settings.readConnections, 5000);
    this.fanout = pool(2, 10_000);
    this.writes = pool(4, 20_000, true);
    this.upkeep = pool(4, 3000);
  }

  async close(): Promise<void> {
    await Promise.all(
      [this.reads, this.writes, this.upkeep, this.fanout].map((pool) => pool.close()),
    );
  }
}
