// The table `text_ids`, whose rows never change, and the sort of id that a database holds.
import type { Entries, Items } from '../../base/addon.js';
import { slices } from '../../base/concurrency/batcher.js';
import { runLater } from '../sql/connection/pipeline.js';
import { IDS_PER_STATEMENT } from '../sql/limits.js';
import type { Sql } from '../sql/pool.js';
import { itemsOf, numberOfText, textIn, type IdSort, type Texts } from './text.js';

/** Those that are stored. */
export async function readTexts(sql: Sql, ids: Iterable<bigint>): Promise<Map<bigint, string>> {
  const texts = new Map<bigint, string>();
  for (const slice of slices([...new Set(ids)], IDS_PER_STATEMENT)) {
    const rows = await sql.rows<[string, Buffer]>(
      `SELECT id, text FROM text_ids WHERE id IN (${slice.join()})`,
    );
    for (const [id, text] of rows) texts.set(BigInt(id), text.toString());
  }
  return texts;
}

const newestFirst = (entries: Entries): bigint[] =>
  Array.from({ length: entries.length / 2 }, (_, at) => entries.at(-1 - 2 * at) as bigint);

/** The items of each run of entries. */
export async function readItems(sql: Sql, runs: readonly Entries[]): Promise<Items[]> {
  const ids = runs.map(newestFirst);
  const texts = await readTexts(sql, ids.flat());
  return ids.map((run) => itemsOf(run.map((id) => textIn(texts, id))));
}

type Numbered = readonly [id: bigint, text: string];

/** In the order of the key, so that two writers cannot deadlock. */
const numbered = (texts: Iterable<string>): Numbered[] =>
  Array.from(new Set(texts), (text) => [numberOfText(text), text] as const).sort(
    ([one], [other]) => (one < other ? -1 : 1),
  );

const rowOf = ([id, text]: Numbered): string => `(${id},x'${Buffer.from(text).toString('hex')}')`;

/**
 * For the transaction that uses their numbers, once it has all its other locks. It takes no round trip,
 * so a number that is another text's fails the transaction, as a bad row.
 */
export async function addTexts(sql: Sql, texts: Iterable<string>): Promise<void> {
  for (const slice of slices(numbered(texts), IDS_PER_STATEMENT)) {
    await runLater(
      sql,
      `INSERT INTO text_ids (id, text) VALUES ${slice.map(rowOf).join()} ` +
        'ON DUPLICATE KEY UPDATE text = IF(text = VALUES(text), text, NULL)',
    );
  }
}

/** Comes before anything is stored under their numbers. Gives those whose number is another's. */
export async function storeTexts(sql: Sql, texts: Iterable<string>): Promise<Set<string>> {
  const refused = new Set<string>();
  for (const slice of slices(numbered(texts), IDS_PER_STATEMENT)) {
    const { affectedRows } = await sql.run(
      `INSERT IGNORE INTO text_ids (id, text) VALUES ${slice.map(rowOf).join()}`,
    );
    if (affectedRows === slice.length) continue;
    const stored: Texts = await readTexts(
      sql,
      slice.map(([id]) => id),
    );
    for (const [id, text] of slice) if (stored.get(id) !== text) refused.add(text);
  }
  return refused;
}

/** The first process to use a database decides. */
export async function settleSort(primary: Sql, sort: IdSort): Promise<void> {
  if (await readSort(primary)) return;
  await primary.run("UPDATE log_head SET id_sort = ? WHERE id = 1 AND id_sort = ''", [sort]);
}

/** Empty until then. */
export async function readSort(sql: Sql): Promise<string> {
  const [row] = await sql.rows<[Buffer]>('SELECT id_sort FROM log_head WHERE id = 1');
  return row?.[0].toString() ?? '';
}

export const otherSort = (sort: IdSort, held: string): [fault: string, cure: string] => [
  `The setting ids is ${sort}, but the database was first used with ids=${held}, and that is fixed.`,
  `Set ids to ${held}, or start on an empty database and import the data as files.`,
];

export async function mustHoldSort(sql: Sql, sort: IdSort): Promise<void> {
  const held = await readSort(sql);
  if (held !== sort) throw new Error(otherSort(sort, held).join(' '));
}
