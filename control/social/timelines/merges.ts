// Timelines from the cache, as the module finds them.
import {
  addon,
  Replies,
  type CacheKey,
  type TimelinePosts,
  type TimelineQuery,
} from '../../base/addon.js';
import { slices } from '../../base/concurrency/batcher.js';
import type { Cache, Cached } from '../../store/cache/cache.js';
import type { ListCache } from '../../store/lists/list-cache.js';
import { Kind, MAX_ID } from '../../store/lists/list.js';
import { Guard } from '../../store/lists/queries.js';
import type { Sight } from '../visibility/sight.js';
import type { Viewer } from '../visibility/viewer.js';
import type { TimelineRef } from './selections.js';
import { inboxSettling, outboxSettling } from './settling.js';
import { inboxKey, inboxSource, outboxKey, outboxSource } from './sources.js';

/** The module keeps outboxes, and merges more. Fetching more costs the service more than SQL does. */
export const MOST_MERGED = 512;
const FILLED_AT_ONCE = 64;

export interface InboxFacts {
  reader: bigint;
  version: number;
  pulled: BigInt64Array;
  hidden: BigUint64Array;
}

interface Box {
  key: CacheKey;
  value: Buffer;
}

/** A text says that only SQL can tell. Undefined also leaves open whether the owner is withheld. */
type Merged = TimelinePosts | 'inbox' | 'undecided' | undefined;

function merge(query: TimelineQuery, boxes: readonly (Box | undefined)[]): Merged {
  const given = boxes.filter((box) => box !== undefined);
  return addon.mergeTimelines(
    query,
    given.map(({ key }) => key),
    given.map(({ value }) => value),
  );
}

export class Merges {
  private readonly inboxes: Cached;
  private readonly outboxes: Cached;
  /** The readers whose pulled outboxes are being filled. */
  private readonly filling = new Set<bigint>();

  constructor(
    private readonly window: number,
    private readonly cache: Cache,
    private readonly sight: Sight,
    private readonly lists: ListCache,
  ) {
    this.inboxes = cache.of(inboxSource(window), inboxSettling);
    this.outboxes = cache.of(outboxSource(window), outboxSettling(window));
  }

  async of({ type, owner }: TimelineRef, query: TimelineQuery, viewer: Viewer): Promise<Merged> {
    if (!(await this.cache.hasPlaceFor(inboxKey(owner)))) return undefined;
    if (type === 'home') return this.home(owner, query);
    if (type !== 'user' && type !== 'channel' && type !== 'list') return undefined;

    const { user } = viewer;
    const unseenBy = type === 'user' ? this.sight.blockersOf : this.sight.hiddenBy;
    const unseen = user === undefined ? undefined : await unseenBy(user);
    if (user !== undefined && !unseen) return undefined;
    if (type === 'list') {
      const members = await this.members(owner, viewer, unseen?.users);
      return members && merge(query, [unseen, ...members]);
    }
    const [own] = await this.boxes([owner]);
    return own && merge(query, [unseen, own]);
  }

  /** A withheld author has none. */
  async boxes(sources: readonly bigint[]): Promise<(Box | undefined)[]> {
    const keys = sources.map(outboxKey);
    return (await this.outboxes.get(keys)).map(
      (value, at) => value && { key: keys[at] as CacheKey, value },
    );
  }

  /** Undefined for a reader who has no inbox that can be merged. */
  async inboxOf(reader: bigint): Promise<InboxFacts | undefined> {
    const key = inboxKey(reader);
    const [value] = (await this.cache.hasPlaceFor(key)) ? await this.inboxes.get([key]) : [];
    const { version = 0, pulled } = (value && addon.openTimeline(key, value)) ?? {};
    const hidden = value && addon.unpackTimeline(key, value)?.hidden;
    return pulled && hidden && { reader, version, pulled: BigInt64Array.from(pulled), hidden };
  }

  private async home(reader: bigint, query: TimelineQuery): Promise<Merged> {
    const merged = await this.mergeHome(reader, query);
    const { maxId, without, count, oldest, collapse, replies } = query;
    const isPlain = without === 0 && !oldest && !collapse && replies !== Replies.followed;
    if (merged !== 'inbox' || !isPlain || maxId !== MAX_ID || count > this.window) return merged;
    // Deletes have worn the inbox down. Left alone, it would send every such read to SQL.
    await this.inboxes.forget(inboxKey(reader));
    return this.mergeHome(reader, query);
  }

  private async mergeHome(reader: bigint, query: TimelineQuery): Promise<Merged> {
    const key = inboxKey(reader);
    const [value] = await this.inboxes.get([key]);
    const pulled = value && addon.openTimeline(key, value)?.pulled;
    if (!pulled) return undefined;
    const sources = [reader, ...BigInt64Array.from(pulled)];
    if (pulled.length > MOST_MERGED) {
      if (query.maxId === MAX_ID) void this.fillForModule(reader, sources);
      return merge(query, [{ key, value }]) === 'inbox' ? 'inbox' : 'undecided';
    }
    // Going to SQL for a withheld author's missing outbox would send every follower there.
    const boxes = await this.boxes(sources);
    return boxes[0] && merge(query, [{ key, value }, ...boxes]);
  }

  /** Nobody waits for it: on a cold cache it takes seconds. The next miss tries again. */
  private async fillForModule(reader: bigint, sources: readonly bigint[]): Promise<void> {
    if (this.filling.has(reader)) return;
    this.filling.add(reader);
    try {
      for (const slice of slices(sources, FILLED_AT_ONCE)) await this.boxes(slice);
    } catch {
      // SQL has answered the page, or told why not.
    } finally {
      this.filling.delete(reader);
    }
  }

  /** The outboxes of the members whom the viewer sees. Undefined if there are too many to merge. */
  private async members(list: bigint, viewer: Viewer, hidden?: BigUint64Array) {
    const first = { cursor: -1n, count: MOST_MERGED };
    const { ids, total_count } = await this.lists.idPage(
      { kind: Kind['list-members'], owner: list },
      first,
    );
    if (total_count > MOST_MERGED) return undefined;
    const boxes = (await this.boxes(ids.filter((id) => !hidden?.includes(id)))).filter(
      (box) => box !== undefined,
    );
    const isGuarded = ({ key, value }: Box): boolean =>
      ((addon.openTimeline(key, value)?.guards ?? 0) & Guard.protected) !== 0;
    const guarded = boxes.filter(isGuarded);
    const open = await this.sight.among(
      viewer,
      guarded.map(({ key }) => key.owner),
    );
    return boxes.filter((box) => !guarded.includes(box) || open.includes(box.key.owner));
  }
}
