// Each takes the lock of the list's members, under which its row changes too.
import { isDeepStrictEqual } from 'node:util';
import { forbidden } from '../../base/errors.js';
import { applyEdge, sidesOf, type EdgeChange } from '../../store/lists/edges.js';
import { KINDS } from '../../store/lists/kinds.js';
import { listCondition, type ListRef } from '../../store/lists/list.js';
import type { OtherFact } from '../../store/log/facts.js';
import { appendToLog, lockLog } from '../../store/log/log.js';
import type { Sql } from '../../store/sql/pool.js';
import { changeEdges } from '../graph/edges.js';
import { mustBeActive, readAccount } from '../visibility/accounts.js';
import type { Transaction, Write } from '../writes/write.js';
import {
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
  const list: CuratedList = {
    ...details,
    id: BigInt((await lockLog(sql)).seq + 1),
    owner,
    createdMs,
  };
  mustBeActive(await readAccount(sql, owner));
  const [[owned] = []] = await sql.rows(
    `SELECT COUNT(*) FROM curated_lists WHERE owner = ${owner}`,
  );
  if (Number(owned) >= MOST_LISTS)
    throw forbidden(`A user may own at most ${MOST_LISTS} lists.`, 104);
  await sql.run(
    'INSERT INTO curated_lists (id, owner, is_public, name, description, created_ms) VALUES (?)',
    [[String(list.id), String(owner), list.isPublic, list.name, list.description, list.createdMs]],
  );
  const facts = imported ? undefined : [factOf('list_create', list)];
  return { list, entry: await appendToLog(sql, { lists: [], facts }) };
}

/** The write, provided that the list still stands and its owner is active. `save` follows if it passed. */
function whileStanding<T>(
  { id, owner }: CuratedList,
  write: Write<T>,
  save?: Write<T>['finish'],
): Write<T> {
  let [stands, passed] = [false, false];
  return {
    ...write,
    locks: [membersOf(id)],
    authors: [owner],
    async prepare(sql) {
      passed = false;
      stands = (await selectLists(sql, `WHERE id = ${id}`)).length > 0;
    },
    apply(transaction) {
      transaction.ledger.mustBeActive([owner]);
      if (!stands) throw noSuchList();
      const value = write.apply(transaction);
      passed = true;
      return value;
    },
    async finish(sql, transaction) {
      if (passed) await save?.(sql, transaction);
    },
  };
}

export const updateList = (
  list: CuratedList,
  { name, description, isPublic }: Partial<ListDetails>,
): Write<void> =>
  whileStanding(
    list,
    { apply: ({ drafts }) => drafts.list(membersOf(list.id)).touch() },
    async (sql, { drafts }) => {
      const read = () => selectLists(sql, `WHERE id = ${list.id}`);
      const before = await read();
      await sql.run(
        'UPDATE curated_lists SET name = COALESCE(?, name), description = COALESCE(?, description), ' +
          `is_public = COALESCE(?, is_public) WHERE id = ${list.id}`,
        [name, description, isPublic],
      );
      if (!isDeepStrictEqual(await read(), before)) drafts.record(factOf('list_update', list));
    },
  );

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
