// A notice is one act that its owner may be told of. A group has the count and the latest of the
// shown notices of one type and subject, so that reading it costs the same however many they are.
import { slices } from '../../base/concurrency/batcher.js';
import { DELETES_PER_STATEMENT } from '../../store/sql/limits.js';
import type { Sql } from '../../store/sql/pool.js';

/** Ids are in decimal, and a type is of a-z, 0-9 and _. */
export interface GroupKey {
  owner: string;
  type: string;
  /** A post; or for a follow or a request, days since 1970. */
  subject: string;
}

export interface NoticeKey extends GroupKey {
  actor: string;
}

export interface Notice extends NoticeKey {
  /** Unique, and rising with the log. */
  position: number;
  shown: boolean;
}

interface Group extends GroupKey {
  change: number;
  latest?: Pick<Notice, 'position' | 'actor'>;
  /** It has lost a shown notice, so only SQL knows its latest. */
  shrunk: boolean;
}

// These go into SQL as they are, and a snapshot's file may have put anything in their place.

export const checkedId = (id: string): string => String(BigInt(id));

export function checkedType(type: string | Buffer): string {
  if (!/^[a-z\d_]*$/.test(type.toString())) throw new Error('A notice has a malformed type');
  return type.toString();
}

export const isDaily = (type: string): boolean => type === 'follow' || type === 'follow_request';

export const NOTICE_COLUMNS = 'n.owner, n.actor, n.type, n.subject, n.pos, n.shown';

export type NoticeRow = [string, string, Buffer, string, string, number];

export const noticeOf = ([owner, actor, type, subject, pos, shown]: NoticeRow): Notice => ({
  owner,
  actor,
  type: checkedType(type),
  subject,
  position: Number(pos),
  shown: shown === 1,
});

export const groupCondition = ({ owner, type, subject }: GroupKey): string =>
  `owner = ${owner} AND type = '${type}' AND subject = ${subject}`;

async function deleteWhere(sql: Sql, table: string, conditions: string[]): Promise<void> {
  for (const slice of slices(conditions, DELETES_PER_STATEMENT)) {
    await sql.run(`DELETE t FROM ${table} t FORCE INDEX (PRIMARY) WHERE ${slice.join(' OR ')}`);
  }
}

async function insertRows(sql: Sql, into: string, rows: string[], end = ''): Promise<void> {
  for (const slice of slices(rows, 5000)) {
    await sql.run(`INSERT INTO ${into} VALUES (${slice.join('),(')}) ${end}`);
  }
}

function groupsOf(removed: readonly Notice[], added: readonly Notice[]): Group[] {
  const groups = new Map<string, Group>();
  const count = (notice: Notice, change: number): Group => {
    const { owner, type, subject } = notice;
    const name = groupCondition(notice);
    const group = groups.get(name) ?? { owner, type, subject, change: 0, shrunk: false };
    groups.set(name, group);
    group.change += change;
    return group;
  };
  for (const notice of removed) if (notice.shown) count(notice, -1).shrunk = true;
  for (const notice of added.filter(({ shown }) => shown)) {
    const group = count(notice, 1);
    if (notice.position > (group.latest?.position ?? 0)) group.latest = notice;
  }
  return [...groups.values()];
}

async function findLatest(sql: Sql, groups: readonly Group[]): Promise<void> {
  for (const slice of slices(groups, 100)) {
    const selects = slice.map((group, index) => {
      group.latest = undefined;
      return (
        `(SELECT ${index}, pos, actor FROM notices FORCE INDEX (by_group) ` +
        `WHERE ${groupCondition(group)} AND shown = 1 ORDER BY pos DESC LIMIT 1)`
      );
    });
    const rows = await sql.rows<[number, string, string]>(selects.join(' UNION ALL '));
    for (const [index, pos, actor] of rows) {
      (slice[index] as Group).latest = { position: Number(pos), actor };
    }
  }
}

async function saveGroups(sql: Sql, groups: readonly Group[], latestWins: string): Promise<void> {
  await insertRows(
    sql,
    'notice_groups (owner, type, subject, total, pos, actor)',
    groups.flatMap(({ owner, type, subject, change, latest }) =>
      latest ? `${owner},'${type}',${subject},${change},${latest.position},${latest.actor}` : [],
    ),
    'ON DUPLICATE KEY UPDATE total = total + VALUES(total), ' +
      `actor = IF(${latestWins}, VALUES(actor), actor), pos = IF(${latestWins}, VALUES(pos), pos)`,
  );
}

/** Needs the notifier's lock. `removed` are as stored. Gives the owner of each group that has changed. */
export async function saveNotices(sql: Sql, removed: readonly Notice[], added: readonly Notice[]) {
  await deleteWhere(
    sql,
    'notices',
    removed.map((notice) => `${groupCondition(notice)} AND actor = ${notice.actor}`),
  );
  await insertRows(
    sql,
    'notices (owner, actor, type, subject, pos, shown)',
    added.map(
      (n) => `${n.owner},${n.actor},'${n.type}',${n.subject},${n.position},${Number(n.shown)}`,
    ),
  );
  const groups = groupsOf(removed, added);
  const shrunk = groups.filter((group) => group.shrunk);
  await findLatest(sql, shrunk);
  await deleteWhere(
    sql,
    'notice_groups',
    shrunk.filter(({ latest }) => !latest).map(groupCondition),
  );
  await saveGroups(sql, shrunk, 'TRUE');
  await saveGroups(
    sql,
    groups.filter((group) => !group.shrunk),
    'VALUES(pos) > pos',
  );
  return groups.map(({ owner }) => owner);
}
