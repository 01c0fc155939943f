// A timeline's entries, and their packed form for the addon.
import type { TimelinePosts } from '../../base/addon.js';

export interface TimelineEntry {
  id: bigint;
  external?: bigint;
  origin?: bigint;
  flags: number;
  /** What a repost repeats, or the other user whom a reply answers. */
  link?: bigint;
  /** The owner of the timeline that SQL found it in. */
  source?: bigint;
}

/** Of sk_post_t. */
const WORDS = 5;
const NONE = 2n ** 64n - 1n;

export function toPosts(entries: readonly TimelineEntry[]): TimelinePosts {
  const posts = new BigUint64Array(entries.length * WORDS);
  entries.forEach(({ id, external = NONE, origin = NONE, flags, link = NONE }, index) => {
    posts.set([id, external, origin, BigInt(flags), link], index * WORDS);
  });
  return posts;
}

export const idsOf = (posts: TimelinePosts): bigint[] =>
  Array.from(posts.filter((_, index) => index % WORDS === 0));

export function entriesOf(posts: TimelinePosts): TimelineEntry[] {
  return idsOf(posts).map((id, index) => {
    const [external, origin, flags, link] = Array.from(
      posts.subarray(index * WORDS + 1, (index + 1) * WORDS),
      (word) => (word === NONE ? undefined : word),
    );
    return { id, external, origin, flags: Number(flags), link };
  });
}
