import { equal } from 'node:assert/strict';
import { createConnection } from 'mysql2/promise';
import { EMPTY_LIST, Kind } from '../../../dist/store/lists/list.js';

const FIRST_POSITION = EMPTY_LIST.next;
const ROWS_PER_STATEMENT = 500_000;
/** How full random insertions leave an index. A packed one would split on every new follow. */
const FILL_PERCENT = 70;
const SMALL_ID_PRIME = 9_999_991;

/** The page of `count` followers that has `older` more below it. */
export const pagePath = (owner, count, older) =>
  `/1.1/followers/ids.json?user_id=${owner}&count=${count}&cursor=${FIRST_POSITION + older + count}`;

async function insertList(sql, { owner, size, smallIds, name }) {
  const list = `${owner}, '${Kind.followers}'`;
  const uuid = `INSERT(INSERT(INSERT(INSERT(MD5(seq + ${owner}), 21, 0, '-'), 17, 0, '-'), 13, 0, '-'), 9, 0, '-')`;
  const number = smallIds
    ? `(seq * 6180339 + ${owner % 1000n}) % ${SMALL_ID_PRIME}`
    : `1000000000000000000 + 7 * CAST(CONV(LEFT(MD5(seq + ${owner}), 15), 16, 10) AS SIGNED)`;
  const id = name ? `CAST(CONV(LEFT(SHA2(${uuid}, 256), 16), 16, 10) AS UNSIGNED) >> 1` : number;
  const newest = FIRST_POSITION + size - 1;
  for (let from = FIRST_POSITION; from <= newest; from += ROWS_PER_STATEMENT) {
    await sql.query(
      `INSERT INTO entries (owner, kind, pos, id, created_ms)
       SELECT ${list}, seq, ${id}, 1700000000000 + seq
       FROM seq_${from}_to_${Math.min(newest, from + ROWS_PER_STATEMENT - 1)}`,
    );
  }
  if (name) {
    await sql.query(
      `INSERT INTO text_ids SELECT ${id}, ${uuid} FROM seq_${FIRST_POSITION}_to_${newest} UNION ALL SELECT ${owner}, ?`,
      [name],
    );
  }
  await sql.query(
    `INSERT INTO lists (owner, kind, version, total, oldest_pos, newest_pos, next_pos)
     VALUES (${list}, 1, ${size}, ${FIRST_POSITION}, ${newest}, ${newest + 1})`,
  );
}

/**
 * Writes follower lists, each {owner, size}, of scattered 19-digit ids straight into the tables of
 * a stack that has not read them yet. The followers' own lists of friends are left out.
 * A list with `smallIds` has them scattered below ten million instead. One whose owner has a text id,
 * its `name`, has UUIDs.
 */
export async function loadFollowerLists(stack, lists) {
  const { database } = stack.settings.mysql;
  const sql = await createConnection({ socketPath: stack.mysqlSocket, user: 'root', database });
  const definition = async () => (await sql.query('SHOW CREATE TABLE entries'))[0];
  try {
    const migrated = JSON.stringify(await definition());
    // Sorting the index once is several times quicker than inserting into it at random.
    await sql.query('ALTER TABLE entries DROP KEY by_id');
    for (const list of lists.toSorted((a, b) => Number(a.owner - b.owner))) {
      await insertList(sql, list);
    }
    await sql.query(`SET GLOBAL innodb_fill_factor = ${FILL_PERCENT}`);
    await sql.query('ALTER TABLE entries ADD UNIQUE KEY by_id (owner, kind, id)');
    equal(JSON.stringify(await definition()), migrated, 'the loader is behind the migrations');
    await sql.query('ANALYZE TABLE entries, lists');
    // Writes the dirty pages now, so that no measurement pays for them.
    await sql.query('FLUSH TABLES entries, lists FOR EXPORT');
  } finally {
    await sql.end();
  }
}
