import { uniqBy } from 'es-toolkit/array/uniqBy';
import { listOf, MOST_LISTS, selectLists } from '../../../social/curated/store.js';
import { insertList } from '../../../social/curated/writes.js';
import { readWithheld } from '../../../store/lists/withheld.js';
import { lockLog } from '../../../store/log/log.js';
import type { Sql } from '../../../store/sql/pool.js';
import { selectFor } from '../posts/stored.js';
import type { Dated } from '../row-load.js';
import type { MemberRow } from './read.js';

/** A row's list, and whether that row made it; or why it has none. */
export type Found = { id: bigint; isNew: boolean } | 'withheld' | 'over_limit';

const keyOf = ({ owner, name }: Pick<MemberRow, 'owner' | 'name'>): string => `${owner} ${name}`;

async function countOwned(sql: Sql, owners: readonly bigint[]): Promise<Map<bigint, number>> {
  const rows = await selectFor<[string, unknown]>(
    sql,
    owners.map(String),
    (some) =>
      `SELECT owner, COUNT(*) FROM curated_lists WHERE owner IN (${some.join()}) GROUP BY owner`,
  );
  return new Map(rows.map(([owner, count]) => [BigInt(owner), Number(count)]));
}

/** The ids of each owner's lists of each name, oldest first. */
async function readNamesakes(sql: Sql, rows: readonly MemberRow[]) {
  const ids = new Map(rows.map((row): [string, bigint[]] => [keyOf(row), []]));
  const named = uniqBy(rows, keyOf);
  const stored = await selectLists(
    sql,
    `WHERE ${named.map(({ owner }) => `owner = ${owner} AND name = ?`).join(' OR ')} ORDER BY id`,
    named.map(({ name }) => name),
  );
  for (const list of stored.map(listOf)) ids.get(keyOf(list))?.push(list.id);
  return ids;
}

/** Finds each row's list by owner and name, or makes it. It takes the log's lock. */
export async function findLists(sql: Sql, rows: readonly Dated<MemberRow>[]) {
  await lockLog(sql);
  const owners = rows.map(({ owner }) => owner);
  const withheld = await readWithheld(sql, owners);
  const owned = await countOwned(sql, owners);
  const namesakes = await readNamesakes(sql, rows);
  let made = 0;

  async function find(row: Dated<MemberRow>): Promise<Found> {
    const { owner, name, namesake, description, isPublic = false, createdMs } = row;
    if (withheld.has(owner)) return 'withheld';
    const ids = namesakes.get(keyOf(row)) as bigint[];
    const lacking = Math.max(0, namesake - ids.length);
    const total = (owned.get(owner) ?? 0) + lacking;
    if (lacking > 0 && total > MOST_LISTS) return 'over_limit';
    // Any that it comes after are made too, so that the next run finds it at its number.
    while (ids.length < namesake) {
      const details = { name, description, isPublic: isPublic && ids.length + 1 === namesake };
      ids.push((await insertList(sql, owner, details, { createdMs, imported: true })).list.id);
    }
    owned.set(owner, total);
    made += lacking;
    return { id: ids[namesake - 1] as bigint, isNew: lacking > 0 };
  }

  const found: Found[] = [];
  for (const row of rows) found.push(await find(row));
  return { found, made };
}
