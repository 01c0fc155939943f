import type { Cache, Cached } from '../../store/cache/cache.js';
import type { Trust } from '../../store/cache/trust.js';
import { Coalescer } from '../../base/concurrency/coalescer.js';
import { MAX_ID } from '../../store/lists/list.js';
import {
  addon,
  type CacheKey,
  type RenderedPage,
  type TimelinePosts,
  type TimelineQuery,
} from '../../base/addon.js';
import type { PostCache } from '../posts/post-cache.js';
import type { Status } from '../posts/post.js';
import type { Sql, SqlPool } from '../../store/sql/pool.js';
import type { Viewer } from '../visibility/viewer.js';
import { readHome } from '../visibility/home.js';
import type { Sight } from '../visibility/sight.js';
import { mustBeShown, readAccount } from '../visibility/accounts.js';
import { idsOf, seekEntries, toPosts, type Selection } from './seek.js';
import { SELECTIONS, type TimelineRef } from './selections.js';
import { inboxSettling, outboxSettling } from './settling.js';
import { inboxKey, inboxSource, outboxKey, outboxSource } from './sources.js';

/** A home that is still short after this many reads may be full of a withheld author's posts. */
const PLAIN_READS = 3;

const isOfUser = ({ type }: TimelineRef): boolean => type !== 'replies' && type !== 'conversation';

/**
 * The first step of a read, its ids: from the cache as the module finds them, and below its window
 * from SQL. `PostCache.statuses` then loads and filters them, and the caller renders.
 */
export class Timelines {
  private readonly inboxes: Cached;
  private readonly outboxes: Cached;
  private readonly queries = new Coalescer<TimelinePosts>();

  constructor(
    private readonly window: number,
    private readonly pool: SqlPool,
    private readonly trust: Trust,
    private readonly posts: PostCache,
    private readonly sight: Sight,
    private readonly cache: Cache,
  ) {
    this.inboxes = cache.of(inboxSource(window), inboxSettling);
    this.outboxes = cache.of(outboxSource(window), outboxSettling(window));
  }

  async page(timeline: TimelineRef, query: TimelineQuery, viewer: Viewer): Promise<RenderedPage> {
    // Read first: what it vouches for must be in the inbox that is read next.
    const watermark =
      timeline.type === 'home' ? (await this.trust.current()).queue.watermark : MAX_ID;
    return addon.renderTimeline(query, await this.read(timeline, query, viewer), watermark);
  }

  /** Reads on past posts whose deletion is still on its way, so that the page is full. */
  async statuses(timeline: TimelineRef, query: TimelineQuery, viewer: Viewer): Promise<Status[]> {
    const { type } = timeline;
    const { count, oldest } = query;
    const reader = type === 'home' || type === 'mentions' ? viewer.asRecipient : viewer;
    let statuses: Status[] = [];
    for (let rest = query, reads = 0; ; reads++) {
      const sifting = type === 'home' && reads >= PLAIN_READS;
      const ids = idsOf(
        await (sifting
          ? this.readFromSql(rest, (sql) => readHome(sql, timeline.owner, sifting))
          : this.read(timeline, rest, viewer)),
      );
      const found = await this.posts.statuses(ids.slice(0, count), reader);
      statuses = oldest
        ? [...found, ...statuses].slice(-count)
        : [...statuses, ...found].slice(0, count);
      const edge = oldest ? ids.at(-count) : ids[count];
      if (edge === undefined || statuses.length === count) return statuses;
      rest = { ...query, [oldest ? 'sinceId' : 'maxId']: edge };
    }
  }

  /** Throws a 403 or a 404 if the timeline is a user's, and closed to the viewer. */
  private async read(timeline: TimelineRef, query: TimelineQuery, viewer: Viewer) {
    const posts = await this.find(timeline, query, viewer);
    if (isOfUser(timeline)) await this.sight.mustSee(viewer, timeline.owner);
    return posts;
  }

  /** Up to one more than the query's count, unless it asks for the oldest. */
  private async find(
    timeline: TimelineRef,
    query: TimelineQuery,
    viewer: Viewer,
  ): Promise<TimelinePosts> {
    const { type, owner, reaction } = timeline;
    const cacheable = await this.cache.hasPlaceFor(inboxKey(owner));
    let merged;
    if (cacheable && type === 'home') merged = await this.cachedHome(owner, query);
    if (cacheable && type === 'user') merged = await this.mergeUser(owner, query, viewer);
    if (merged instanceof BigUint64Array) return merged;
    // Only an active account has cached values, even ones too shallow for this page.
    if (merged === undefined && isOfUser(timeline))
      mustBeShown(await readAccount(this.pool, owner));
    const { sinceId, maxId, count, without, oldest } = query;
    const name = [
      type,
      owner,
      reaction,
      viewer.user,
      viewer.seesAll,
      sinceId,
      maxId,
      count,
      without,
      oldest,
    ].join();
    return this.queries.run(name, () =>
      this.readFromSql(query, (sql) => SELECTIONS[type](sql, timeline, viewer)),
    );
  }

  private async mergeUser(owner: bigint, query: TimelineQuery, { user }: Viewer) {
    if (user === undefined) return this.merge(query, [owner]);
    const blockers = await this.sight.blockersOf(user);
    return blockers && this.merge(query, [owner], blockers);
  }

  private async cachedHome(reader: bigint, query: TimelineQuery) {
    const merged = await this.mergeHome(reader, query);
    const fitsWindow =
      query.maxId === MAX_ID && query.without === 0 && query.count <= this.window && !query.oldest;
    if (merged !== 'inbox' || !fitsWindow) return merged;
    // Deletes have worn the inbox down. Left alone, it would send every such read to SQL.
    await this.inboxes.forget(inboxKey(reader));
    return this.mergeHome(reader, query);
  }

  private async mergeHome(reader: bigint, query: TimelineQuery) {
    const [inbox] = await this.inboxes.get([inboxKey(reader)]);
    const pulled = inbox && addon.openTimeline(inboxKey(reader), inbox)?.pulled;
    return (
      pulled && this.merge(query, [reader, ...pulled], { key: inboxKey(reader), value: inbox })
    );
  }

  /** The first of the authors is the timeline's owner. */
  private async merge(
    query: TimelineQuery,
    authors: bigint[],
    inbox?: { key: CacheKey; value: Buffer },
  ) {
    const found = await this.outboxes.get(authors.map(outboxKey));
    if (!found[0]) return undefined;
    // A withheld author has no outbox. Going to SQL for that would send every follower there.
    const keys = authors.filter((_, index) => found[index]).map(outboxKey);
    const values = found.filter((value) => value !== undefined);
    return inbox
      ? addon.mergeTimelines(query, [inbox.key, ...keys], [inbox.value, ...values])
      : addon.mergeTimelines(query, keys, values);
  }

  private readFromSql(query: TimelineQuery, select: (sql: Sql) => Selection | Promise<Selection>) {
    const { count, oldest: oldestFirst } = query;
    const seek = { ...query, oldestFirst, limit: oldestFirst ? count : count + 1 };
    return this.pool.snapshot(async (sql) => {
      const entries = await seekEntries(sql, await select(sql), seek);
      return toPosts(oldestFirst ? entries.reverse() : entries);
    });
  }
}
