// An account that is suspended or erased is withheld: nobody is shown it, and it may not write.
import { withheldFromReads, withheldFromWrites } from '../../store/lists/withheld.js';

/** A user or an author, as loaded with the flag. */
export interface Account {
  id: bigint;
  withheld?: boolean;
}

export const isShownAccount = ({ withheld }: Account): boolean => !withheld;

/** The same in SQL, of all these expressions for ids. */
export const shownAccountsSql = (...ids: string[]): string =>
  ids
    .map((id) => `NOT EXISTS (SELECT 1 FROM withheld_accounts w WHERE w.id = ${id})`)
    .join(' AND ');

/** For a reader: throws a 404. */
export function mustBeShown(account: Account): void {
  if (!isShownAccount(account)) throw withheldFromReads(account.id);
}

/** For a writer, and for those whom a write names: throws a 403. */
export function mustBeActive(account: Account): void {
  if (!isShownAccount(account)) throw withheldFromWrites(account.id);
}
