// An erasure takes the account out of those of the application's lists that its callers named.
// Later calls may name more, so each kind has a row that keeps its own place.
import { applicationKind } from '../../store/lists/kinds.js';
import type { Sql } from '../../store/sql/pool.js';
import { removeFrom } from './lists.js';
import { START, type Phase } from './phase.js';

/** Needs the lock on the account's state. A kind that is under way starts again. */
export async function oweIdLists(sql: Sql, account: bigint, kinds: readonly string[]) {
  await sql.run(
    'INSERT INTO owed_id_lists (id, kind) VALUES ? ON DUPLICATE KEY UPDATE after_owner = -1',
    [kinds.map((kind) => [String(account), kind])],
  );
}

export const leaveIdLists: Phase = async (turn) => {
  const { sql, account } = turn;
  const [owed] = await sql.rows<[Buffer, string]>(
    `SELECT kind, after_owner FROM owed_id_lists WHERE id = ${account} ORDER BY kind LIMIT 1`,
  );
  if (!owed) return {};
  const [kind, after] = owed;
  const phase = removeFrom(applicationKind(kind.toString()));
  const { next, entry } = await phase({ ...turn, place: [BigInt(after), -1n] });
  const change = next
    ? `UPDATE owed_id_lists SET after_owner = ${next[0]}`
    : 'DELETE FROM owed_id_lists';
  await sql.run(`${change} WHERE id = ${account} AND kind = ?`, [kind]);
  return { entry, next: START };
};
