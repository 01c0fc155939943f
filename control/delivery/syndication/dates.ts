import { cachedJson, ownerOfText, type CachedJson } from '../../store/cache/json-value.js';
import type { Cache } from '../../store/cache/cache.js';
import { InnerKind } from '../../store/lists/list.js';
import type { CacheKey } from '../../base/addon.js';
import type { Database } from '../../store/sql/database.js';
import type { Sql } from '../../store/sql/pool.js';

export interface FeedDate {
  seconds: number;
  /** Whether that second stands for the content asked about, and not for another. */
  own: boolean;
}

type Dated = [digest: string, seconds: number];

const datesIn = (table: string) => async (sql: Sql, keys: readonly CacheKey[]) => {
  const rows = await sql.rows<[string, Buffer, string]>(
    `SELECT feed, digest, dated_s FROM ${table} WHERE feed IN (${keys.map((key) => key.owner).join()})`,
  );
  const found = new Map<string, Dated>(
    rows.map(([feed, digest, seconds]) => [feed, [digest.toString(), Number(seconds)]]),
  );
  return { values: keys.map((key): Dated => found.get(String(key.owner)) ?? ['', 0]) };
};

/**
 * Dates a feed's content when it is first read, which costs a post nothing. SQL gives each second
 * to one content at most, for good. A cached pair so stays true, and needs no settling.
 */
export class FeedDates {
  private readonly values: CachedJson<CacheKey, Dated>;

  constructor(
    private readonly database: Database,
    cache: Cache,
  ) {
    this.values = cachedJson(cache, datesIn(database.site.tables.feedDates));
  }

  /** A feed that has only ever been blank gets no row, since every id has such a feed. */
  async of(feed: string, digest: string, blank: boolean): Promise<FeedDate> {
    const key = { kind: InnerKind.feedDate, owner: ownerOfText(feed) };
    let [holder, seconds] = await this.read(key);
    if (blank && seconds === 0) return { seconds, own: true };
    const now = Math.floor(Date.now() / 1000);
    if (holder !== digest && seconds < now) {
      await this.claim(key.owner, digest, now);
      await this.values.forget(key);
      [holder, seconds] = await this.read(key);
    }
    return { seconds, own: holder === digest };
  }

  private async read(key: CacheKey): Promise<Dated> {
    return (await this.values.get([key]))[0] as Dated;
  }

  private async claim(feed: bigint, digest: string, now: number): Promise<void> {
    const { siteWrites: writes, site } = this.database;
    const table = site.tables.feedDates;
    const { affectedRows } = await writes.run(
      `UPDATE ${table} SET digest = ?, dated_s = ${now} ` +
        `WHERE feed = ${feed} AND digest <> ? AND dated_s < ${now}`,
      [digest, digest],
    );
    if (affectedRows > 0) return;
    await writes.run(`INSERT IGNORE INTO ${table} VALUES (${feed}, ?, ${now})`, [digest]);
  }
}
