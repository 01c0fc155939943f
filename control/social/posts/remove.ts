import type { Write } from '../writes/write.js';
import type { Post } from './post.js';

export type PostRef = Pick<Post, 'id' | 'author'>;

/** Deletes those of the posts that are still live, provided that the `parties` are active. */
export function removePosts(
  posts: readonly PostRef[],
  parties: readonly bigint[] = [],
): Write<void> {
  return {
    weight: posts.length,
    authors: posts.map(({ author }) => author).concat(parties),
    posts: posts.map(({ id }) => id),
    removes: true,
    apply({ ledger }) {
      ledger.mustBeActive(parties);
      for (const { id } of posts) {
        const live = ledger.post(id);
        if (live) ledger.remove(live);
      }
    },
  };
}
