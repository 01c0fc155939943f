import { slices } from '../../base/concurrency/batcher.js';
import type { Summary } from '../../base/addon.js';
import { DELETES_PER_STATEMENT } from '../sql/limits.js';
import { loadRows } from '../sql/load-rows.js';
import { runLater } from '../sql/connection/pipeline.js';
import type { Sql } from '../sql/pool.js';
import { Drafts, ListDraft } from './draft.js';
import { saveHolders } from './holders.js';
import { ListMap } from './list-map.js';
import { listCondition, listValues, type EntryRef, type ListRef } from './list.js';
import { readOwnedSummaries, readPositions, readSummaries } from './queries.js';

const ROWS_PER_STATEMENT = 10_000;
export const ENTRY_COLUMNS = 'owner, kind, pos, id, created_ms';
const FEWEST_ROWS_TO_LOAD = 2000;

export function inLockOrder(a: ListRef, b: ListRef): number {
  if (a.owner !== b.owner) return a.owner < b.owner ? -1 : 1;
  return a.kind < b.kind ? -1 : 1;
}

/** The next statement is written while the server runs the last. */
async function insertRows<Item>(
  sql: Sql,
  start: string,
  items: readonly Item[],
  rowOf: (item: Item) => string,
  end = '',
): Promise<void> {
  let running: Promise<unknown> | undefined;
  for (const slice of slices(items, ROWS_PER_STATEMENT)) {
    const statement = `${start} VALUES (${slice.map(rowOf).join('),(')}) ${end}`;
    await running;
    running = runLater(sql, statement);
  }
  await running;
}

/** The lists must be distinct, and in lock order. One that has no row gets one, of version 0. */
export function takeLocks(sql: Sql, lists: readonly ListRef[]): Promise<void> {
  const unchanged = 'ON DUPLICATE KEY UPDATE version = version';
  return insertRows(sql, 'INSERT INTO lists (owner, kind)', lists, listValues, unchanged);
}

/**
 * Removes the rows that were made only to be locked. Their locks last until the commit, and whoever
 * waits for one in `takeLocks` then makes the row again.
 */
export async function dropUnwritten(sql: Sql, lists: readonly ListRef[]): Promise<void> {
  for (const slice of slices(lists, DELETES_PER_STATEMENT)) {
    const where = slice.map(listCondition).join(' OR ');
    await runLater(
      sql,
      `DELETE l FROM lists l FORCE INDEX (PRIMARY) WHERE (${where}) AND version = 0`,
    );
  }
}

export interface Claims {
  /** Entries to ask about, add or remove. Their lists are locked. */
  probes?: readonly EntryRef[];
  /** Further lists to lock. */
  locks?: readonly ListRef[];
  /** Entries only to ask about, which the other locks keep from changing. */
  peeks?: readonly EntryRef[];
}

/** Locks the lists, then reads them and finds the entries asked about. */
export async function lockLists(
  sql: Sql,
  { probes = [], locks = [], peeks = [] }: Claims,
): Promise<Drafts> {
  const claimed = ListMap.of([...locks, ...probes]);
  const locked = claimed.values().sort(inLockOrder);
  await takeLocks(sql, locked);
  const lists = locked.concat(ListMap.of(peeks.filter((entry) => !claimed.get(entry))).values());
  const summaries = await readOwnedSummaries(sql, lists);
  const drafts = lists.map((list, index) => new ListDraft(list, summaries[index] as Summary));

  const byList = ListMap.of(drafts);
  const draftOf = (entry: EntryRef) => byList.get(entry) as ListDraft;
  const asked = probes.concat(peeks);
  for (const entry of asked) draftOf(entry).learn(entry.id, undefined);
  const uncertain = asked.filter((entry) => draftOf(entry).summary.count > 0);
  const positions = await readPositions(sql, uncertain);
  uncertain.forEach((entry, index) => draftOf(entry).learn(entry.id, positions[index]));
  return new Drafts(drafts.slice(0, locked.length), byList);
}

/** For lists that another lock keeps from changing. Its reads share a round trip. */
export async function readLists(sql: Sql, probes: readonly EntryRef[]): Promise<Drafts> {
  const lists = ListMap.of(probes).values();
  const [summaries, positions] = await Promise.all([
    readSummaries(sql, lists),
    readPositions(sql, probes),
  ]);
  const drafts = lists.map((list, index) => new ListDraft(list, summaries[index] as Summary));
  const byList = ListMap.of(drafts);
  probes.forEach((entry, index) => byList.get(entry)?.learn(entry.id, positions[index]));
  return new Drafts(drafts, byList);
}

async function deleteEntries(sql: Sql, drafts: readonly ListDraft[]): Promise<void> {
  const conditions = drafts.flatMap((draft) =>
    draft.removedPositions.map((at) => `${listCondition(draft)} AND pos=${at}`),
  );
  for (const slice of slices(conditions, DELETES_PER_STATEMENT)) {
    // Only the multi-table form takes an index hint, and a scan would lock other lists' rows.
    await runLater(
      sql,
      `DELETE e FROM entries e FORCE INDEX (PRIMARY) WHERE ${slice.join(' OR ')}`,
    );
  }
}

/** For entries that end while their user is suspended. Needs their lists' locks. */
export async function deleteHiddenEntries(sql: Sql, entries: readonly EntryRef[]): Promise<void> {
  for (const slice of slices(entries, DELETES_PER_STATEMENT)) {
    const where = slice.map((entry) => `${listCondition(entry)} AND id = ${entry.id}`);
    await runLater(
      sql,
      `DELETE h FROM hidden_entries h FORCE INDEX (PRIMARY) WHERE ${where.join(' OR ')}`,
    );
  }
}

function* addedRows(drafts: readonly ListDraft[]): Generator<string> {
  for (const draft of drafts) {
    const list = listValues(draft);
    for (const entry of draft.added) {
      if (entry) yield `${list},${entry.position},${entry.id},${entry.createdMs}`;
    }
  }
}

/** `rows` gives about `count` rows of ENTRY_COLUMNS, as `loadRows` takes them. */
export async function insertEntries(
  sql: Sql,
  count: number,
  rows: () => Iterable<string>,
  mayStream = true,
): Promise<void> {
  const many = mayStream && count >= FEWEST_ROWS_TO_LOAD;
  if (many && (await loadRows(sql, 'entries', ENTRY_COLUMNS, rows()))) return;
  const start = `INSERT INTO entries (${ENTRY_COLUMNS})`;
  const slice: string[] = [];
  for (const row of rows()) {
    if (slice.push(row) === ROWS_PER_STATEMENT)
      await insertRows(sql, start, slice.splice(0), String);
  }
  await insertRows(sql, start, slice, String);
}

/** The server finds them by itself, so that no round trip waits for them. */
async function mendEnds(sql: Sql, drafts: readonly ListDraft[]): Promise<void> {
  const end = (draft: ListDraft, direction: string): string =>
    `WHEN ${listCondition(draft)} THEN (SELECT pos FROM entries FORCE INDEX (PRIMARY) ` +
    `WHERE ${listCondition(draft)} AND pos BETWEEN ${draft.summary.oldest} AND ${draft.summary.newest} ` +
    `ORDER BY pos ${direction} LIMIT 1)`;
  for (const slice of slices(drafts, DELETES_PER_STATEMENT)) {
    const ends = (direction: string): string =>
      `COALESCE(CASE ${slice.map((draft) => end(draft, direction)).join(' ')} END, 0)`;
    await runLater(
      sql,
      `UPDATE lists FORCE INDEX (PRIMARY) SET oldest_pos = ${ends('ASC')}, ` +
        `newest_pos = ${ends('DESC')} WHERE ${slice.map(listCondition).join(' OR ')}`,
    );
  }
}

export function writeSummaries<Item extends { summary: Summary }>(
  sql: Sql,
  items: readonly Item[],
  listOf: (item: Item) => ListRef,
): Promise<void> {
  const columns = ['version', 'total', 'oldest_pos', 'newest_pos', 'next_pos'];
  return insertRows(
    sql,
    `INSERT INTO lists (owner, kind, ${columns.join()})`,
    items,
    (item) => {
      const { version, count, oldest, newest, next } = item.summary;
      return `${listValues(listOf(item))},${version},${count},${oldest},${newest},${next}`;
    },
    `ON DUPLICATE KEY UPDATE ${columns.map((name) => `${name} = VALUES(${name})`).join()}`,
  );
}

/** Takes all that were locked, changed or not. Streaming many entries is faster, but takes round trips. */
export async function saveLists(
  sql: Sql,
  locked: readonly ListDraft[],
  mayStream = true,
): Promise<void> {
  await dropUnwritten(
    sql,
    locked.filter(({ summary }) => summary.version === 0),
  );
  const changed = locked.filter((draft) => draft.changed);
  await deleteEntries(sql, changed);
  const additions = changed.reduce((sum, { added }) => sum + added.length, 0);
  await insertEntries(sql, additions, () => addedRows(changed), mayStream);
  await saveHolders(sql, changed);
  await writeSummaries(sql, changed, (draft) => draft);
  await mendEnds(
    sql,
    changed.filter((draft) => !draft.endsKnown),
  );
}
