// An entry is hidden exactly while its id is withheld, whatever its owner's state. So the two sides
// of an edge go and come back independently.
import { keepErasedFollows } from '../../social/visibility/former-followers.js';
import { appendToLog, lockLog } from '../../store/log/log.js';
import type { Drafts } from '../../store/lists/draft.js';
import { addHolders, holdersSql } from '../../store/lists/holders.js';
import { anyNameSql, KINDS, oppositeOf, withName, type KindRow } from '../../store/lists/kinds.js';
import { Kind, listCondition, MAX_ID, quotedKind, type EntryRef } from '../../store/lists/list.js';
import { ENTRY_COLUMNS, lockLists, saveLists } from '../../store/lists/store.js';
import type { Sql } from '../../store/sql/pool.js';
import {
  placeAt,
  selectIds,
  START,
  type Phase,
  type Place,
  type Reading,
  type Turn,
} from './phase.js';
import { readOwnIds } from './posts.js';

const ENTRIES_PER_TURN = 500;
const LISTS_SCANNED_PER_TURN = 20_000;

/** The ids that a turn is to deal with, and where the next turn starts. */
type Finder = (turn: Reading, kind: KindRow) => Promise<{ ids: bigint[]; next?: Place }>;

const found = (ids: bigint[]) => ({ ids, next: placeAt(ids[ENTRIES_PER_TURN - 1]) });

/** The ids in an own list, hidden ones too. One statement, as they may move at any time. */
export const ownIds: Finder = async ({ sql, account, place: [after] }, { letter }) => {
  const limit = `ORDER BY id LIMIT ${ENTRIES_PER_TURN}`;
  const from = (table: string): string =>
    `(SELECT id FROM ${table} WHERE ${listCondition({ kind: letter, owner: account })} AND id > ${after} ${limit})`;
  const both = `${from('entries FORCE INDEX (by_id)')} UNION ${from('hidden_entries FORCE INDEX (PRIMARY)')}`;
  return found(await selectIds(sql, `${both} ${limit}`));
};

/** The posts that a stretch of the account's own repeat. */
const reposted: Finder = async (turn) => {
  const own = await readOwnIds(turn, ENTRIES_PER_TURN);
  const last = own.at(-1);
  if (last === undefined) return { ids: [] };
  const query = `SELECT original_id FROM posts WHERE id IN (${own.join()}) AND original_id IS NOT NULL`;
  return { ids: await selectIds(turn.sql, query), next: placeAt(last + 1n) };
};

/** Those whose lists may hold the account. For an application's kind, this asks every list. */
const holders: Finder = async (turn, kind) => {
  const { letter, holdersIn, ofPosts, indexed } = kind;
  const telling = holdersIn ? KINDS[holdersIn] : oppositeOf(kind);
  if (telling) return ownIds(turn, telling);
  if (ofPosts) return reposted(turn, kind);
  const { sql, account, place } = turn;
  if (indexed) {
    const query = `${holdersSql(letter, account, place[0])} LIMIT ${ENTRIES_PER_TURN}`;
    return found(await selectIds(sql, query));
  }
  const [end] = await selectIds(
    sql,
    `SELECT owner FROM lists FORCE INDEX (PRIMARY) WHERE owner > ${place[0]} ` +
      `ORDER BY owner LIMIT 1 OFFSET ${LISTS_SCANNED_PER_TURN}`,
  );
  const ids = await selectIds(
    sql,
    'SELECT l.owner FROM lists l FORCE INDEX (PRIMARY) STRAIGHT_JOIN entries e FORCE INDEX (by_id) ' +
      `ON e.owner = l.owner AND e.kind = l.kind AND e.id = ${account} ` +
      `WHERE l.owner > ${place[0]} AND l.owner <= ${end ?? MAX_ID} AND l.kind = ${quotedKind(letter)} ` +
      `ORDER BY l.owner LIMIT ${ENTRIES_PER_TURN}`,
  );
  return { ids, next: placeAt(ids[ENTRIES_PER_TURN - 1] ?? end) };
};

/** All of `holders`, a bounded piece at a time. */
export async function* scanHolders(sql: Sql, account: bigint, kind: KindRow) {
  for (let place: Place | undefined = START; place;) {
    const { ids, next } = await holders({ sql, account, place }, kind);
    yield ids;
    place = next;
  }
}

/** Those in whose lists the account is hidden. */
const formerHolders: Finder = async ({ sql, account, place }, { letter }) =>
  found(
    await selectIds(
      sql,
      `SELECT owner FROM hidden_entries FORCE INDEX (by_account) WHERE id = ${account} AND ` +
        `kind = ${quotedKind(letter)} AND owner > ${place[0]} ORDER BY owner LIMIT ${ENTRIES_PER_TURN}`,
    ),
  );

/** Gives the lists that it has edited, which are then saved. */
type Edit = (turn: Turn, kind: string, ids: bigint[]) => Promise<Drafts>;

/** Runs the phase for each name that the account has used. A place's second number counts them. */
const forEachName =
  (kind: KindRow, phaseOf: (kind: KindRow) => Phase): Phase =>
  async (turn) => {
    const done = turn.place[1] + 1n;
    const own = kind.ownerIsUser ? kind : (oppositeOf(kind) as KindRow);
    // A refused write may leave a row of version 0 at any time.
    const [[stored] = []] = await turn.sql.rows<[Buffer]>(
      `SELECT kind FROM lists WHERE owner = ${turn.account} AND ${anyNameSql(own)} AND version > 0 ` +
        `ORDER BY kind LIMIT 1 OFFSET ${done}`,
    );
    if (!stored) return {};
    const { next, entry } = await phaseOf(withName(kind, stored.toString('latin1', 1)))(turn);
    return { entry, next: next ? [next[0], done - 1n] : [-1n, done] };
  };

const listPhase =
  (find: Finder, edit: Edit) =>
  (kind: KindRow): Phase =>
    kind.named ? forEachName(kind, phaseOfOne(find, edit)) : phaseOfOne(find, edit)(kind);

const phaseOfOne =
  (find: Finder, edit: Edit) =>
  (kind: KindRow): Phase =>
  async (turn) => {
    if (kind.ofPosts) await lockLog(turn.sql);
    const { ids, next } = await find(turn, kind);
    const drafts = ids.length > 0 ? await edit(turn, kind.letter, ids) : undefined;
    const changed = drafts?.changed ?? [];
    if (changed.length === 0) return { next };
    await saveLists(turn.sql, changed);
    const lists = changed.map(({ change }) => change);
    return { next, entry: await appendToLog(turn.sql, { lists }) };
  };

const naming = (id: bigint, kind: string, owners: readonly bigint[]): string =>
  `id = ${id} AND kind = ${quotedKind(kind)} AND owner IN (${owners.join()})`;

const deleteHidden = (sql: Sql, where: string): Promise<unknown> =>
  sql.run(`DELETE h FROM hidden_entries h FORCE INDEX (PRIMARY) WHERE ${where}`);

async function remove(sql: Sql, probes: EntryRef[]): Promise<Drafts> {
  const drafts = await lockLists(sql, { probes });
  for (const entry of probes) drafts.list(entry).remove(entry.id);
  return drafts;
}

const removeAccount: Edit = ({ sql, account: id }, kind, owners) =>
  remove(
    sql,
    owners.map((owner) => ({ kind, owner, id })),
  );

/** Takes the account out of others' lists for good. */
export const removeFrom = listPhase(holders, removeAccount);

/** Takes the account out of others' lists, and keeps where it stood. */
export const hideFrom = listPhase(holders, async (turn, kind, owners) => {
  const drafts = await removeAccount(turn, kind, owners);
  await turn.sql.run(
    `INSERT INTO hidden_entries (${ENTRY_COLUMNS}) SELECT ${ENTRY_COLUMNS} ` +
      `FROM entries FORCE INDEX (by_id) WHERE ${naming(turn.account, kind, owners)}`,
  );
  return drafts;
});

/** Puts the account back in others' lists, at its old positions. */
export const returnTo = listPhase(formerHolders, async ({ sql, account }, kind, owners) => {
  const locks = owners.map((owner) => ({ kind, owner }));
  const drafts = await lockLists(sql, { locks });
  // Read again under the locks: an owner may just have been erased.
  const where = naming(account, kind, owners);
  const from = `FROM hidden_entries FORCE INDEX (PRIMARY) WHERE ${where}`;
  const rows = await sql.rows<[string, string]>(`SELECT owner, pos ${from}`);
  const entries = rows.map(([owner, at]) => ({ kind, owner: BigInt(owner), id: account, at }));
  for (const entry of entries) drafts.list(entry).reinstate(Number(entry.at));
  await sql.run(`INSERT INTO entries (${ENTRY_COLUMNS}) SELECT ${ENTRY_COLUMNS} ${from}`);
  await addHolders(sql, entries);
  await deleteHidden(sql, where);
  return drafts;
});

/** Forgets where the account stood in others' lists. */
export const purgeFrom = listPhase(formerHolders, async ({ sql, account }, kind, owners) => {
  // A hidden mute still shapes its owner's cached home, which the list's change outdates.
  const locks = kind === Kind.mutes ? owners.map((owner) => ({ kind, owner })) : [];
  const drafts = await lockLists(sql, { locks });
  for (const draft of drafts.all) draft.touch();
  await keepErasedFollows(sql, account, kind, owners);
  await deleteHidden(sql, naming(account, kind, owners));
  return drafts;
});

export const emptyOwn = listPhase(ownIds, async ({ sql, account: owner }, kind, ids) => {
  const entries = ids.map((id) => ({ kind, owner, id }));
  const drafts = await remove(sql, entries);
  await deleteHidden(sql, `${listCondition({ kind, owner })} AND id IN (${ids.join()})`);
  return drafts;
});
