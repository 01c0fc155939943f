import { appendToLog, type ListChange, type LogEntry } from '../log/log.js';
import type { Sql } from '../sql/pool.js';
import type { Drafts, ListDraft } from './draft.js';
import { saveLists } from './store.js';

export const listChangeOf = (draft: ListDraft): ListChange => [
  draft.kind,
  String(draft.owner),
  draft.summary.version,
  ...draft.changedBlocks,
];

/** For a job with a transaction of its own. It logs no facts. Undefined if no list has changed. */
export async function saveAndLog(sql: Sql, { changed }: Drafts): Promise<LogEntry | undefined> {
  if (changed.length === 0) return undefined;
  await saveLists(sql, changed);
  return appendToLog(sql, { lists: changed.map(listChangeOf) });
}
