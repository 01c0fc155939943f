import { createRequire } from 'node:module';
import { messageOf } from './errors.js';

/** Names a cached value. Without `block`, the head. */
export interface CacheKey {
  kind: string;
  owner: bigint;
  block?: number;
}

export interface Summary {
  version: number;
  count: number;
  /** Live positions; both 0 in an empty list. */
  oldest: number;
  newest: number;
  /** The first position not given out. */
  next: number;
  /** `Guard` bits. None, if absent. */
  guards?: number;
}

/** Position, id, position, id, and so on, oldest first. */
export type Entries = BigUint64Array;

/** Under `ids=text`, the ids of entries or posts, newest first: each as JSON, and a comma. */
export type Items = Buffer;

export interface PageQuery {
  cursor: bigint;
  count: number;
  oldestFirst: boolean;
  style: 'numbers' | 'strings' | 'xml';
  /** Shows the ids' texts, in place of their numbers. */
  texts?: boolean;
  /** For `renderEntries`: leaves `total_count` out. */
  uncounted?: boolean;
}

export interface RenderedPage {
  body: Buffer;
  etag: string;
}

/** What a cursor-paged list says besides its entries. */
export interface Frame {
  next: bigint;
  previous: bigint;
  total: number;
}

export interface Reach {
  low: number;
  high: number;
  upward: boolean;
}

/** The replies that stay, by whom they answer: sk_replies_e in native/sk_filter.h. */
export const Replies = { all: 0, unhidden: 1, followed: 2 } as const;

export interface TimelineQuery {
  /** Exclusive. */
  sinceId: bigint;
  /** Inclusive. */
  maxId: bigint;
  count: number;
  /** Entries with any of these flags are left out. */
  without: number;
  /** For the oldest entries in the range, and no more than the count. Still newest first. */
  oldest?: boolean;
  /** One of `Replies`. All, if absent. */
  replies?: number;
  /** Whose home it is. */
  reader?: bigint;
  /** Of a post and its reposts, only the oldest entry. */
  collapse?: boolean;
  /** For `collapse`: the site's, read before the values were. */
  watermark?: bigint;
}

/** Id, external id, origin, flags and link of each post, newest first; see native/sk_timeline.h. */
export type TimelinePosts = BigUint64Array;

interface TimelineBase {
  version: number;
  floor: bigint;
  stamp: bigint;
  expires: number;
  guards?: number;
  posts: TimelinePosts;
  pulled: BigUint64Array;
  hidden: BigUint64Array;
  followed: BigUint64Array;
}

export interface Ring {
  /** The key's trusted replicas: the node's index, and the memcached key there. */
  place(key: CacheKey): { node: number; key: string }[];
  /**
   * The same for a key like `like` of each owner. `nodes` has an equal share for each, in which
   * unused places are no node's index; `keys` has those of the used ones, each followed by a space.
   */
  placeOwners(like: CacheKey, owners: BigUint64Array): { nodes: Buffer; keys: string };
}

interface Addon {
  format: number;
  blockPositions: number;
  /** Gives the system back the pages that `malloc` holds and nothing uses. */
  releaseFreedMemory(): void;
  Ring: new (cluster: string) => Ring;
  packBlock(key: CacheKey, summary: Summary, entries: Entries, items?: Items): Buffer;
  /** Undefined unless the bytes are a valid value for the key. */
  openBlock(key: CacheKey, bytes: Buffer): { version: number; number: number } | undefined;
  /** The page, or the blocks it still needs, or undefined when only SQL can give it. */
  seekPage(
    list: CacheKey,
    query: PageQuery,
    head: Buffer,
    blocks: Map<number, Buffer>,
  ): RenderedPage | { first: number; count: number } | undefined;
  pageReach(query: PageQuery, summary: Summary): Reach;
  renderEntries(query: PageQuery, summary: Summary, entries: Entries, items?: Items): RenderedPage;

  /** Fills in the digest and the checksum. */
  sealCard(key: CacheKey, bytes: Buffer): void;
  isCard(key: CacheKey, bytes: Buffer): boolean;
  /** Undefined if the viewer's card cannot tell. */
  marksOf(viewer: Buffer, post: Buffer, id: bigint): number | undefined;
  /** Four cards for each of `marks`: the post, its author, the original, and its author. */
  renderCards(
    style: { single: boolean; extended: boolean; kinds: Items; frame?: Frame },
    cards: (Buffer | undefined)[],
    marks: Uint32Array,
  ): RenderedPage;
  renderUnread(count: number): RenderedPage;
  /** Eight bytes for a key like `like` of each owner, as a journal names it. */
  hashOwners(like: CacheKey, owners: BigUint64Array): Buffer;

  packText(key: CacheKey, item: Items): Buffer;
  /** The id as JSON. Undefined unless the bytes are a valid value for the key. */
  openText(key: CacheKey, bytes: Buffer): string | undefined;

  packTimeline(key: CacheKey, base: TimelineBase): Buffer;
  packRecord(event: number, author: bigint, post: TimelinePosts): Buffer;
  /** Undefined unless valid. `pulled` is absent from an inbox too crowded to merge. */
  openTimeline(
    key: CacheKey,
    bytes: Buffer,
  ): { version: number; expires: number; guards: number; pulled?: BigUint64Array } | undefined;
  /** The base alone. Undefined unless it is valid, and not too crowded to merge. */
  unpackTimeline(
    key: CacheKey,
    bytes: Buffer,
  ): Omit<TimelineBase, 'version' | 'expires'> | undefined;
  /** Folds the records into the base, which is then complete up to `stamp`. Undefined unless the value is valid. */
  foldTimeline(
    key: CacheKey,
    bytes: Buffer,
    fold: { version?: number; stamp: bigint; window: number },
  ): Buffer | undefined;
  /** Up to one more post than the count, or else that the inbox was too shallow, or that only SQL can tell. */
  mergeTimelines(
    query: TimelineQuery,
    keys: CacheKey[],
    values: Buffer[],
  ): TimelinePosts | 'inbox' | 'undecided';
  renderTimeline(
    query: TimelineQuery,
    posts: TimelinePosts,
    watermark: bigint,
    externalIds?: Items,
  ): RenderedPage;
}

function load(): Addon {
  try {
    return createRequire(import.meta.url)('../../native/build/Release/skein.node') as Addon;
  } catch (error) {
    const cause = messageOf(error).includes('NODE_MODULE_VERSION')
      ? 'was built for another version of Node'
      : 'is not built';
    throw new Error(`Skein's native addon ${cause}. Run build.sh in Skein's folder.`, {
      cause: error,
    });
  }
}

export const addon = load();
