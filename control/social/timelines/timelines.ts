import {
  addon,
  Replies,
  type Items,
  type RenderedPage,
  type TimelinePosts,
  type TimelineQuery,
} from '../../base/addon.js';
import { Coalescer } from '../../base/concurrency/coalescer.js';
import type { Trust } from '../../store/cache/trust.js';
import type { AppIds } from '../../store/ids/app-ids.js';
import { itemsOf } from '../../store/ids/text.js';
import { MAX_ID } from '../../store/lists/list.js';
import type { Sql, SqlPool } from '../../store/sql/pool.js';
import { mustBeShown, readAccount } from '../visibility/accounts.js';
import { collapse } from '../visibility/collapse.js';
import { readHome } from '../visibility/home.js';
import type { Sight } from '../visibility/sight.js';
import type { Viewer } from '../visibility/viewer.js';
import { DeepPages } from './deep.js';
import { entriesOf, idsOf, toPosts, type TimelineEntry } from './entries.js';
import type { Merges } from './merges.js';
import { seekEntries, type Selection } from './seek.js';
import { SELECTIONS, type TimelineRef } from './selections.js';

/** Loads posts, and leaves out those that are gone or not for the viewer. */
interface Loader<S> {
  statuses(ids: readonly bigint[], viewer: Viewer): Promise<S[]>;
}

/** A home that is still short after this many reads may be full of a withheld author's posts. */
const PLAIN_READS = 3;
const LARGEST_READ = 200;

const OF_USERS: TimelineRef['type'][] = ['home', 'user', 'mentions', 'reactions'];

const seekOf = (query: TimelineQuery) => ({
  ...query,
  oldestFirst: query.oldest,
  limit: query.oldest ? query.count : query.count + 1,
});

/**
 * Reads on until `count` items are kept, or the range ends. `read` gives the ids that it went
 * through, as a page of its query has them, and what it keeps of those up to the query's count.
 */
async function readUntil<T>(
  count: number,
  query: TimelineQuery,
  read: (rest: TimelineQuery, reads: number) => Promise<[ids: bigint[], kept: T[]]>,
): Promise<T[]> {
  const { oldest } = query;
  let items: T[] = [];
  for (let rest = query, reads = 0; ; reads++) {
    const [ids, kept] = await read(rest, reads);
    items = oldest ? [...kept, ...items].slice(-count) : [...items, ...kept].slice(0, count);
    const edge = oldest ? ids.at(-query.count) : ids[query.count];
    if (edge === undefined || items.length === count) return items;
    rest = { ...query, [oldest ? 'sinceId' : 'maxId']: edge };
  }
}

/**
 * The first step of a read, its ids: from the cache, and below its window from SQL.
 * A `Loader` then loads and filters them, and the caller renders.
 */
export class Timelines {
  private readonly queries = new Coalescer<TimelinePosts>();
  private readonly deep: DeepPages;

  constructor(
    private readonly pool: SqlPool,
    private readonly trust: Trust,
    private readonly merges: Merges,
    private readonly sight: Sight,
    private readonly ids: AppIds,
  ) {
    this.deep = new DeepPages(pool, trust, merges);
  }

  async page(timeline: TimelineRef, asked: TimelineQuery, viewer: Viewer): Promise<RenderedPage> {
    const query = await this.complete(timeline, asked);
    const posts = await this.read(timeline, query, viewer);
    const texts = this.ids.areText ? await this.externalTexts(posts) : undefined;
    return addon.renderTimeline(query, posts, query.watermark ?? MAX_ID, texts);
  }

  /** A post with no external id has an item too, which is never shown. */
  private async externalTexts(posts: TimelinePosts): Promise<Items> {
    const externals = entriesOf(posts).map(({ external }) => external);
    const show = await this.ids.showing(externals.filter((id) => id !== undefined));
    return itemsOf(externals.map((id) => (id === undefined ? '-' : show(id))));
  }

  /** Reads on past posts whose deletion is still on its way, so that the page is full. */
  async statuses<S>(
    timeline: TimelineRef,
    asked: TimelineQuery,
    viewer: Viewer,
    from: Loader<S>,
  ): Promise<S[]> {
    const { type } = timeline;
    const query = await this.complete(timeline, asked);
    const reader = type === 'home' || type === 'mentions' ? viewer.asRecipient : viewer;
    return readUntil(query.count, query, async (rest, reads) => {
      const ids = idsOf(
        await this.read(timeline, rest, viewer, type === 'home' && reads >= PLAIN_READS),
      );
      return [ids, await from.statuses(ids.slice(0, query.count), reader)];
    });
  }

  /** The watermark is read first: what it vouches for must be in the inbox that is read next. */
  private async complete(
    { type, owner }: TimelineRef,
    query: TimelineQuery,
  ): Promise<TimelineQuery> {
    // The outboxes of a list's members are not of one moment either.
    if (type !== 'home' && type !== 'list') return query;
    const { watermark } = (await this.trust.current()).queue;
    return { ...query, replies: query.replies ?? Replies.unhidden, reader: owner, watermark };
  }

  /** Throws a 403 or a 404 if the timeline is closed to the viewer. */
  private async read(timeline: TimelineRef, query: TimelineQuery, viewer: Viewer, sifting = false) {
    const posts = await this.find(timeline, query, viewer, sifting);
    if (OF_USERS.includes(timeline.type)) await this.sight.mustSee(viewer, timeline.owner);
    await timeline.check?.();
    return posts;
  }

  /** Up to one more than the query's count, unless it asks for the oldest. */
  private async find(
    timeline: TimelineRef,
    query: TimelineQuery,
    viewer: Viewer,
    sifting: boolean,
  ): Promise<TimelinePosts> {
    const { type, owner, reaction } = timeline;
    const merged = sifting ? 'undecided' : await this.merges.of(timeline, query, viewer);
    if (merged instanceof BigUint64Array) return merged;
    // Only an active account has cached values, even ones too shallow for this page.
    if (merged === undefined && OF_USERS.includes(type))
      mustBeShown(await readAccount(this.pool, owner));
    if (query.collapse) return this.findCollapsed(timeline, query, viewer, sifting);
    if (sifting)
      return this.readFromSql(query, (sql) => readHome(sql, owner, query.replies, sifting));

    const { sinceId, maxId, count, without, oldest, replies } = query;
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
      replies,
    ].join();
    return this.queries.run(name, async () => {
      const deep = type === 'home' ? await this.deep.read(owner, seekOf(query)) : undefined;
      if (deep) return toPosts(deep);
      return this.readFromSql(query, (sql) => SELECTIONS[type](sql, timeline, viewer, query));
    });
  }

  /** The entries still come from the cache if they can. SQL only judges their reposts. */
  private async findCollapsed(
    home: TimelineRef,
    query: TimelineQuery,
    viewer: Viewer,
    sifting: boolean,
  ) {
    const whole = { ...query, collapse: false, count: Math.min(2 * query.count, LARGEST_READ) };
    const wanted = query.oldest ? query.count : query.count + 1;
    const kept = await readUntil<TimelineEntry>(wanted, whole, async (rest) => {
      const posts = await this.find(home, rest, viewer, sifting);
      const entries = entriesOf(posts).slice(0, whole.count);
      return [
        idsOf(posts),
        await this.pool.snapshot((sql) => collapse(sql, home.owner, query, entries)),
      ];
    });
    return toPosts(kept);
  }

  private readFromSql(query: TimelineQuery, select: (sql: Sql) => Selection | Promise<Selection>) {
    return this.pool.snapshot(async (sql) => {
      const entries = await seekEntries(sql, await select(sql), seekOf(query));
      return toPosts(query.oldest ? entries.reverse() : entries);
    });
  }
}
