// An account that is suspended or erased is withheld: nobody is shown it, and it may not write.
import { readWithheld, withheldFromReads, withheldFromWrites } from '../../store/lists/withheld.js';
import type { Sql } from '../../store/sql/pool.js';

/** A user or an author, as loaded with the flag. */
export interface Account {
  id: bigint;
  withheld?: boolean;
}

export const isShownAccount = ({ withheld }: Pick<Account, 'withheld'>): boolean => !withheld;

/** The same in SQL, of all these expressions for ids. */
export const shownAccountsSql = (...ids: string[]): string =>
  ids
    .map((id) => `NOT EXISTS (SELECT 1 FROM withheld_accounts w WHERE w.id = ${id})`)
    .join(' AND ');

export async function readShownAccounts(sql: Sql, ids: readonly bigint[]): Promise<bigint[]> {
  const withheld = await readWithheld(sql, ids);
  return ids.filter((id) => !withheld.has(id));
}

export const readAccount = async (sql: Sql, id: bigint): Promise<Account> => ({
  id,
  withheld: (await readWithheld(sql, [id])).has(id),
});

/** Whether the hub may offer this user's feed. */
export async function hasFeed(sql: Sql, id: bigint): Promise<boolean> {
  const closed = await sql.rows(`SELECT 1 FROM users WHERE id = ${id} AND protected`);
  return closed.length === 0 && isShownAccount(await readAccount(sql, id));
}

/** For a reader: throws a 404. */
export function mustBeShown(account: Account): void {
  if (!isShownAccount(account)) throw withheldFromReads(account.id);
}

/** For a writer, and for those whom a write names: throws a 403. */
export function mustBeActive(account: Account): void {
  if (!isShownAccount(account)) throw withheldFromWrites(account.id);
}
