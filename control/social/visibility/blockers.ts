// Those who block a viewer, cached as an inbox with nothing in it but hidden users. A merge then
// leaves out the reposts of them, in the module as in the service.
import { addon, type CacheKey } from '../../base/addon.js';
import type { Settling, Source } from '../../store/cache/source.js';
import { InnerKind, Kind } from '../../store/lists/list.js';
import { readLogMarks } from '../../store/log/log.js';
import type { Sql } from '../../store/sql/pool.js';
import { blocksSql } from './barriers.js';

const TTL_SECONDS = 3 * 86_400;
/** SK_MAX_HIDDEN in native/sk_timeline.h. A value with more says only that it is crowded. */
const MOST_HIDDEN = 4096;

export const blockersKey = (owner: bigint): CacheKey => ({ kind: InnerKind.blockers, owner });

/** They are among the viewer's bars. If those are too many to sift, it gives a crowd of them. */
async function readBlockers(sql: Sql, viewer: bigint): Promise<BigUint64Array> {
  const bars = await sql.rows<[string, unknown]>(
    `SELECT bar.id, ${blocksSql('bar.id', 'bar.owner')} AS blocks FROM entries bar FORCE INDEX (by_id) ` +
      `WHERE bar.owner = ${viewer} AND bar.kind = '${Kind.bars}' ORDER BY bar.id LIMIT ${MOST_HIDDEN + 1}`,
  );
  const kept = bars.length > MOST_HIDDEN ? bars : bars.filter(([, blocks]) => Number(blocks));
  return BigUint64Array.from(kept, ([id]) => BigInt(id));
}

export const blockersSource: Source = {
  ttlSeconds: TTL_SECONDS,
  batchSize: 200,
  versionOf: (key, bytes) => addon.openTimeline(key, bytes)?.version,
  load: (pool, keys) =>
    pool.snapshot(async (sql) => {
      const { seq: version } = await readLogMarks(sql);
      const barred = await sql.rows<[string]>(
        `SELECT owner FROM lists WHERE owner IN (${keys.map(({ owner }) => owner).join()}) ` +
          `AND kind = '${Kind.bars}' AND total > 0`,
      );
      const blockers = new Map<bigint, BigUint64Array>();
      for (const [id] of barred) blockers.set(BigInt(id), await readBlockers(sql, BigInt(id)));
      const none = new BigUint64Array();
      const expires = Math.floor(Date.now() / 1000) + TTL_SECONDS;
      const empty = { version, expires, stamp: 0n, floor: 0n, posts: none, pulled: none };
      return keys.map((key) =>
        addon.packTimeline(key, { ...empty, hidden: blockers.get(key.owner) ?? none }),
      );
    }),
};

/** Every block and unblock changes or touches its target's bars. */
export const blockersSettling: Settling = {
  drops: true,
  outdatedBy: (entries) =>
    entries.flatMap(({ seq: version, change }) =>
      change.lists
        .filter(([kind]) => kind === Kind.bars)
        .map(([, owner]) => ({ key: blockersKey(BigInt(owner)), version })),
    ),
};
