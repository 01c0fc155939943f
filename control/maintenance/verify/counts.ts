import { appendToLog, lockLog, readLogMarks, type LogEntry } from '../../store/log/log.js';
import { anyNameSql, KINDS, rowOfKind } from '../../store/lists/kinds.js';
import {
  Kind,
  listCondition,
  listName,
  REPLY_COUNT,
  type ListRef,
} from '../../store/lists/list.js';
import { readSummaries } from '../../store/lists/queries.js';
import { writeSummaries } from '../../store/lists/store.js';
import type { Summary } from '../../base/addon.js';
import type { Sql, SqlPool } from '../../store/sql/pool.js';

type Tally = Pick<Summary, 'count' | 'oldest' | 'newest'>;

export interface Checked {
  list: ListRef;
  summary: Summary;
  tally: Tally;
}

/** An outbox, or a post's replies. */
const countsPosts = ({ kind }: ListRef): boolean => rowOfKind(kind) === undefined;

export const agrees = ({ summary, tally }: Checked): boolean =>
  summary.count === tally.count &&
  summary.oldest === tally.oldest &&
  summary.newest === tally.newest;

export const describe = ({ list, summary, tally }: Checked): string =>
  `list ${listName(list)} counts ${summary.count} (positions ${summary.oldest} to ${summary.newest}), ` +
  `but has ${tally.count} (${tally.oldest} to ${tally.newest})`;

/** Each list's row beside a count of its entries. Run it in a snapshot, or with the lists locked. */
export async function recount(sql: Sql, lists: readonly ListRef[]): Promise<Checked[]> {
  const summaries = await readSummaries(sql, lists);
  const selects = lists.map((list, index) =>
    countsPosts(list)
      ? `SELECT ${index}, COUNT(*), 0, 0 FROM timelines WHERE ${listCondition(list)}`
      : `SELECT ${index}, COUNT(*), MIN(pos), MAX(pos) FROM entries WHERE ${listCondition(list)}`,
  );
  const rows = await sql.rows(selects.join(' UNION ALL '));
  return rows.map((row) => {
    const [index = 0, count = 0, oldest = 0, newest = 0] = row.map(Number);
    return {
      list: lists[index] as ListRef,
      summary: summaries[index] as Summary,
      tally: { count, oldest, newest },
    };
  });
}

/** The replies, reposters and reactors of these posts that have no row in `lists`, and so count as none. */
export async function readUncounted(sql: Sql, posts: readonly bigint[]): Promise<ListRef[]> {
  const found = (table: string, kinds: string) =>
    `SELECT DISTINCT owner, kind FROM ${table} WHERE owner IN (${posts.join()}) AND (${kinds})`;
  const users = `kind = '${Kind['post-reposters']}' OR ${anyNameSql(KINDS['post-reactors'])}`;
  const rows = await sql.rows<[string, Buffer]>(
    `SELECT owner, kind FROM (${found('entries', users)} UNION ALL ` +
      `${found('timelines', `kind = '${REPLY_COUNT}'`)}) f ` +
      'WHERE (SELECT 1 FROM lists l WHERE l.owner = f.owner AND l.kind = f.kind) IS NULL',
  );
  return rows.map(([owner, kind]) => ({ owner: BigInt(owner), kind: kind.toString() }));
}

/** A write like any other: under the list's lock, and through the log. */
export function repairCount(pool: SqlPool, list: ListRef): Promise<LogEntry> {
  return pool.transaction(async (sql) => {
    if (countsPosts(list) || rowOfKind(list.kind)?.ofPosts) await lockLog(sql);
    await sql.rows(`SELECT 1 FROM lists WHERE ${listCondition(list)} FOR UPDATE`);
    const [{ summary, tally }] = (await recount(sql, [list])) as [Checked];
    // A lost row's last version may still be cached, and is no higher than the log's number.
    const version = (summary.version || (await readLogMarks(sql)).seq) + 1;
    // A suspended user comes back to its old position.
    const [[hidden] = []] = await sql.rows(
      `SELECT MAX(pos) FROM hidden_entries WHERE ${listCondition(list)}`,
    );
    const next = Math.max(summary.next, tally.newest + 1, Number(hidden) + 1);
    await writeSummaries(sql, [{ summary: { ...tally, version, next } }], () => list);
    return appendToLog(sql, { lists: [[list.kind, String(list.owner), version]] });
  });
}
