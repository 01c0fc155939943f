// What both parts of an import of users do, on the connection that holds their stages.
import { readWithheld } from '../../../store/lists/withheld.js';
import type { Sql } from '../../../store/sql/pool.js';

/** The pool cannot lend the transaction, since no other connection sees the stages. */
export async function inTransaction<T>(sql: Sql, work: () => Promise<T>): Promise<T> {
  await sql.run('START TRANSACTION');
  try {
    const result = await work();
    await sql.run('COMMIT');
    return result;
  } catch (error) {
    await sql.run('ROLLBACK').catch(() => undefined);
    throw error;
  }
}

/** Makes and locks the users' rows. Gives those who were withheld after the check, and get none. */
export async function lockUsers(sql: Sql, ids: readonly string[]): Promise<bigint[]> {
  // Ids go in alone, since an upsert would take a clash of names for a clash of ids.
  await sql.run(
    `INSERT INTO users (id, look, lower_look) VALUES ${ids.map((id) => `(${id},NULL,NULL)`).join()} ` +
      'ON DUPLICATE KEY UPDATE id = id',
  );
  const withheld = [...(await readWithheld(sql, ids.map(BigInt)))];
  if (withheld.length === 0) return withheld;
  await sql.run(
    `DELETE FROM users WHERE id IN (${withheld.join()}) ` +
      'AND COALESCE(screen_name, name, data) IS NULL AND NOT protected',
  );
  return withheld;
}
