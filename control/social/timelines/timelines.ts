import type { Cache, Cached } from '../../store/cache/cache.js';
import type { Trust } from '../../store/cache/trust.js';
import { Coalescer } from '../../base/concurrency/coalescer.js';
import { MAX_ID } from '../../store/lists/list.js';
import {
  addon,
  type RenderedPage,
  type TimelinePosts,
  type TimelineQuery,
} from '../../base/addon.js';
import type { PostCache } from '../posts/post-cache.js';
import type { Status } from '../posts/post.js';
import type { Sql, SqlPool } from '../../store/sql/pool.js';
import type { Viewer } from '../visibility/viewer.js';
import { postsOf, readHome, readMentions } from '../visibility/home.js';
import { mustBeShown, readAccount } from '../visibility/accounts.js';
import { idsOf, seekEntries, toPosts } from './seek.js';
import { inboxSettling, outboxSettling } from './settling.js';
import { inboxKey, inboxSource, outboxKey, outboxSource } from './sources.js';

export interface TimelineRef {
  type: keyof typeof SELECTIONS;
  owner: bigint;
}

/** Which stored entries make each type of timeline. */
const SELECTIONS = {
  home: readHome,
  user: (_: Sql, owner: bigint) => postsOf([owner]),
  mentions: readMentions,
};

/** A home that is still short after this many reads may be full of a withheld author's posts. */
const PLAIN_READS = 3;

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
    private readonly cache: Cache,
  ) {
    this.inboxes = cache.of(inboxSource(window), inboxSettling);
    this.outboxes = cache.of(outboxSource(window), outboxSettling(window));
  }

  async page(timeline: TimelineRef, query: TimelineQuery): Promise<RenderedPage> {
    // Read first: what it vouches for must be in the inbox that is read next.
    const watermark =
      timeline.type === 'home' ? (await this.trust.current()).queue.watermark : MAX_ID;
    return addon.renderTimeline(query, await this.read(timeline, query), watermark);
  }

  /** Reads on past posts whose deletion is still on its way, so that the page is full. */
  async statuses(timeline: TimelineRef, query: TimelineQuery, viewer: Viewer): Promise<Status[]> {
    const reader = timeline.type === 'user' ? viewer : viewer.asRecipient;
    const statuses: Status[] = [];
    for (let rest = query, reads = 0; ; reads++) {
      const sifting = timeline.type === 'home' && reads >= PLAIN_READS;
      const ids = idsOf(
        await (sifting ? this.readFromSql(timeline, rest, sifting) : this.read(timeline, rest)),
      );
      statuses.push(...(await this.posts.statuses(ids.slice(0, query.count), reader)));
      const maxId = ids[query.count];
      if (maxId === undefined || statuses.length >= query.count)
        return statuses.slice(0, query.count);
      rest = { ...query, maxId };
    }
  }

  /** Up to one more than the query's count. */
  private async read(timeline: TimelineRef, query: TimelineQuery): Promise<TimelinePosts> {
    const { type, owner } = timeline;
    const cacheable = await this.cache.hasPlaceFor(inboxKey(owner));
    let merged;
    if (cacheable && type === 'home') merged = await this.cachedHome(owner, query);
    if (cacheable && type === 'user') merged = await this.merge(query, [owner]);
    if (merged instanceof BigUint64Array) return merged;
    // Only an active account has cached values, even ones too shallow for this page.
    if (merged === undefined) mustBeShown(await readAccount(this.pool, owner));
    const name = [type, owner, query.sinceId, query.maxId, query.count, query.without].join();
    return this.queries.run(name, () => this.readFromSql(timeline, query));
  }

  private async cachedHome(reader: bigint, query: TimelineQuery) {
    const merged = await this.mergeHome(reader, query);
    const fitsWindow = query.maxId === MAX_ID && query.without === 0 && query.count <= this.window;
    if (merged !== 'inbox' || !fitsWindow) return merged;
    // Deletes have worn the inbox down. Left alone, it would send every such read to SQL.
    await this.inboxes.forget(inboxKey(reader));
    return this.mergeHome(reader, query);
  }

  private async mergeHome(reader: bigint, query: TimelineQuery) {
    const [inbox] = await this.inboxes.get([inboxKey(reader)]);
    const pulled = inbox && addon.openTimeline(inboxKey(reader), inbox)?.pulled;
    return pulled && this.merge(query, [reader, ...pulled], { reader, inbox });
  }

  /** The first of the authors is the timeline's owner. */
  private async merge(
    query: TimelineQuery,
    authors: bigint[],
    home?: { reader: bigint; inbox: Buffer },
  ) {
    const found = await this.outboxes.get(authors.map(outboxKey));
    if (!found[0]) return undefined;
    // A withheld author has no outbox. Going to SQL for that would send every follower there.
    const keys = authors.filter((_, index) => found[index]).map(outboxKey);
    const values = found.filter((value) => value !== undefined);
    return home
      ? addon.mergeTimelines(query, [inboxKey(home.reader), ...keys], [home.inbox, ...values])
      : addon.mergeTimelines(query, keys, values);
  }

  private readFromSql({ type, owner }: TimelineRef, query: TimelineQuery, sifting = false) {
    return this.pool.snapshot(async (sql) => {
      const selection = await SELECTIONS[type](sql, owner, sifting);
      return toPosts(await seekEntries(sql, selection, { ...query, limit: query.count + 1 }));
    });
  }
}
