import type { Source } from '../../store/cache/source.js';
import { blockSource } from '../../store/lists/block-source.js';
import { InnerKind, MAX_ID } from '../../store/lists/list.js';
import { addon, type CacheKey } from '../../base/addon.js';
import { postSource } from '../../social/posts/post-source.js';
import type { Sql, SqlPool } from '../../store/sql/pool.js';
import { NOBODY, postsOf, readCircle } from '../../social/visibility/home.js';
import { entriesOf, seekEntries, type TimelineEntry } from '../../social/timelines/seek.js';

export interface Cached {
  key: CacheKey;
  bytes: Buffer;
}

/** Whether each value says what SQL says now. One that is not valid is never served, so passes. */
export type Judge = (
  pool: SqlPool,
  values: readonly Cached[],
  watermark: bigint,
) => Promise<boolean[]>;

/** A block's content starts after its checksum and version. */
const BLOCK_CONTENT = 24;
const DEEPEST_WINDOW = 5000;

const byBytes =
  (source: Source, from: number): Judge =>
  async (pool, values) => {
    const fresh = await source.load(
      pool,
      values.map(({ key }) => key),
    );
    return values.map(
      ({ key, bytes }, index) =>
        source.versionOf(key, bytes) === undefined ||
        (fresh[index]?.subarray(from).equals(bytes.subarray(from)) ?? false),
    );
  };

export const judgeBlocks = byBytes(blockSource, BLOCK_CONTENT);
export const judgePosts = byBytes(postSource, 0);

const described = ({ id, external, flags, link }: TimelineEntry): string =>
  [id, external, flags, link].join();

async function timelineAgrees(
  sql: Sql,
  { key, bytes }: Cached,
  watermark: bigint,
): Promise<boolean> {
  const isInbox = key.kind === InnerKind.inbox;
  const folded = addon.foldTimeline(key, bytes, {
    stamp: isInbox ? watermark : 0n,
    window: DEEPEST_WINDOW,
  });
  const base = folded && addon.unpackTimeline(key, folded);
  if (!base) return true;

  const circle = isInbox ? await readCircle(sql, key.owner) : { ...NOBODY, pushed: [key.owner] };
  const maxId = isInbox ? base.stamp : MAX_ID;
  const seek = { sinceId: base.floor, maxId, limit: DEEPEST_WINDOW + 1 };
  const read = async (owners: bigint[]): Promise<string[]> =>
    (await seekEntries(sql, postsOf(owners, circle), seek)).map(described);

  const held = new Set(entriesOf(base.posts).map(described));
  const due = await read(circle.pushed);
  if (!due.every((entry) => held.delete(entry))) return false;
  // It may also hold what a pulled author posted while still pushed.
  for (const author of circle.pulled)
    if (held.size > 0) for (const entry of await read([author])) held.delete(entry);
  const sameUsers = (ids: BigUint64Array, users: Iterable<bigint>): boolean =>
    ids.join() === BigUint64Array.from(users).sort().join();
  return (
    held.size === 0 &&
    sameUsers(base.pulled, circle.pulled) &&
    sameUsers(base.hidden, circle.hidden)
  );
}

export const judgeTimelines: Judge = (pool, values, watermark) =>
  pool.snapshot(async (sql) => {
    const verdicts = [];
    for (const value of values) verdicts.push(await timelineAgrees(sql, value, watermark));
    return verdicts;
  });
