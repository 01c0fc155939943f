import { TTL_SECONDS, type Source } from '../../store/cache/source.js';
import { readLogMarks } from '../../store/log/log.js';
import { InnerKind, MAX_ID } from '../../store/lists/list.js';
import { readGuardedSummaries } from '../../store/lists/queries.js';
import { addon, type CacheKey } from '../../base/addon.js';
import type { Sql } from '../../store/sql/pool.js';
import { isShownAccount, readShownAccounts } from '../visibility/accounts.js';
import { NOBODY, postsOf, readCircle, type Circle } from '../visibility/home.js';
import { toPosts } from './entries.js';
import { seekEntries } from './seek.js';

/** SK_MAX_FOLLOWED in native/sk_timeline.h. The inbox of one who follows more users lists none. */
export const MOST_FOLLOWED = 4096;

export const inboxKey = (owner: bigint): CacheKey => ({ kind: InnerKind.inbox, owner });
export const outboxKey = (owner: bigint): CacheKey => ({ kind: InnerKind.outbox, owner });

/** A base over the `pushed` authors. One entry past the window tells whether a full page is the last. */
async function packBase(
  sql: Sql,
  key: CacheKey,
  circle: Circle,
  { window, ...facts }: { window: number; version: number; stamp: bigint; guards?: number },
): Promise<Buffer> {
  const { pushed, pulled, hidden, followed } = circle;
  const seek = { sinceId: 0n, maxId: MAX_ID, limit: window + 1 };
  const entries = await seekEntries(sql, postsOf(pushed, circle), seek);
  // An inbox's entries have passed its hidden users, so need no origin.
  if (key.kind === InnerKind.inbox) for (const entry of entries) entry.origin = undefined;
  return addon.packTimeline(key, {
    ...facts,
    floor: (entries[window]?.id ?? 1n) - 1n,
    expires: Math.floor(Date.now() / 1000) + TTL_SECONDS,
    posts: toPosts(entries),
    pulled: BigUint64Array.from(pulled).sort(),
    hidden: BigUint64Array.from(hidden).sort(),
    followed: BigUint64Array.from(followed).sort(),
  });
}

/** A withheld account has neither box, so that the module leaves its timelines to the service. */
const timelineSource = {
  ttlSeconds: TTL_SECONDS,
  versionOf: (key: CacheKey, bytes: Buffer) => addon.openTimeline(key, bytes)?.version,
};

export const outboxSource = (window: number): Source => ({
  ...timelineSource,
  journaled: true,
  batchSize: 32,
  load: (pool, keys) =>
    pool.snapshot(async (sql) => {
      const { lastId: stamp } = await readLogMarks(sql);
      const values: (Buffer | undefined)[] = [];
      const summaries = await readGuardedSummaries(sql, keys);
      for (const [index, summary] of summaries.entries()) {
        if (!isShownAccount(summary)) continue;
        const key = keys[index] as CacheKey;
        const circle = { ...NOBODY, pushed: summary.count > 0 ? [key.owner] : [] };
        values[index] = await packBase(sql, key, circle, {
          window,
          version: summary.version,
          guards: summary.guards,
          stamp,
        });
      }
      return values;
    }),
});

export const inboxSource = (window: number): Source => ({
  ...timelineSource,
  batchSize: 4,
  appendable: true,
  load: (pool, keys) =>
    pool.snapshot(async (sql) => {
      const { seq: version, lastId: stamp } = await readLogMarks(sql);
      const values: (Buffer | undefined)[] = [];
      const readers = keys.map(({ owner }) => owner);
      const shown = await readShownAccounts(sql, readers);
      for (const [index, key] of keys.entries()) {
        if (!shown.includes(key.owner)) continue;
        const circle = await readCircle(sql, key.owner);
        values[index] = await packBase(sql, key, circle, { window, version, stamp });
      }
      return values;
    }),
});
