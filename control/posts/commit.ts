import { attempt, type Commit } from '../changes/commit.js';
import { appendWithEvents, lockLog, type ListChange } from '../changes/log.js';
import { InnerKind } from '../lists/list.js';
import type { Sql, SqlPool } from '../sql/pool.js';
import { Ledger, type Wants } from './ledger.js';
import { saveLedger } from './store.js';

export interface PostWrite<T> extends Wants {
  /** About one for each post, or each kilobyte. It bounds the size of a transaction. */
  weight: number;
  /** Further reads and writes under the log's lock, before `apply`. */
  prepare?(sql: Sql): Promise<void>;
  /** Refuses by throwing an ApiError, which it must do before its first edit. May run twice. */
  apply(ledger: Ledger): T;
  /** Further writes in the same transaction, once all are applied. */
  finish?(sql: Sql): Promise<void>;
}

/**
 * Applies the writes in order, in one transaction. The log's lock is its only one: under it, ids
 * are drawn in commit order, and no other process can take an external id or a key.
 */
export function commitPosts<T>(
  pool: SqlPool,
  pullAbove: number,
  writes: readonly PostWrite<T>[],
): Promise<Commit<T>> {
  return pool.transaction(async (sql) => {
    const head = await lockLog(sql);
    const ledger = new Ledger(head.lastId, pullAbove);
    for (const write of writes) await write.prepare?.(sql);
    await ledger.load(sql, writes);
    const outcomes = writes.map((write) => attempt(() => write.apply(ledger)));
    await saveLedger(sql, ledger);
    for (const write of writes) await write.finish?.(sql);
    if (ledger.events.length === 0) return { outcomes, seq: head.seq };

    const lists = Array.from(ledger.changedAuthors, ({ id, version }): ListChange => [
      InnerKind.outbox,
      String(id),
      version,
    ]);
    const entry = await appendWithEvents(sql, head, ledger.lastId, {
      lists,
      events: ledger.events,
    });
    return { outcomes, seq: entry.seq, entry };
  });
}
