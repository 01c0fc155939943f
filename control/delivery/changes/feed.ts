// The change feed is a reading of the change log. It keeps nothing for a reader, so none holds
// anything up.
import { limitAsync } from 'es-toolkit/promise/limitAsync';
import { HOUR_MS } from '../../base/concurrency/time.js';
import { ApiError } from '../../base/errors.js';
import type { Settler } from '../../store/log/settler.js';
import type { Sql, SqlPool } from '../../store/sql/pool.js';
import { readHead, readPage, type Page, type Refusal } from './page.js';
import type { Position } from './position.js';

export const LONGEST_WAIT_SECONDS = 30;

interface Request {
  /** From now, if absent. */
  after?: Position;
  count: number;
  waitMs: number;
}

export class ChangeFeed {
  /** Readers who catch up must leave the pool's other connections to the API. */
  private readonly takeTurn = limitAsync((read: () => Promise<unknown>) => read(), 2);
  private readonly waits = new Set<AbortController>();
  private closed = false;

  constructor(
    private readonly pool: SqlPool,
    private readonly settler: Settler,
    private readonly keepHours: number,
  ) {}

  /** At the head it waits for a change, until the time is up or `waiting` is aborted. */
  async read({ after, count, waitMs }: Request, waiting: AbortController): Promise<Page> {
    const { settler } = this;
    const deadline = performance.now() + waitMs;
    this.waits.add(waiting);
    try {
      const from = after ?? (await this.inTurn(readHead));
      for (;;) {
        const settled = settler.position;
        const page = await this.pageAfter(from, count);
        if (page.changes.length > 0) {
          // A reader who then asks for what changed must not get an older value from the cache.
          await settler.settleHere(page.next.seq);
          return page;
        }
        const leftMs = deadline - performance.now();
        if (leftMs <= 0 || this.closed) return page;
        await settler.passes(settled, leftMs, waiting.signal);
        if (waiting.signal.aborted) return page;
      }
    } finally {
      this.waits.delete(waiting);
    }
  }

  /** Answers those who wait, and lets nobody wait again. */
  close(): void {
    this.closed = true;
    for (const waiting of this.waits) waiting.abort();
  }

  private async pageAfter(after: Position, count: number): Promise<Page> {
    const oldestMs = Date.now() - this.keepHours * HOUR_MS;
    const read = () => this.inTurn((sql) => readPage(sql, { after, count, oldestMs }));
    let page = await read();
    if (page === 'foreign') {
      // It may be from a site that is ahead of this one's replica.
      await this.settler.settleAll();
      page = await read();
    }
    if (typeof page === 'string') throw this.gone(page);
    return page;
  }

  private gone(refusal: Refusal): ApiError {
    const cause =
      refusal === 'aged'
        ? `Changes after that position are no longer kept: it is older than changes.keepHours (${this.keepHours}), or than a restored snapshot.`
        : 'That position is from another history: this database was restored, lost commits in a failover, or never gave it.';
    return new ApiError(410, 34, `${cause} Start again from now, and read the state afresh.`);
  }

  private inTurn<T>(work: (sql: Sql) => Promise<T>): Promise<T> {
    return this.takeTurn(() => this.pool.snapshot(work)) as Promise<T>;
  }
}
