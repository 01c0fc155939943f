import { attempt, type Commit } from '../../store/log/commit.js';
import {
  appendToLog,
  appendWithEvents,
  lockLog,
  type Fact,
  type ListChange,
  type LogMarks,
} from '../../store/log/log.js';
import { InnerKind } from '../../store/lists/list.js';
import type { Sql, SqlPool } from '../../store/sql/pool.js';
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

interface Context {
  /** Without it, no author changes between pushed and pulled. */
  pullAbove?: number;
  /** What else the transaction has changed, for the same log entry. */
  lists?: ListChange[];
  facts?: Fact[];
}

/** Applies the writes in order, and ends with the log's entry. `head` is what `lockLog` gave. */
export async function applyPosts<T>(
  sql: Sql,
  head: LogMarks,
  writes: readonly PostWrite<T>[],
  { pullAbove, lists = [], facts }: Context,
): Promise<Commit<T>> {
  const ledger = new Ledger(head.lastId, pullAbove);
  for (const write of writes) await write.prepare?.(sql);
  await ledger.load(sql, writes);
  const outcomes = writes.map((write) => attempt(() => write.apply(ledger)));
  await saveLedger(sql, ledger);
  for (const write of writes) await write.finish?.(sql);

  const { events, lastId, changedAuthors } = ledger;
  if (events.length + lists.length === 0) return { outcomes, seq: head.seq };
  const outboxes = Array.from(changedAuthors, ({ id, version }): ListChange => [
    InnerKind.outbox,
    String(id),
    version,
  ]);
  const entry = await (events.length > 0
    ? appendWithEvents(sql, head, lastId, { lists: lists.concat(outboxes), facts, events })
    : appendToLog(sql, { lists, facts }));
  return { outcomes, seq: entry.seq, entry };
}

/**
 * One transaction. The log's lock is its only one: under it, ids are drawn in commit order, and no
 * other process can take an external id or a key.
 */
export const commitPosts = <T>(
  pool: SqlPool,
  pullAbove: number | undefined,
  writes: readonly PostWrite<T>[],
): Promise<Commit<T>> =>
  pool.transaction(async (sql) => applyPosts(sql, await lockLog(sql), writes, { pullAbove }));
