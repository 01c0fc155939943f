import { attempt, type Commit } from '../log/commit.js';
import {
  appendToLog,
  readLogMarks,
  type Fact,
  type ListChange,
  type LogEntry,
} from '../log/log.js';
import type { Settler } from '../log/settler.js';
import { GroupCommit } from '../log/writer.js';
import type { Sql, SqlPool } from '../sql/pool.js';
import type { Drafts, ListDraft } from './draft.js';
import { lockLists, saveLists, type Claims } from './store.js';

export interface Write<T> extends Claims {
  /** Set by an import, whose rows are no facts. */
  imported?: boolean;
  /** Refuses by throwing an ApiError, which it must do before its first edit. May run twice. */
  apply(drafts: Drafts): T;
}

export const listChangeOf = (draft: ListDraft): ListChange => [
  draft.kind,
  String(draft.owner),
  draft.summary.version,
  ...draft.changedBlocks,
];

/** Undefined if no list has changed. */
export async function saveAndLog(
  sql: Sql,
  drafts: Drafts,
  facts?: Fact[],
): Promise<LogEntry | undefined> {
  if (drafts.parted.length > 0) throw new Error('A block must go through commitBlocks');
  const { changed } = drafts;
  if (changed.length === 0) return undefined;
  await saveLists(sql, changed);
  return appendToLog(sql, { lists: changed.map(listChangeOf), facts });
}

/** Applies the writes in order, in one transaction with its change-log entry. */
export function commitWrites<T>(
  pool: SqlPool,
  writes: readonly Write<T>[],
  save = saveAndLog,
): Promise<Commit<T>> {
  return pool.transaction(async (sql) => {
    const drafts = await lockLists(sql, {
      probes: writes.flatMap((write) => write.probes),
      locks: writes.flatMap((write) => write.locks ?? []),
      peeks: writes.flatMap((write) => write.peeks ?? []),
    });
    const outcomes = writes.map((write) => attempt(() => write.apply(drafts)));
    const told = drafts.facts.length > 0 && !writes.some((write) => write.imported);
    const entry = await save(sql, drafts, told ? drafts.facts : undefined);
    return { outcomes, seq: (entry ?? (await readLogMarks(sql))).seq, entry };
  });
}

export const listWriter = (
  pool: SqlPool,
  settler: Settler,
  commit = commitWrites<unknown>,
): GroupCommit<Write<unknown>> =>
  new GroupCommit(settler, (writes) => commit(pool, writes), {
    name: 'writes',
    size: 8000,
    backlog: 200_000,
    weigh: (write) => 4 + write.probes.length,
  });
