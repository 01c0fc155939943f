import type { PoolName } from '../store/cache/nodes/capacity.js';
import { InnerKind, Kind, PAGED_KIND_SQL } from '../store/lists/list.js';
import { addon } from '../base/addon.js';
import type { Sql } from '../store/sql/pool.js';

/** memcached's header, the key and our header. */
const VALUE_BYTES = 180;
/** memcached rounds each item up to a size class, and those are 25% apart. */
const ROUNDING = 1.125;
const LIST_ENTRY_BYTES = 8.125;
const TIMELINE_ENTRY_BYTES = 9;
const RECORDS_BYTES = 4096;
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

/** What each pool would take with every list, every reader's home and each author's newest posts. */
export async function estimateNeeds(sql: Sql, window: number): Promise<Record<PoolName, number>> {
  const paged = PAGED_KIND_SQL;
  const posts = `kind = '${InnerKind.outbox}'`;
  const [sums = []] = await sql.rows(
    `SELECT COUNT(*), SUM(IF(${paged}, 1 + next_pos DIV ${addon.blockPositions}, 0)), ` +
      `SUM(IF(${paged}, total, 0)), SUM(kind = '${Kind.friends}' AND total > 0), ` +
      `SUM(IF(kind = '${Kind.friends}', total, 0)), SUM(${posts}), SUM(IF(${posts}, LEAST(total, ${window}), 0)) ` +
      `FROM (SELECT kind, total, next_pos FROM lists LIMIT ${SAMPLED_LISTS}) sample`,
  );
  const sampled = Number(sums[0]);
  const scale = sampled < SAMPLED_LISTS ? 1 : Math.max(1, (await rowsIn(sql, 'lists')) / sampled);
  const [values = 0, sampledIds = 0, readers = 0, follows = 0, authors = 0, recent = 0] = sums
    .slice(1)
    .map((sum) => Number(sum) * scale);
  // A few huge lists can hold most ids, and a sample would miss them.
  const ids = scale === 1 ? sampledIds : await rowsIn(sql, 'entries');

  const inboxEntries = readers && Math.min(window, (follows / readers) * (recent / readers));
  const inbox = VALUE_BYTES + inboxEntries * TIMELINE_ENTRY_BYTES + (recent && RECORDS_BYTES);
  const timelines =
    readers * inbox + authors * VALUE_BYTES + recent * (TIMELINE_ENTRY_BYTES + POST_BYTES);
  return {
    graph: Math.ceil((values * VALUE_BYTES + ids * LIST_ENTRY_BYTES) * ROUNDING),
    timelines: Math.ceil(timelines * ROUNDING),
  };
}
