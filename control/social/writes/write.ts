import type { Drafts } from '../../store/lists/draft.js';
import type { Claims } from '../../store/lists/store.js';
import type { Sql } from '../../store/sql/pool.js';
import type { Ledger, Wants } from '../posts/ledger.js';

/** What a write may read and edit, in memory. */
export interface Transaction {
  /** The lists that were claimed. */
  drafts: Drafts;
  /** The posts that were wanted. Empty for a write that names no `authors`. */
  ledger: Ledger;
  /**
   * For a write to lists alone that has consequences for posts. They follow in the same transaction,
   * once the lists are saved, as one write for all the items that were given with `sequel`.
   */
  defer: <Item>(sequel: (items: Item[]) => Write<unknown>, item: Item) => void;
}

/**
 * A change to lists, to posts or to both: what it will ask about, and its rules. It gets the lists
 * that it claims, and the ledger if it names `authors`.
 */
export interface Write<T> extends Partial<Claims>, Partial<Wants> {
  /** Bounds a transaction's size: about one for each post or kilobyte. Probes weigh by default. */
  weight?: number;
  /** Whether it may call `defer`. */
  defers?: boolean;
  /** Further reads and writes before `apply`: under the lists' locks, and with `authors` the log's. */
  prepare?(sql: Sql): Promise<void>;
  /** With `authors`, the same for what bears on no want. It shares the ledger's round trips. */
  read?(sql: Sql): Promise<void>;
  /** Refuses by throwing an ApiError, which it must do before its first edit. May run twice. */
  apply(transaction: Transaction): T;
  /** Further writes in the same transaction, once all are applied. */
  finish?(sql: Sql, transaction: Transaction): Promise<void>;
}

export const wantsLedger = <T>(write: Write<T>): write is Write<T> & Wants =>
  write.authors !== undefined;
