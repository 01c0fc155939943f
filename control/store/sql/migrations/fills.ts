// Work on every stored post that a migration owes, and so does the restore of an older snapshot.
import type { Sql } from '../pool.js';

const POSTS_AT_ONCE = 5000;

/** Does the posts with ids above `after` and up to `last`. With no `last`, all are done. */
export type Fill = (sql: Sql, after: bigint, last: string | undefined) => Promise<void>;

/** One piece, in the caller's transaction. Gives its last id, or at the end nothing. */
export async function fillPiece(sql: Sql, fill: Fill, after: bigint): Promise<bigint | undefined> {
  const [[last] = []] = await sql.rows<[string | null]>(
    `SELECT MAX(id) FROM (SELECT id FROM posts WHERE id > ${after} ORDER BY id LIMIT ${POSTS_AT_ONCE}) piece`,
  );
  await fill(sql, after, last ?? undefined);
  return last == null ? undefined : BigInt(last);
}

/** Each piece commits with its place, in this column of `log_head`, so a kill loses one at most. */
export const inPieces =
  (column: string, fill: Fill) =>
  async (sql: Sql): Promise<void> => {
    for (let more = true; more;) {
      await sql.run('START TRANSACTION');
      const [[place = '-1'] = []] = await sql.rows<[string]>(
        `SELECT ${column} FROM log_head WHERE id = 1 FOR UPDATE`,
      );
      const next = await fillPiece(sql, fill, BigInt(place));
      more = next !== undefined;
      if (more) await sql.run(`UPDATE log_head SET ${column} = ${next} WHERE id = 1`);
      await sql.run('COMMIT');
    }
  };
