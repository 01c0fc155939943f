// Every table is either in a snapshot or left out of it. A test fails on one that is neither.
import { slowestPlaceSql } from '../../store/log/consumers.js';
import { RESTORE_PREFIX } from '../../store/sql/failures.js';
import type { Sql } from '../../store/sql/pool.js';
import type { Site } from '../../store/sql/site.js';

interface TablePlan {
  /** Fewer than usual, where a row may be large. */
  rowsAtOnce?: number;
  /** The rows that are data. */
  where?: string;
  /** For a table whose one row is always there: the columns that are data. */
  only?: readonly string[];
}

export const IN_SNAPSHOT = new Map<string, TablePlan>([
  ['log_head', { only: ['id', 'seq', 'last_id', 'event_total'] }],
  ['text_ids', {}],
  // In the first release, a write that changed nothing left a row of version 0.
  ['lists', { where: 'version > 0' }],
  ['entries', {}],
  ['users', {}],
  ['withheld_accounts', {}],
  ['owed_id_lists', {}],
  ['hidden_entries', {}],
  ['posts', { rowsAtOnce: 500 }],
  ['timelines', {}],
  ['channels', {}],
  ['curated_lists', {}],
  ['pulled_authors', {}],
  ['idempotency_keys', {}],
  ['imported_posts', {}],
  ['post_outcomes', {}],
  ['change_log', { rowsAtOnce: 8, where: '(has_events = 1 OR notable = 1)' }],
  ['owed_privacy', {}],
  ['notices', {}],
  ['notice_groups', {}],
  ['notice_reviews', {}],
  ['notice_marks', {}],
  ['hub_subscriptions', { rowsAtOnce: 500 }],
  ['hub_topics', { rowsAtOnce: 50 }],
  ['hub_payloads', { rowsAtOnce: 8 }],
  ['hub_jobs', {}],
  ['notifier_state', { only: ['id', 'seq', 'last_pos'] }],
  ['hub_state', { only: ['id', 'seq', 'last_payload'] }],
  ['site_state', { only: ['id', 'delivered_seq', 'delivered_events', 'watermark'] }],
]);

export const hasOneRow = (table: string): boolean => IN_SNAPSHOT.get(table)?.only !== undefined;

/** The entries whose work is still owed: what outlived a deleted post to remove, and users and subscribers to tell. */
async function owedEntries(sql: Sql, { tables, hasReplica }: Site): Promise<string> {
  // Only the site that holds the primary knows how far it has swept.
  const swept = hasReplica ? '0' : slowestPlaceSql(tables, ['settler', 'notifier']);
  const passed = slowestPlaceSql(tables, ['settler', 'notifier', 'sweeps']);
  const notified = '(SELECT n.seq FROM notifier_state n WHERE n.id = 1)';
  // As a number, it lets the read seek past the many entries that only the change feed needs.
  const [[done] = []] = await sql.rows(`SELECT LEAST(${swept}, ${notified}) AS done`);
  return (
    `seq > ${Number(done)} AND (has_events = 1 AND seq > ${swept} AND (seq > ${passed} OR body LIKE '%"delete"%') ` +
    `OR notable = 1 AND seq > ${notified})`
  );
}

/** Where a site finds a snapshot's table. */
export async function sourceAt(
  sql: Sql,
  site: Site,
  table: string,
): Promise<{ table: string; where?: string }> {
  if (table === 'change_log') return { table, where: await owedEntries(sql, site) };
  return { table: table === 'site_state' ? site.tables.state : table };
}

/** With the reason. */
export const LEFT_OUT = new Map([
  ['schema_versions', 'the header names the schema'],
  ['holders', 'a restore makes it from the entries'],
  ['hot_lists', 'it describes the traffic of one deployment'],
  ['jobs', 'it tells of the work of one deployment'],
  ['provider_keys', 'they are fetched again, and an old copy could hold a withdrawn key'],
  ['feed_dates', 'a feed is dated again when it is next read'],
  ['erased_follows', 'it serves only the change log, of which a snapshot holds little'],
  ['change_feed_start', 'a restore starts the change feed afresh'],
  ['running_imports', 'it serves only the change feed'],
  ['hub_requests', 'a request is no subscription until it is verified'],
]);

type ColumnType = 'integer' | 'text' | 'bytes';

export interface Column {
  name: string;
  type: ColumnType;
}

function typeOf(table: string, declared: string): ColumnType {
  if (/^\w*int\b/.test(declared)) return 'integer';
  if (/^\w*(?:binary|blob)\b/.test(declared)) return 'bytes';
  if (/^(?:\w*char|\w*text|enum)\b/.test(declared)) return 'text';
  throw new Error(`A snapshot has no form for the type ${declared} in ${table}.`);
}

/** The columns that a snapshot holds, and the primary key, as the database has them. */
export async function describeTable(sql: Sql, table: string) {
  const only = IN_SNAPSHOT.get(table)?.only;
  const all = await sql.rows<[string, string | Buffer]>(`SHOW COLUMNS FROM ${table}`);
  const columns = all
    .filter(([name]) => only?.includes(name) ?? !name.startsWith(RESTORE_PREFIX))
    .map(([name, declared]): Column => ({ name, type: typeOf(table, declared.toString()) }));
  const parts = await sql.rows<string[]>(`SHOW INDEX FROM ${table} WHERE Key_name = 'PRIMARY'`);
  return { columns, key: parts.map(([, , , , name = '']) => name) };
}

export const quoted = (column: string): string => `\`${column}\``;
