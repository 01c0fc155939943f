// An entry is hidden exactly while its id is withheld, whatever its owner's state. So the two ends
// of an edge go and come back independently.
import { saveAndLog } from '../../store/lists/commit.js';
import type { Drafts } from '../../store/lists/draft.js';
import { Kind, listCondition, MAX_ID, quotedKind, type EntryRef } from '../../store/lists/list.js';
import { ENTRY_COLUMNS, lockLists } from '../../store/lists/store.js';
import type { Sql } from '../../store/sql/pool.js';
import { keepErasedFollows } from '../../social/graph/former-followers.js';
import type { Advance, Phase, Place, Turn } from './phase.js';

const ENTRIES_PER_TURN = 500;
const LISTS_SCANNED_PER_TURN = 20_000;

const selectIds = async (sql: Sql, query: string): Promise<bigint[]> =>
  (await sql.rows<[string]>(query)).map(([id]) => BigInt(id));

function placeAfter(ids: readonly bigint[]): Place | undefined {
  const last = ids[ENTRIES_PER_TURN - 1];
  return last === undefined ? undefined : [last, -1n];
}

const naming = (id: bigint, kind: string, owners: readonly bigint[]): string =>
  `id = ${id} AND kind = ${quotedKind(kind)} AND owner IN (${owners.join()})`;

async function remove(sql: Sql, probes: EntryRef[]): Promise<Drafts> {
  const drafts = await lockLists(sql, { probes });
  for (const entry of probes) drafts.list(entry).remove(entry.id);
  return drafts;
}

async function hide({ sql, account: id }: Turn, kind: string, owners: bigint[]) {
  if (owners.length === 0) return undefined;
  const drafts = await remove(
    sql,
    owners.map((owner) => ({ kind, owner, id })),
  );
  await sql.run(
    `INSERT INTO hidden_entries (${ENTRY_COLUMNS}) SELECT ${ENTRY_COLUMNS} ` +
      `FROM entries FORCE INDEX (by_id) WHERE ${naming(id, kind, owners)}`,
  );
  return saveAndLog(sql, drafts);
}

/** The next ids of an own list, hidden ones too. One statement, as they may move at any time. */
function readOwn({ sql, account, place: [after] }: Turn, kind: string): Promise<bigint[]> {
  const limit = `ORDER BY id LIMIT ${ENTRIES_PER_TURN}`;
  const from = (table: string): string =>
    `(SELECT id FROM ${table} WHERE ${listCondition({ kind, owner: account })} AND id > ${after} ${limit})`;
  return selectIds(
    sql,
    `${from('entries FORCE INDEX (by_id)')} UNION ${from('hidden_entries FORCE INDEX (PRIMARY)')} ${limit}`,
  );
}

/** Hides the account in the `kind` lists of those in its own list of the kind `foundIn`. */
export const hideFrom =
  (kind: string, foundIn: string): Phase =>
  async (turn) => {
    const owners = await readOwn(turn, foundIn);
    return { entry: await hide(turn, kind, owners), next: placeAfter(owners) };
  };

/** Nothing lists who mutes an account, so this asks every list of mutes. */
export async function hideFromMutes(turn: Turn): Promise<Advance> {
  const { sql, account, place } = turn;
  const [end] = await selectIds(
    sql,
    `SELECT owner FROM lists FORCE INDEX (PRIMARY) WHERE owner > ${place[0]} ` +
      `ORDER BY owner LIMIT 1 OFFSET ${LISTS_SCANNED_PER_TURN}`,
  );
  const owners = await selectIds(
    sql,
    'SELECT l.owner FROM lists l FORCE INDEX (PRIMARY) STRAIGHT_JOIN entries e FORCE INDEX (by_id) ' +
      `ON e.owner = l.owner AND e.kind = l.kind AND e.id = ${account} ` +
      `WHERE l.owner > ${place[0]} AND l.owner <= ${end ?? MAX_ID} AND l.kind = '${Kind.mutes}' ` +
      `ORDER BY l.owner LIMIT ${ENTRIES_PER_TURN}`,
  );
  const next = placeAfter(owners) ?? (end === undefined ? undefined : [end, -1n]);
  return { entry: await hide(turn, Kind.mutes, owners), next };
}

const readHiddenOwners = ({ sql, account, place }: Turn, kind: string): Promise<bigint[]> =>
  selectIds(
    sql,
    `SELECT owner FROM hidden_entries FORCE INDEX (by_account) WHERE id = ${account} AND ` +
      `kind = ${quotedKind(kind)} AND owner > ${place[0]} ORDER BY owner LIMIT ${ENTRIES_PER_TURN}`,
  );

const deleteHidden = (sql: Sql, where: string): Promise<unknown> =>
  sql.run(`DELETE h FROM hidden_entries h FORCE INDEX (PRIMARY) WHERE ${where}`);

/** Puts the account back in others' lists of one kind, at its old positions. */
export const returnTo =
  (kind: string): Phase =>
  async (turn) => {
    const { sql, account } = turn;
    const owners = await readHiddenOwners(turn, kind);
    if (owners.length === 0) return {};
    const drafts = await lockLists(sql, {
      probes: [],
      locks: owners.map((owner) => ({ kind, owner })),
    });
    // Read again under the locks: an owner may just have been erased.
    const where = naming(account, kind, owners);
    const from = `FROM hidden_entries FORCE INDEX (PRIMARY) WHERE ${where}`;
    for (const [owner, position] of await sql.rows<[string, string]>(`SELECT owner, pos ${from}`)) {
      drafts.list({ kind, owner: BigInt(owner) }).reinstate(Number(position));
    }
    await sql.run(`INSERT INTO entries (${ENTRY_COLUMNS}) SELECT ${ENTRY_COLUMNS} ${from}`);
    await deleteHidden(sql, where);
    return { entry: await saveAndLog(sql, drafts), next: placeAfter(owners) };
  };

/** Forgets where the account stood in others' lists of one kind. */
export const purgeFrom =
  (kind: string): Phase =>
  async (turn) => {
    const owners = await readHiddenOwners(turn, kind);
    if (owners.length === 0) return {};
    if (kind === Kind.friends) await keepErasedFollows(turn.sql, turn.account, owners);
    await deleteHidden(turn.sql, naming(turn.account, kind, owners));
    return { next: placeAfter(owners) };
  };

/** No route shows bars, so a suspension leaves them, and they hold throughout a restoration. */
export async function purgeBars(turn: Turn): Promise<Advance> {
  const { sql, account: id } = turn;
  const kind = Kind.bars;
  const owners = await readOwn(turn, kind);
  const drafts = await remove(
    sql,
    owners.map((owner) => ({ kind, owner, id })),
  );
  return { entry: await saveAndLog(sql, drafts), next: placeAfter(owners) };
}

export const emptyOwn =
  (kind: string): Phase =>
  async (turn) => {
    const { sql, account: owner } = turn;
    const ids = await readOwn(turn, kind);
    if (ids.length === 0) return {};
    const drafts = await remove(
      sql,
      ids.map((id) => ({ kind, owner, id })),
    );
    await deleteHidden(sql, `${listCondition({ kind, owner })} AND id IN (${ids.join()})`);
    return { entry: await saveAndLog(sql, drafts), next: placeAfter(ids) };
  };
