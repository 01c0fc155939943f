import { randomBytes } from 'node:crypto';
import { SWITCHOVER_MS } from '../sql/endpoint.js';
import type { Sql } from '../sql/pool.js';
import type { SiteTables } from '../sql/site.js';
import type { SiteState } from './site.js';
import { onServer } from './state.js';

/** Tells every site that log numbers have lost their meaning. Only for the primary. */
export async function drawHistory(sql: Sql, replacing: string): Promise<void> {
  const history = randomBytes(8).readBigUInt64LE() >> 1n;
  await sql.run(
    `UPDATE log_head SET history = ${history}, origin = @origin ` +
      `WHERE id = 1 AND history = ${BigInt(replacing)}`,
  );
}

/** Whether the cache holds the data of another server than the one that answered. */
export const hasChangedServer = ({ state, server }: SiteState): boolean =>
  state?.server !== undefined && state.server !== server;

/**
 * Drops the cache, and moves the site's places to the log's head as `found` has it. Whatever is
 * cached under the new generations is read later than that head, so it needs no earlier entry.
 * It is one statement, which a kill cannot split. False if the row has changed since `found`.
 */
export async function leap(
  sql: Sql,
  tables: SiteTables,
  found: SiteState,
  afterEra = found.era,
): Promise<boolean> {
  const { state, log, revision, queue, server } = found;
  const lateMs = hasChangedServer(found) ? SWITCHOVER_MS : 0;
  // A restored backup takes the stored era back, and a mere count would then repeat itself.
  const era = Math.max(afterEra + 1, Date.now());
  const { affectedRows } = await sql.run(
    `UPDATE ${tables.state} SET revision = revision + 1, cache = ?, era = ${era}, ` +
      `history = ${log.history}, settled_seq = ${log.seq}, delivered_seq = ${log.seq}, ` +
      `delivered_events = ${log.events}, watermark = ${log.lastId}, unswept_seq = 0, worker = NULL ` +
      `WHERE id = 1 AND revision = ${revision} AND delivered_seq = ${queue.deliveredSeq}`,
    [state && JSON.stringify(onServer(state, server, lateMs))],
  );
  return affectedRows > 0;
}
