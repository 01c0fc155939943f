import { randomBytes } from 'node:crypto';
import type { Logger } from 'pino';
import { SWITCHOVER_MS } from '../sql/failover/endpoint.js';
import type { Sql } from '../sql/pool.js';
import { saveCacheState, type SiteRow, type SiteState } from './site.js';
import { onServer } from './nodes/state.js';

/** Tells every site that log numbers have lost their meaning. Only for the primary. */
export async function drawHistory(sql: Sql, replacing: string): Promise<void> {
  const history = randomBytes(8).readBigUInt64LE() >> 1n;
  await sql.run(
    `UPDATE log_head SET history = ${history}, origin = @origin ` +
      `WHERE id = 1 AND history = ${BigInt(replacing)}`,
  );
}

/** Whether the cache holds the data of another server than the one that answered. */
const hasChangedServer = ({ state, server }: SiteState): boolean =>
  state?.server !== undefined && state.server !== server;

/** Keeps the site's cache and places to the log's history, by leaping when they are not of it. */
export class History {
  constructor(
    private readonly row: SiteRow,
    private readonly log: Logger,
  ) {}

  /** The site's state, once it is of the log's own history, and of the server that answers. */
  readonly read = async (): Promise<SiteState> => {
    const { sql, site } = this.row;
    for (;;) {
      const found = await this.row.read();
      const { state, server, revision, log } = found;
      const isInHistory = found.history === log.history;
      const isNewPrimary = !log.drawnHere || (isInHistory && hasChangedServer(found));
      if (isNewPrimary && !site.hasReplica) {
        this.log.warn('Another server has become the primary, and may lack the latest commits');
        await drawHistory(sql, log.history);
      } else if (!isInHistory || hasChangedServer(found)) {
        if ((await this.leap(found)) && found.history !== undefined) {
          this.log.warn('The database has a new history; dropping all cached values');
        }
      } else if (state && state.server === undefined) {
        await saveCacheState(sql, site.tables, revision, { ...state, server });
      } else {
        return found;
      }
    }
  };

  forgetLostCommits(era: number): Promise<void> {
    return this.endEra(era, 'The database is older than the cache', !this.row.site.hasReplica);
  }

  /** Does nothing if another process has ended the era. */
  async endEra(era: number, cause: string, newHistory = false): Promise<void> {
    let found = await this.row.read();
    if (found.era <= era) this.log.warn(`${cause}; dropping all cached values`);
    if (found.era <= era && newHistory) await drawHistory(this.row.sql, found.log.history);
    while ((found = await this.row.read()).era <= era) await this.leap(found, era);
  }

  /**
   * Drops the cache, and moves the site's places to the log's head as `found` has it. Whatever is
   * cached under the new generations is read later than that head, so it needs no earlier entry.
   * It is one statement, which a kill cannot split. False if the row has changed since `found`.
   */
  private async leap(found: SiteState, afterEra = found.era): Promise<boolean> {
    const { sql, site } = this.row;
    const { state, log, revision, queue, server } = found;
    const lateMs = hasChangedServer(found) ? SWITCHOVER_MS : 0;
    // A restored backup takes the stored era back, and a mere count would then repeat itself.
    const era = Math.max(afterEra + 1, Date.now());
    const { affectedRows } = await sql.run(
      `UPDATE ${site.tables.state} SET revision = revision + 1, cache = ?, era = ${era}, ` +
        `history = ${log.history}, settled_seq = ${log.seq}, delivered_seq = ${log.seq}, ` +
        `delivered_events = ${log.events}, watermark = ${log.lastId}, unswept_seq = 0, roster = NULL ` +
        `WHERE id = 1 AND revision = ${revision} AND delivered_seq = ${queue.deliveredSeq}`,
      [state && JSON.stringify(onServer(state, server, lateMs))],
    );
    return affectedRows > 0;
  }
}
