// Changing whether accounts are protected. What follows from it is in ../graph/privacy.ts.
import { slices } from '../../base/concurrency/batcher.js';
import type { Drafts } from '../../store/lists/draft.js';
import { Kind } from '../../store/lists/list.js';
import { GUARDED_KINDS } from '../../store/lists/queries.js';
import { lockLists, saveLists } from '../../store/lists/store.js';
import {
  appendToLog,
  appendWithEvents,
  lockLog,
  type Change,
  type LogEntry,
} from '../../store/log/log.js';
import { IDS_PER_STATEMENT } from '../../store/sql/limits.js';
import { runLater } from '../../store/sql/connection/pipeline.js';
import type { Sql } from '../../store/sql/pool.js';
import { recountAuthors } from '../posts/authors.js';

export const guardedLists = (ids: readonly bigint[]) =>
  ids.flatMap((owner) => GUARDED_KINDS.map((kind) => ({ kind, owner })));

/** Those of the ids that are protected. It holds under the log's lock, or that of their followers. */
export async function readProtected(sql: Sql, ids: readonly bigint[]): Promise<Set<bigint>> {
  const found = new Set<bigint>();
  for (const slice of slices([...new Set(ids)], IDS_PER_STATEMENT)) {
    const rows = await sql.rows<[string]>(
      `SELECT id FROM users FORCE INDEX (PRIMARY) WHERE id IN (${slice.join()}) AND protected`,
    );
    for (const [id] of rows) found.add(BigInt(id));
  }
  return found;
}

/** Goes before `protected` is read or set. A follow takes the same locks, and so sees it whole. */
export const lockProtection = (sql: Sql, ids: readonly bigint[]): Promise<Drafts> =>
  lockLists(sql, { locks: guardedLists(ids) });

/**
 * Ends a transaction in which `protected` has changed for the `flipped`, whose lists are in `locked`.
 * The entry, which also has `change`, outdates every cached value that tells of their protection.
 */
export async function logProtection(
  sql: Sql,
  locked: Drafts,
  flipped: readonly bigint[],
  change: Change,
): Promise<LogEntry> {
  for (const list of guardedLists(flipped)) locked.list(list).touch();
  await saveLists(sql, locked.all);
  if (flipped.length === 0) return appendToLog(sql, change);
  const [head, owing, { lists, events }] = await Promise.all([
    lockLog(sql),
    sql.rows<[string]>(
      `SELECT u.id FROM users u WHERE u.id IN (${flipped.join()}) AND (` +
        '(SELECT 1 FROM timelines t FORCE INDEX (by_origin) WHERE t.origin = u.id LIMIT 1) OR ' +
        `(SELECT l.total FROM lists l WHERE l.owner = u.id AND l.kind = '${Kind['incoming-requests']}'))`,
    ),
    recountAuthors(
      sql,
      flipped.map((owner) => ({ owner })),
      0,
    ),
  ]);
  await owePrivacy(
    sql,
    owing.map(([id]) => BigInt(id)),
    head.seq + 1,
  );
  return appendWithEvents(sql, head, {
    ...change,
    lists: [...change.lists, ...locked.changed.map((draft) => draft.change), ...lists],
    events,
    standings: flipped.map(String),
  });
}

/** Needs the log's lock. `seq` is the number of the transaction's entry. */
export async function owePrivacy(sql: Sql, ids: readonly bigint[], seq: number): Promise<void> {
  if (ids.length === 0) return;
  await runLater(
    sql,
    `INSERT INTO owed_privacy (id, seq) VALUES ${ids.map((id) => `(${id},${seq})`).join()} ` +
      'ON DUPLICATE KEY UPDATE seq = VALUES(seq)',
  );
}
