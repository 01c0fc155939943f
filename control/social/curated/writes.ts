// Each takes the lock of the list's members, under which its row changes too.
import { forbidden } from '../../base/errors.js';
import type { ListDraft } from '../../store/lists/draft.js';
import { applyEdge, sidesOf, type EdgeChange } from '../../store/lists/edges.js';
import { KINDS } from '../../store/lists/kinds.js';
import { listCondition, type ListRef } from '../../store/lists/list.js';
import type { OtherFact } from '../../store/log/facts.js';
import { appendToLog, lockLog } from '../../store/log/log.js';
import { runLater } from '../../store/sql/connection/pipeline.js';
import type { Sql } from '../../store/sql/pool.js';
import { changeEdges } from '../graph/edges.js';
import { mustBeActive, readAccount } from '../visibility/accounts.js';
import type { Transaction, Write } from '../writes/write.js';
import {
  listOf,
  MOST_LISTS,
  MOST_MEMBERS,
  noSuchList,
  selectLists,
  type CuratedList,
  type ListDetails,
} from './store.js';

const MEMBERS = KINDS['list-members'];

export const membersOf = (list: bigint): ListRef => ({ kind: MEMBERS.letter, owner: list });

type Owned = Pick<CuratedList, 'id' | 'owner'>;

const factOf = (type: `list_${'create' | 'update' | 'destroy'}`, list: Owned): OtherFact => [
  type,
  String(list.owner),
  String(list.id),
];

const edgesOf = (
  source: bigint,
  action: EdgeChange['action'],
  users: readonly bigint[],
): EdgeChange[] => users.map((target) => ({ action, source, target }));

/** A list's id is the number of its entry in the log, and so is never given twice. */
export async function insertList(
  sql: Sql,
  owner: bigint,
  details: ListDetails,
  { createdMs = Date.now(), imported = false } = {},
) {
  const [head, account, [[owned] = []]] = await Promise.all([
    lockLog(sql),
    readAccount(sql, owner),
    sql.rows(`SELECT COUNT(*) FROM curated_lists WHERE owner = ${owner}`),
  ]);
  const list: CuratedList = { ...details, id: BigInt(head.seq + 1), owner, createdMs };
  mustBeActive(account);
  if (Number(owned) >= MOST_LISTS)
    throw forbidden(`A user may own at most ${MOST_LISTS} lists.`, 104);
  await runLater(
    sql,
    'INSERT INTO curated_lists (id, owner, is_public, name, description, created_ms) VALUES (?)',
    [[String(list.id), String(owner), list.isPublic, list.name, list.description, list.createdMs]],
  );
  const facts = imported ? undefined : [factOf('list_create', list)];
  return { list, entry: await appendToLog(sql, { lists: [], facts }, head) };
}

/** The write, provided that the list still stands and its owner is active. `apply` gets it as stored. */
function whileStanding<T>(
  { id, owner }: CuratedList,
  write: Omit<Write<T>, 'apply'> & { apply(transaction: Transaction, stored: CuratedList): T },
): Write<T> {
  let stored: CuratedList | undefined;
  return {
    ...write,
    locks: [membersOf(id)],
    authors: [owner],
    async read(sql) {
      [stored] = (await selectLists(sql, `WHERE id = ${id}`)).map(listOf);
    },
    apply(transaction) {
      transaction.ledger.mustBeActive([owner]);
      if (!stored) throw noSuchList();
      return write.apply(transaction, stored);
    },
  };
}

/** The details that a transaction has given a list so far, by its draft of the members. */
const updates = new WeakMap<ListDraft, ListDetails>();

export function updateList(list: CuratedList, given: Partial<ListDetails>): Write<void> {
  return whileStanding(list, {
    apply({ drafts }, stored) {
      const members = drafts.list(membersOf(list.id));
      const old = updates.get(members) ?? stored;
      const { name = old.name, description = old.description, isPublic = old.isPublic } = given;
      if (name === old.name && description === old.description && isPublic === old.isPublic) return;
      updates.set(members, { name, description, isPublic });
      members.touch();
      drafts.record(factOf('list_update', list));
    },
    async finish(sql, { drafts }) {
      const details = updates.get(drafts.list(membersOf(list.id)));
      if (!details) return;
      await runLater(
        sql,
        `UPDATE curated_lists SET name = ?, description = ?, is_public = ? WHERE id = ${list.id}`,
        [details.name, details.description, details.isPublic],
      );
    },
  });
}

export function changeMembers(
  list: CuratedList,
  action: EdgeChange['action'],
  users: readonly bigint[],
): Write<unknown> {
  const edges = changeEdges(MEMBERS, edgesOf(list.id, action, users));
  return whileStanding(list, {
    ...edges,
    apply(transaction: Transaction) {
      const members = transaction.drafts.list(membersOf(list.id));
      const joining =
        action === 'create' ? new Set(users.filter((user) => !members.has(user))).size : 0;
      if (joining > 0 && members.summary.count + joining > MOST_MEMBERS) {
        throw forbidden(`A list has at most ${MOST_MEMBERS} members.`, 104);
      }
      return edges.apply(transaction);
    },
  });
}

/** Suspended ones too. */
export async function readEveryMember(sql: Sql, list: bigint): Promise<bigint[]> {
  const where = listCondition(membersOf(list));
  const rows = await sql.rows<[string]>(
    `SELECT id FROM entries WHERE ${where} UNION SELECT id FROM hidden_entries WHERE ${where}`,
  );
  return rows.map(([id]) => BigInt(id));
}

/** Whatever its owner's state, and without the log's lock, since it may be large. False, with nothing changed, if it has gained a member since they were read. */
export function destroyList(owned: Owned, members: readonly bigint[]): Write<boolean> {
  const list = owned.id;
  const edges = edgesOf(list, 'destroy', members);
  const known = new Set(members);
  let isWhole = false;
  return {
    locks: [membersOf(list)],
    probes: edges.flatMap((edge) => sidesOf(MEMBERS, edge)),
    async prepare(sql) {
      isWhole = (await readEveryMember(sql, list)).every((member) => known.has(member));
    },
    apply({ drafts }) {
      const own = drafts.list(membersOf(list));
      if (!isWhole) return false;
      for (const edge of edges) applyEdge(drafts, MEMBERS, edge, 0);
      own.touch();
      return true;
    },
    async finish(sql, { drafts }) {
      if (!isWhole) return;
      await sql.run(`DELETE FROM hidden_entries WHERE ${listCondition(membersOf(list))}`);
      const { affectedRows } = await sql.run(`DELETE FROM curated_lists WHERE id = ${list}`);
      if (affectedRows > 0) drafts.record(factOf('list_destroy', owned));
    },
  };
}
