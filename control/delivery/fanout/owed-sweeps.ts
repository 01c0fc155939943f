import type { Trust } from '../../store/cache/trust.js';
import { readLog } from '../../store/log/log.js';
import type { Publisher } from '../../social/posts/publisher.js';
import type { Database } from '../../store/sql/database.js';
import { toSweep } from './tasks.js';

const POSTS_AT_ONCE = 500;

/**
 * A site that leaps to the log's head owes its cache nothing, but may have passed deletes whose
 * reposts were not all swept up. This goes through one stretch of them.
 */
export async function sweepOwed(
  { fanout: sql, site }: Database,
  trust: Trust,
  publisher: Publisher,
): Promise<void> {
  if ((await trust.current()).queue.unsweptSeq === undefined) return;
  const { queue, era } = await trust.refresh();
  const { unsweptSeq, deliveredSeq: through } = queue;
  if (unsweptSeq === undefined) return;

  const { entries, end } = await readLog(sql, unsweptSeq, { through, withEvents: true });
  const deleted = toSweep(entries);
  while (deleted.length > 0) {
    const posts = deleted.slice(0, POSTS_AT_ONCE);
    if (!(await publisher.sweepRepostsOf(posts))) deleted.splice(0, POSTS_AT_ONCE);
  }
  await sql.run(
    `UPDATE ${site.tables.state} SET unswept_seq = ? WHERE id = 1 AND era = ? AND unswept_seq = ?`,
    [end < through ? end : null, era, unsweptSeq],
  );
}
