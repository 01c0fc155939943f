// The table `holders` has a row for each entry of an `indexed` kind, under the lock of its list.
import { slices } from '../../base/concurrency/batcher.js';
import { runLater } from '../sql/connection/pipeline.js';
import { DELETES_PER_STATEMENT, IDS_PER_STATEMENT } from '../sql/limits.js';
import type { Sql } from '../sql/pool.js';
import type { ListDraft } from './draft.js';
import { KIND_ROWS } from './kinds.js';
import { listCondition, listValues, quotedKind, type EntryRef } from './list.js';

const INDEXED = new Set(KIND_ROWS.filter(({ indexed }) => indexed).map(({ letter }) => letter));

export const isIndexed = ({ kind }: Pick<EntryRef, 'kind'>): boolean => INDEXED.has(kind);

/** Passes over entries of other kinds. */
export async function addHolders(sql: Sql, entries: readonly EntryRef[]): Promise<void> {
  for (const slice of slices(entries.filter(isIndexed), IDS_PER_STATEMENT)) {
    const rows = slice.map((entry) => `(${listValues(entry)},${entry.id})`);
    await runLater(
      sql,
      `INSERT INTO holders (owner, kind, id) VALUES ${rows.join()} ON DUPLICATE KEY UPDATE id = id`,
    );
  }
}

export async function saveHolders(sql: Sql, changed: readonly ListDraft[]): Promise<void> {
  const drafts = changed.filter(isIndexed);
  const removed = drafts.flatMap((draft) =>
    draft.removedIds.map((id) => `${listCondition(draft)} AND id=${id}`),
  );
  for (const slice of slices(removed, DELETES_PER_STATEMENT)) {
    await runLater(
      sql,
      `DELETE h FROM holders h FORCE INDEX (PRIMARY) WHERE ${slice.join(' OR ')}`,
    );
  }
  await addHolders(
    sql,
    drafts.flatMap(({ kind, owner, added }) =>
      added.flatMap((entry) => (entry ? { kind, owner, id: entry.id } : [])),
    ),
  );
}

/** SQL for the owners above `after` whose list of the kind holds the id, in order. */
export const holdersSql = (kind: string, id: bigint, after: bigint): string =>
  `SELECT owner FROM holders WHERE id = ${id} AND kind = ${quotedKind(kind)} ` +
  `AND owner > ${after} ORDER BY owner`;
