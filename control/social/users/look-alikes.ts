import { slices } from '../../base/concurrency/batcher.js';
import { unavailable } from '../../base/errors.js';
import type { Sql } from '../../store/sql/pool.js';
import { IDS_PER_STATEMENT } from '../../store/sql/limits.js';
import { looksOf, type Looks } from './looks.js';

const INDEXED_AT_ONCE = 500;

const UNINDEXED = 'users FORCE INDEX (by_look) WHERE look = 0';

export interface Holder {
  id: bigint;
  screenName: string;
  looks: Looks;
}

/** Gives looks to some of the names that an older Skein stored. False once none is left. */
export async function indexSomeNames(sql: Sql): Promise<boolean> {
  const rows = await sql.rows<[string, string | null]>(
    `SELECT id, screen_name FROM ${UNINDEXED} LIMIT ${INDEXED_AT_ONCE}`,
  );
  if (rows.length === 0) return false;
  const looks = rows.map(([, screenName]) => (screenName === null ? [] : looksOf(screenName)));
  const cases = (which: 0 | 1): string =>
    rows.map(([id], index) => `WHEN ${id} THEN ${looks[index]?.[which] ?? 'NULL'}`).join(' ');
  // A user who was renamed meanwhile has looks already.
  await sql.run(
    `UPDATE users FORCE INDEX (PRIMARY) SET look = CASE id ${cases(0)} END, ` +
      `lower_look = CASE id ${cases(1)} END ` +
      `WHERE id IN (${rows.map(([id]) => id).join()}) AND look = 0`,
  );
  return rows.length === INDEXED_AT_ONCE;
}

/** The rows of `users`, or of a table with its columns, that have any of these looks. */
export async function readHolders(
  sql: Sql,
  table: string,
  wanted: readonly string[],
): Promise<Holder[]> {
  const holders = new Map<string, Holder>();
  for (const slice of slices([...new Set(wanted)], IDS_PER_STATEMENT)) {
    // A temporary table may be named only once in a statement.
    const reads = ['look', 'lower_look'].map((column) =>
      sql.rows<[string, string, ...Looks]>(
        `SELECT id, screen_name, look, lower_look FROM ${table} FORCE INDEX (by_${column}) ` +
          `WHERE ${column} IN (${slice.join()})`,
      ),
    );
    for (const [id, screenName, ...looks] of (await Promise.all(reads)).flat()) {
      holders.set(id, { id: BigInt(id), screenName, looks });
    }
  }
  return [...holders.values()];
}

/**
 * The users whose names have any of these looks. No unique key can guard them, so a writer asks
 * this under the log's lock, which every writer of names holds until its commit.
 */
export async function readAlike(sql: Sql, wanted: readonly string[]): Promise<Holder[]> {
  const [unindexed, holders] = await Promise.all([
    sql.rows(`SELECT 1 FROM ${UNINDEXED} AND name_key IS NOT NULL LIMIT 1`),
    readHolders(sql, 'users', wanted),
  ]);
  if (unindexed.length > 0) {
    throw unavailable('The stored screen names are still being indexed. Try again shortly.');
  }
  return holders;
}
