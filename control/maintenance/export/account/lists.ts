// The lines that come from lists.
import { readChannels, type Channel } from '../../../social/channels/store.js';
import { listOf, selectLists } from '../../../social/curated/store.js';
import { seesSql } from '../../../social/visibility/barriers.js';
import { Viewer } from '../../../social/visibility/viewer.js';
import { anyNameSql, applicationKind, KINDS } from '../../../store/lists/kinds.js';
import { Kind, listCondition, type ListRef } from '../../../store/lists/list.js';
import type { Sql } from '../../../store/sql/pool.js';
import { scanHolders } from '../../accounts/lists.js';
import { scanTable } from '../scan.js';
import { USER_LISTS } from './coverage.js';
import { timeOf, type AccountRecord, type Records } from './records.js';

interface Entry {
  id: bigint;
  created_at: string;
}

/** Oldest first, and then those of suspended users, which the list still holds. */
async function* scanList(sql: Sql, list: ListRef): AsyncGenerator<Entry[]> {
  const [columns, where] = [['id', 'created_ms', 'pos'], listCondition(list)];
  for (const [table, key] of Object.entries({ entries: ['pos'], hidden_entries: ['id'] })) {
    for await (const rows of scanTable<[string, string]>(sql, { table, key, columns, where })) {
      yield rows.map(([id, ms]) => ({ id: BigInt(id), created_at: timeOf(ms) }));
    }
  }
}

async function* listRecords(
  sql: Sql,
  list: ListRef,
  fieldsOf: (id: bigint) => AccountRecord,
): Records {
  for await (const entries of scanList(sql, list)) {
    yield entries.map(({ id, created_at }) => ({ ...fieldsOf(id), created_at }));
  }
}

export async function* userLists(sql: Sql, owner: bigint): Records {
  for (const [name, type] of USER_LISTS) {
    yield* listRecords(sql, { kind: Kind[name], owner }, (user_id) => ({ type, user_id }));
  }
}

/** Also of kinds that the setting no longer has. */
export async function* reactions(sql: Sql, owner: bigint): Records {
  const kinds = await sql.rows<[Buffer]>(
    `SELECT kind FROM lists WHERE owner = ${owner} AND ${anyNameSql(KINDS['post-reactions'])} ORDER BY kind`,
  );
  for (const [stored] of kinds) {
    const kind = stored.toString();
    yield* listRecords(sql, { kind, owner }, (id) => ({
      type: 'reaction',
      kind: kind.slice(1),
      status_id: String(id),
    }));
  }
}

export async function* channelFollows(sql: Sql, owner: bigint): Records {
  for await (const entries of scanList(sql, { kind: Kind['channel-follows'], owner })) {
    const channels = await readChannels(
      sql,
      entries.map(({ id }) => id),
    );
    yield entries.map(({ id, created_at }) => {
      const { name: channel, closed } = channels.get(id) as Channel;
      return { type: 'channel_follow', channel, closed, created_at };
    });
  }
}

export async function* curatedLists(sql: Sql, owner: bigint): Records {
  const lists = await selectLists(sql, `WHERE owner = ${owner} ORDER BY id`);
  for (const { id, name, description, isPublic, createdMs } of lists.map(listOf)) {
    const [list_id, mode] = [String(id), isPublic ? 'public' : 'private'];
    yield [{ type: 'list', list_id, name, description, mode, created_at: timeOf(createdMs) }];
    yield* listRecords(sql, { kind: Kind['list-members'], owner: id }, (user_id) => ({
      type: 'list_member',
      list_id,
      user_id,
    }));
  }
}

/** In its own lists, and in the public lists of those whom it may see. */
export async function* memberships(sql: Sql, owner: bigint): Records {
  for await (const entries of scanList(sql, { kind: Kind['list-memberships'], owner })) {
    const ids = entries.map(({ id }) => id).join();
    const lists = await selectLists(
      sql,
      `WHERE id IN (${ids}) AND (owner = ${owner} OR is_public AND ${seesSql(Viewer.recipient(owner), 'curated_lists.owner')})`,
    );
    const known = new Set(lists.map(([id]) => BigInt(id)));
    yield entries.flatMap(({ id, created_at }) =>
      known.has(id) ? { type: 'list_membership', list_id: String(id), created_at } : [],
    );
  }
}

/** The application's list of this kind that the account owns. */
export const ownIdList = (sql: Sql, owner: bigint, kind: string): Records =>
  listRecords(sql, { kind, owner }, (id) => ({ type: 'idlist_entry', kind, id }));

/** The application's lists of this kind that hold the account. */
export async function* idListMemberships(sql: Sql, account: bigint, kind: string): Records {
  for await (const owners of scanHolders(sql, account, applicationKind(kind))) {
    yield owners.map((owner_id) => ({ type: 'idlist_membership', kind, owner_id }));
  }
}
