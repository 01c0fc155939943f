import { slices } from '../concurrency/batcher.js';
import type { Summary } from '../native/addon.js';
import { loadRows } from '../sql/load-rows.js';
import type { Sql } from '../sql/pool.js';
import { Drafts, ListDraft } from './draft.js';
import { listCondition, ListMap, listValues, type EntryRef, type ListRef } from './list.js';
import { RANGES_PER_STATEMENT, readPositions, readSummaries } from './queries.js';

const ROWS_PER_STATEMENT = 10_000;
const ENTRY_COLUMNS = 'owner, kind, pos, id, created_ms';
const FEWEST_ROWS_TO_LOAD = 2000;

function inLockOrder(a: ListRef, b: ListRef): number {
  if (a.owner !== b.owner) return a.owner < b.owner ? -1 : 1;
  return a.kind < b.kind ? -1 : 1;
}

async function insertRows(sql: Sql, start: string, rows: string[], end = ''): Promise<void> {
  for (const slice of slices(rows, ROWS_PER_STATEMENT)) {
    await sql.run(`${start} VALUES ${slice.join()} ${end}`);
  }
}

export interface Claims {
  /** Entries to ask about, add or remove. Their lists are locked. */
  probes: readonly EntryRef[];
  /** Further lists to lock. */
  locks?: readonly ListRef[];
  /** Entries only to ask about, which the other locks keep from changing. */
  peeks?: readonly EntryRef[];
}

async function peek(sql: Sql, entries: readonly EntryRef[]): Promise<ListMap<Set<bigint>>> {
  const distinct = new ListMap<ListRef>();
  for (const entry of entries) distinct.set(entry, entry);
  const lists = distinct.values();
  const found = new ListMap<Set<bigint>>();
  (await readSummaries(sql, lists)).forEach(({ count }, index) => {
    if (count > 0) found.set(lists[index] as ListRef, new Set());
  });
  const uncertain = entries.filter((entry) => found.get(entry));
  const positions = await readPositions(sql, uncertain);
  uncertain.forEach((entry, index) => {
    if (positions[index] !== undefined) found.get(entry)?.add(entry.id);
  });
  return found;
}

/** Locks the lists, then reads them and finds the entries asked about. */
export async function lockLists(
  sql: Sql,
  { probes, locks = [], peeks = [] }: Claims,
): Promise<Drafts> {
  const distinct = new ListMap<ListRef>();
  for (const list of locks) distinct.set(list, list);
  for (const list of probes) distinct.set(list, list);
  const lists = distinct.values().sort(inLockOrder);
  await insertRows(
    sql,
    'INSERT INTO lists (owner, kind)',
    lists.map((list) => `(${listValues(list)})`),
    'ON DUPLICATE KEY UPDATE version = version',
  );
  const summaries = await readSummaries(sql, lists);
  const drafts = new Drafts(
    lists.map((list, index) => new ListDraft(list, summaries[index] as Summary)),
    await peek(
      sql,
      peeks.filter((entry) => !distinct.get(entry)),
    ),
  );

  const asked = probes.concat(peeks.filter((entry) => distinct.get(entry)));
  const uncertain = asked.filter((probe) => {
    const draft = drafts.list(probe);
    draft.learn(probe.id, undefined);
    return draft.summary.count > 0;
  });
  const positions = await readPositions(sql, uncertain);
  uncertain.forEach((probe, index) => {
    drafts.list(probe).learn(probe.id, positions[index]);
  });
  return drafts;
}

async function deleteEntries(sql: Sql, drafts: readonly ListDraft[]): Promise<void> {
  const conditions = drafts.flatMap((draft) =>
    draft.removedPositions.map((at) => `${listCondition(draft)} AND pos=${at}`),
  );
  for (const slice of slices(conditions, RANGES_PER_STATEMENT)) {
    // Only the multi-table form takes an index hint, and a scan would lock other lists' rows.
    await sql.run(`DELETE e FROM entries e FORCE INDEX (PRIMARY) WHERE ${slice.join(' OR ')}`);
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

async function insertEntries(sql: Sql, drafts: readonly ListDraft[]): Promise<void> {
  const many = drafts.reduce((sum, { added }) => sum + added.length, 0) >= FEWEST_ROWS_TO_LOAD;
  if (many && (await loadRows(sql, 'entries', ENTRY_COLUMNS, addedRows(drafts)))) return;
  const rows = Array.from(addedRows(drafts), (row) => `(${row})`);
  await insertRows(sql, `INSERT INTO entries (${ENTRY_COLUMNS})`, rows);
}

async function findEnds(sql: Sql, drafts: readonly ListDraft[]): Promise<void> {
  const end = (draft: ListDraft, direction: string): string =>
    `(SELECT pos FROM entries FORCE INDEX (PRIMARY) WHERE ${listCondition(draft)} ` +
    `AND pos BETWEEN ${draft.summary.oldest} AND ${draft.summary.newest} ` +
    `ORDER BY pos ${direction} LIMIT 1)`;
  for (const slice of slices(drafts, 100)) {
    const columns = slice.flatMap((draft) => [end(draft, 'ASC'), end(draft, 'DESC')]);
    const [ends = []] = await sql.rows<string[]>(`SELECT ${columns.join()}`);
    slice.forEach((draft, index) => {
      draft.summary.oldest = Number(ends[index * 2]);
      draft.summary.newest = Number(ends[index * 2 + 1]);
    });
  }
}

function updateSummaries(sql: Sql, drafts: readonly ListDraft[]): Promise<void> {
  const columns = ['version', 'size', 'oldest_pos', 'newest_pos', 'next_pos'];
  return insertRows(
    sql,
    `INSERT INTO lists (owner, kind, ${columns.join()})`,
    drafts.map((draft) => {
      const { version, count, oldest, newest, next } = draft.summary;
      return `(${listValues(draft)},${[version, count, oldest, newest, next].join()})`;
    }),
    `ON DUPLICATE KEY UPDATE ${columns.map((name) => `${name} = VALUES(${name})`).join()}`,
  );
}

export async function saveLists(sql: Sql, changed: readonly ListDraft[]): Promise<void> {
  await deleteEntries(sql, changed);
  await insertEntries(sql, changed);
  await findEnds(
    sql,
    changed.filter((draft) => !draft.endsKnown),
  );
  await updateSummaries(sql, changed);
}
