import type { PoolName } from '../store/cache/nodes/capacity.js';
import { InnerKind, Kind, PAGED_KIND_SQL } from '../store/lists/list.js';
import { addon } from '../base/addon.js';
import { MOST_FOLLOWED } from '../social/timelines/sources.js';
import type { Sql } from '../store/sql/pool.js';

/** memcached's header, the key and our header. */
const VALUE_BYTES = 180;
/** memcached rounds each item up to a size class, and those are 25% apart. */
const ROUNDING = 1.125;
const LIST_ENTRY_BYTES = 8.125;
const ID_BYTES = 8;
/** Beside its text: quotes, a comma, and where it starts. */
const ITEM_BYTES = 7;
/** An id, a link and the flags. */
const TIMELINE_ENTRY_BYTES = 2 * ID_BYTES + 1;
/** About a hundred records are appended to an inbox before they are folded. */
const RECORDS_BYTES = 100 * 48;
const POST_BYTES = VALUE_BYTES + 220;
const SAMPLED_LISTS = 200_000;

/** The server's own estimate, which costs no scan. */
async function rowsIn(sql: Sql, table: string): Promise<number> {
  const [row] = await sql.rows(
    'SELECT TABLE_ROWS FROM information_schema.TABLES WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = ?',
    [table],
  );
  return Number(row?.[0]);
}

/**
 * The count of the rows of `lists` that meet `where`, and these aggregates over them. Past a sample,
 * all are scaled to the estimate `rows`.
 */
async function sumUp(sql: Sql, where: string, sums: string[], rows: () => Promise<number>) {
  const [found = []] = await sql.rows(
    `SELECT COUNT(*), ${sums.join()} FROM ` +
      `(SELECT owner, kind, total, next_pos FROM lists WHERE ${where} LIMIT ${SAMPLED_LISTS}) sample`,
  );
  const sampled = Number(found[0]);
  const scale = sampled < SAMPLED_LISTS ? 1 : Math.max(1, (await rows()) / sampled);
  return { isWhole: scale === 1, sums: found.map((sum) => Number(sum) * scale) };
}

/** What text ids add: to each entry of a list, and as values of their own. */
async function textBytes(sql: Sql) {
  const [[average] = []] = await sql.rows(
    'SELECT AVG(LENGTH(text)) FROM (SELECT text FROM text_ids LIMIT 1000) sample',
  );
  const each = average === null ? 0 : Number(average) + ITEM_BYTES;
  return { each, own: each && (await rowsIn(sql, 'text_ids')) * (VALUE_BYTES + each) };
}

/** What each pool would take with every list, every home, and each author's and channel's newest posts. */
export async function estimateNeeds(sql: Sql, window: number): Promise<Record<PoolName, number>> {
  const paged = PAGED_KIND_SQL;
  const posts = `kind = '${InnerKind.outbox}'`;
  const newest = `SUM(IF(${posts}, LEAST(total, ${window}), 0))`;
  const [ofUsers, ofChannels] = [Kind.friends, Kind['channel-follows']].map(
    (kind) => `kind = '${kind}'`,
  );
  // Channels' outboxes come first in the table, and would fill a common sample.
  const outboxes = await sumUp(sql, 'owner < 0', [newest], () => rowsIn(sql, 'channels'));
  const [channels = 0, inChannels = 0] = outboxes.sums;
  const { isWhole, sums } = await sumUp(
    sql,
    'owner >= 0',
    [
      `SUM(IF(${paged}, 1 + next_pos DIV ${addon.blockPositions}, 0))`,
      `SUM(IF(${paged}, total, 0))`,
      `COUNT(DISTINCT IF((${ofUsers} OR ${ofChannels}) AND total > 0, owner, NULL))`,
      `SUM(IF(${ofUsers}, total, 0))`,
      `SUM(IF(${ofUsers} AND total <= ${MOST_FOLLOWED}, total, 0))`,
      `SUM(IF(${ofChannels}, total, 0))`,
      `SUM(${posts})`,
      newest,
    ],
    async () => (await rowsIn(sql, 'lists')) - channels,
  );
  const [, values = 0, sampledIds = 0, readers = 0, ...more] = sums;
  const [follows = 0, listed = 0, subscriptions = 0, authors = 0, byAuthors = 0] = more;
  // A few huge lists can hold most ids, and a sample would miss them.
  const ids = isWhole ? sampledIds : await rowsIn(sql, 'entries');

  const offered =
    (readers && (follows * byAuthors) / readers) +
    (channels && (subscriptions * inChannels) / channels);
  const recent = byAuthors + inChannels;
  const inboxes =
    readers * (VALUE_BYTES + (recent && RECORDS_BYTES)) +
    Math.min(readers * window, offered) * TIMELINE_ENTRY_BYTES +
    listed * ID_BYTES;
  // An entry of a channel also names its author.
  const sources =
    (authors + channels) * VALUE_BYTES +
    recent * (TIMELINE_ENTRY_BYTES + POST_BYTES) +
    inChannels * ID_BYTES;
  const texts = await textBytes(sql);
  return {
    graph: Math.ceil(
      (values * VALUE_BYTES + ids * (LIST_ENTRY_BYTES + texts.each) + texts.own) * ROUNDING,
    ),
    timelines: Math.ceil((inboxes + sources) * ROUNDING),
  };
}
