import { xor } from 'es-toolkit/array/xor';
import { openJson } from '../../store/cache/json-value.js';
import type { Source } from '../../store/cache/source.js';
import { textSource } from '../../store/ids/app-ids.js';
import type { IdSort } from '../../store/ids/text.js';
import { blockSource } from '../../store/lists/block-source.js';
import { InnerKind, MAX_ID } from '../../store/lists/list.js';
import { readGuardedSummaries } from '../../store/lists/queries.js';
import { addon, type CacheKey } from '../../base/addon.js';
import { readListRows } from '../../social/curated/lists.js';
import { postSource } from '../../social/posts/post-source.js';
import type { Sql, SqlPool } from '../../store/sql/pool.js';
import { readNames, type Names } from '../../social/users/profile-cache.js';
import { readShownAccounts } from '../../social/visibility/accounts.js';
import { blockersSource, hiddenSource } from '../../social/visibility/blockers.js';
import { NOBODY, postsOf, readCircle } from '../../social/visibility/home.js';
import { entriesOf, type TimelineEntry } from '../../social/timelines/entries.js';
import { seekEntries } from '../../social/timelines/seek.js';
import { MOST_FOLLOWED } from '../../social/timelines/sources.js';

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

/** A block's checksum and version lie between its guards and its content. */
const BLOCK_STAMP = { from: 8, to: 24 };
const DEEPEST_WINDOW = 5000;

const keysOf = (values: readonly Cached[]): CacheKey[] => values.map(({ key }) => key);

/** Compares each value with a fresh one from its source. */
const byReloading =
  (
    source: Source,
    agree: (value: Cached, fresh: Buffer, sql: Sql) => boolean | Promise<boolean>,
  ): Judge =>
  async (pool, values) => {
    const loaded = await source.load(pool, keysOf(values));
    const verdicts = [];
    for (const [index, value] of values.entries()) {
      const fresh = loaded[index];
      verdicts.push(
        source.versionOf(value.key, value.bytes) === undefined ||
          (fresh !== undefined && (await agree(value, fresh, pool))),
      );
    }
    return verdicts;
  };

const unstamped = (block: Buffer): Buffer =>
  Buffer.concat([block.subarray(0, BLOCK_STAMP.from), block.subarray(BLOCK_STAMP.to)]);

export const judgeBlocks = (sort: IdSort) =>
  byReloading(blockSource(sort), ({ bytes }, fresh) => unstamped(bytes).equals(unstamped(fresh)));

/** What verifying needs to know of cards. */
export interface CardRules {
  source: Source;
  ofUsers(ids: bigint[]): CacheKey[];
  ofPosts(ids: bigint[]): CacheKey[];
  ofChannels(ids: bigint[]): CacheKey[];
  /** `fresh` is undefined for what is withheld. */
  agree(key: CacheKey, held: Buffer, fresh: Buffer | undefined): boolean;
}

export const judgeCards =
  (rules: CardRules): Judge =>
  async (pool, values) => {
    const fresh = await rules.source.load(pool, keysOf(values));
    return values.map(
      ({ key, bytes }, at) =>
        rules.source.versionOf(key, bytes) === undefined || rules.agree(key, bytes, fresh[at]),
    );
  };

export const judgeTexts = byReloading(textSource, ({ bytes }, fresh) => bytes.equals(fresh));

export const judgePosts = byReloading(postSource, ({ bytes }, fresh) => bytes.equals(fresh));

const usersIn = (key: CacheKey, value: Buffer) => addon.unpackTimeline(key, value)?.hidden;

export const judgeHidden = byReloading(
  hiddenSource,
  ({ key, bytes }, fresh) => usersIn(key, bytes)?.join() === usersIn(key, fresh)?.join(),
);

export const judgeBlockers = byReloading(blockersSource, async ({ key, bytes }, fresh, sql) => {
  const [held, due] = [usersIn(key, bytes), usersIn(key, fresh)];
  // A crowded value names nobody.
  if (!held || !due) return held === due;
  const disputed = xor([...held], [...due]);
  if (disputed.length === 0) return true;
  // An erasure ends a block some turns before the bar, whose end renews the value.
  const shown = await readShownAccounts(sql, [key.owner, ...disputed]);
  return !shown.includes(key.owner) || shown.length === 1;
});

const profileOf = ([screenName, name, isProtected]: Names): string =>
  JSON.stringify([screenName, name, Boolean(isProtected)]);

/** Compares each JSON value with a fresh one, as `textOf` gives them. */
const byRereading =
  <Value>(
    read: (pool: SqlPool, keys: CacheKey[]) => Promise<{ values: Value[] }>,
    textOf: (value: Value) => string,
  ): Judge =>
  async (pool, values) => {
    const { values: fresh } = await read(pool, keysOf(values));
    return values.map(({ key, bytes }, index) => {
      const held = openJson(key, bytes) as Value | undefined;
      return !held || textOf(held) === textOf(fresh[index] as Value);
    });
  };

export const judgeProfiles = byRereading(readNames, profileOf);

export const judgeCuratedLists = byRereading(readListRows, (row) => JSON.stringify(row));

/** An outbox's origins say whose blocks hide an entry. An inbox keeps none. */
const described = (entries: TimelineEntry[], withOrigins: boolean): string[] =>
  entries.map(({ id, external, origin, flags, link }) =>
    [id, external, withOrigins && origin, flags, link].join(),
  );

async function timelineAgrees(
  sql: Sql,
  { key, bytes }: Cached,
  watermark: bigint,
  guards = 0,
): Promise<boolean> {
  const isInbox = key.kind === InnerKind.inbox;
  const folded = addon.foldTimeline(key, bytes, {
    stamp: isInbox ? watermark : 0n,
    window: DEEPEST_WINDOW,
  });
  const base = folded && addon.unpackTimeline(key, folded);
  if (!base) return true;
  if (base.guards !== guards) return false;

  const circle = isInbox ? await readCircle(sql, key.owner) : { ...NOBODY, pushed: [key.owner] };
  const maxId = isInbox ? base.stamp : MAX_ID;
  const seek = { sinceId: base.floor, maxId, limit: DEEPEST_WINDOW + 1 };
  const read = async (owners: bigint[]): Promise<string[]> =>
    described(await seekEntries(sql, postsOf(owners, circle), seek), !isInbox);

  const vouched = entriesOf(base.posts).filter(({ id }) => id <= maxId);
  const held = new Set(described(vouched, !isInbox));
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
    sameUsers(base.hidden, circle.hidden) &&
    sameUsers(base.followed, circle.followed.size > MOST_FOLLOWED ? [] : circle.followed)
  );
}

export const judgeTimelines: Judge = (pool, values, watermark) =>
  pool.snapshot(async (sql) => {
    const outboxes = keysOf(values).filter(({ kind }) => kind === InnerKind.outbox);
    const summaries = await readGuardedSummaries(sql, outboxes);
    const guards = new Map(outboxes.map((key, index) => [key, summaries[index]?.guards]));
    const verdicts = [];
    for (const value of values) {
      verdicts.push(await timelineAgrees(sql, value, watermark, guards.get(value.key)));
    }
    return verdicts;
  });
