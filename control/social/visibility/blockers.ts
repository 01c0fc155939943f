// Those who block a viewer, and all whom a viewer hides. Each set is cached as an inbox with nothing
// in it but hidden users. A merge then leaves their posts out, in the module as in the service.
import { addon, type CacheKey } from '../../base/addon.js';
import { TTL_SECONDS, type Settling, type Source } from '../../store/cache/source.js';
import { InnerKind, Kind } from '../../store/lists/list.js';
import { readLogMarks } from '../../store/log/log.js';
import type { Sql } from '../../store/sql/pool.js';
import { blocksSql } from './barriers.js';
import { HIDING_KINDS, readHidden } from './home.js';

/** SK_MAX_HIDDEN in native/sk_timeline.h. A value with more says only that it is crowded. */
export const MOST_HIDDEN = 32_768;

export const blockersKey = (owner: bigint): CacheKey => ({ kind: InnerKind.blockers, owner });

/** They are among the viewer's bars. If those are too many to sift, it gives a crowd of them. */
export async function readBlockers(sql: Sql, viewer: bigint): Promise<BigUint64Array> {
  const bars = await sql.rows<[string, unknown]>(
    `SELECT bar.id, ${blocksSql('bar.id', 'bar.owner')} AS blocks FROM entries bar FORCE INDEX (by_id) ` +
      `WHERE bar.owner = ${viewer} AND bar.kind = '${Kind.bars}' ORDER BY bar.id LIMIT ${MOST_HIDDEN + 1}`,
  );
  const kept = bars.length > MOST_HIDDEN ? bars : bars.filter(([, blocks]) => Number(blocks));
  return BigUint64Array.from(kept, ([id]) => BigInt(id));
}

/** `read` is asked only about those who ever had a list of one of the `kinds`: a hidden mute is not in its total. */
const usersSource = (kinds: readonly string[], read: typeof readBlockers): Source => ({
  ttlSeconds: TTL_SECONDS,
  batchSize: 200,
  journaled: true,
  versionOf: (key, bytes) => addon.openTimeline(key, bytes)?.version,
  load: (pool, keys) =>
    pool.snapshot(async (sql) => {
      const { seq: version } = await readLogMarks(sql);
      const owners = await sql.rows<[string]>(
        `SELECT DISTINCT owner FROM lists WHERE owner IN (${keys.map(({ owner }) => owner).join()}) ` +
          'AND kind IN (?) AND version > 0',
        [kinds],
      );
      const users = new Map<bigint, BigUint64Array>();
      for (const [id] of owners) users.set(BigInt(id), await read(sql, BigInt(id)));
      const none = new BigUint64Array();
      const expires = Math.floor(Date.now() / 1000) + TTL_SECONDS;
      const empty = {
        version,
        expires,
        stamp: 0n,
        floor: 0n,
        posts: none,
        pulled: none,
        followed: none,
      };
      return keys.map((key) =>
        addon.packTimeline(key, { ...empty, hidden: users.get(key.owner) ?? none }),
      );
    }),
});

const usersSettling = (kinds: readonly string[], keyOf: typeof blockersKey): Settling => ({
  drops: true,
  outdatedBy: (entries) =>
    entries.flatMap(({ seq: version, change }) =>
      change.lists
        .filter(([kind]) => kinds.includes(kind))
        .map(([, owner]) => ({ key: keyOf(BigInt(owner)), version })),
    ),
});

export const blockersSource = usersSource([Kind.bars], readBlockers);
/** Every block and unblock changes or touches its target's bars. */
export const blockersSettling = usersSettling([Kind.bars], blockersKey);

export const hiddenKey = (owner: bigint): CacheKey => ({ kind: InnerKind.hidden, owner });
export const hiddenSource = usersSource(HIDING_KINDS, async (sql, viewer) =>
  BigUint64Array.from(await readHidden(sql, viewer)).sort(),
);
export const hiddenSettling = usersSettling(HIDING_KINDS, hiddenKey);
