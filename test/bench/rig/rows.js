// Rows written straight into MariaDB's tables, for sizes that the API would take minutes to reach.
export const FIRST_AUTHOR = 1000;
export const LAST_ID = 2 ** 40;
const POSTS_EACH = 20;

/** At scattered times. */
export async function insertTimelines(stack, count) {
  const authors = `seq_${FIRST_AUTHOR}_to_${FIRST_AUTHOR + count - 1} a`;
  await stack.sql(
    `INSERT INTO timelines (owner, kind, id, flags)
     SELECT a.seq, 'P', CONV(LEFT(MD5(a.seq * 100 + n.seq), 10), 16, 10), 0
     FROM ${authors} STRAIGHT_JOIN seq_1_to_${POSTS_EACH} n`,
  );
  await stack.sql(
    `INSERT IGNORE INTO posts (id, author, text) SELECT id, owner, REPEAT('x', 110) FROM timelines ORDER BY id`,
  );
  await stack.sql(
    `INSERT INTO lists (owner, kind, version, total) SELECT seq, 'P', 1, ${POSTS_EACH} FROM ${authors}`,
  );
  await stack.sql(`UPDATE log_head SET last_id = ${LAST_ID}`);
}

/** Posts by one whom nobody follows, with the ids from `maxId` downwards. */
export const insertCrowd = (stack, maxId, count) =>
  stack.sql(
    `INSERT INTO posts (id, author, text) SELECT ${maxId} - seq, ${FIRST_AUTHOR - 1}, REPEAT('x', 110) FROM seq_0_to_${count - 1}`,
  );

/** One side of some edges. `id` is SQL for the entry numbered `seq`, from 0. */
export async function insertList(stack, { owner, kind, count, id }) {
  await stack.sql(
    `INSERT INTO entries (owner, kind, pos, id, created_ms)
     SELECT ${owner}, '${kind}', seq + 2, ${id}, 0 FROM seq_0_to_${count - 1}`,
  );
  await stack.sql(
    `INSERT INTO lists (owner, kind, version, total, oldest_pos, newest_pos, next_pos)
     VALUES (${owner}, '${kind}', 1, ${count}, 2, ${count + 1}, ${count + 2})`,
  );
}
