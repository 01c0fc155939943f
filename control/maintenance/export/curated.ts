import { listOf, type CuratedList, type ListRow } from '../../social/curated/store.js';
import { shownAccountsSql } from '../../social/visibility/accounts.js';
import { Kind } from '../../store/lists/list.js';
import type { Sql } from '../../store/sql/pool.js';
import { scanLists, scanTable } from './scan.js';

interface StoredMember {
  list: CuratedList;
  /** Which of its owner's lists of that name it is, the oldest being 1. */
  namesake: number;
  /** Null in the one row of a list that has none. */
  member: string | null;
  createdMs: number;
}

// The collation would take names that differ in trailing blanks for one.
const NAMESAKE =
  '(SELECT COUNT(*) FROM curated_lists o FORCE INDEX (by_owner) WHERE o.owner = t.owner ' +
  'AND o.id <= t.id AND CAST(o.name AS BINARY) = CAST(t.name AS BINARY))';
const TIME_IF_SHOWN = `IF(${shownAccountsSql('e.id')}, e.created_ms, NULL)`;

/** The lists that are shown, oldest first, and so each one's members. */
export async function* scanMembers(sql: Sql): AsyncGenerator<StoredMember[]> {
  for await (const rows of scanTable<[unknown, ...ListRow]>(sql, {
    table: 'curated_lists',
    key: ['id'],
    columns: [NAMESAKE, 'id', 'owner', 'is_public', 'name', 'description', 'created_ms'],
    where: shownAccountsSql('t.owner'),
    rowsAtOnce: 500,
  })) {
    const waiting = rows.map(([namesake, ...row]): StoredMember => {
      const list = listOf(row);
      return { list, namesake: Number(namesake), member: null, createdMs: list.createdMs };
    });
    const ids = rows.map(([, id]) => id);
    let current = waiting[0] as StoredMember;
    for await (const entries of scanLists(sql, Kind['list-members'], ids, TIME_IF_SHOWN)) {
      yield entries.flatMap(([owner, , member, ms]) => {
        if (ms === null) return [];
        const reached = waiting.splice(0, countUpTo(waiting, BigInt(owner)));
        current = reached.pop() ?? current;
        return [...reached, { ...current, member, createdMs: Number(ms) }];
      });
    }
    yield waiting;
  }
}

function countUpTo(waiting: readonly StoredMember[], id: bigint): number {
  const above = waiting.findIndex(({ list }) => list.id > id);
  return above === -1 ? waiting.length : above;
}
