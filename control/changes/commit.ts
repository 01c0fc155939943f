import { ApiError } from '../errors.js';
import type { Drafts, ListDraft } from '../lists/draft.js';
import { lockLists, saveLists, type Claims } from '../lists/store.js';
import type { SqlPool } from '../sql/pool.js';
import { appendToLog, readLogMarks, type ListChange, type LogEntry } from './log.js';

export interface Write<T> extends Claims {
  /** Refuses by throwing an ApiError, which it must do before its first edit. May run twice. */
  apply(drafts: Drafts): T;
}

export type Outcome<T> = { value: T } | { refusal: ApiError };

export interface Commit<T> {
  outcomes: Outcome<T>[];
  /** The outcomes hold in the cache once it is settled through this log number. */
  seq: number;
  /** Absent when nothing changed. */
  entry?: LogEntry;
}

export function attempt<T>(apply: () => T): Outcome<T> {
  try {
    return { value: apply() };
  } catch (error) {
    if (error instanceof ApiError) return { refusal: error };
    throw error;
  }
}

export const describe = (draft: ListDraft): ListChange => [
  draft.kind,
  String(draft.owner),
  draft.summary.version,
  ...draft.changedBlocks,
];

/** Applies the writes in order, in one transaction with its change-log entry. */
export function commitWrites<T>(pool: SqlPool, writes: readonly Write<T>[]): Promise<Commit<T>> {
  return pool.transaction(async (sql) => {
    const drafts = await lockLists(sql, {
      probes: writes.flatMap((write) => write.probes),
      locks: writes.flatMap((write) => write.locks ?? []),
      peeks: writes.flatMap((write) => write.peeks ?? []),
    });
    const outcomes = writes.map((write) => attempt(() => write.apply(drafts)));
    const changed = drafts.all.filter((draft) => draft.changed);
    if (changed.length === 0) return { outcomes, seq: (await readLogMarks(sql)).seq };

    await saveLists(sql, changed);
    const entry = await appendToLog(sql, { lists: changed.map(describe) });
    return { outcomes, seq: entry.seq, entry };
  });
}
