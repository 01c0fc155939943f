import type { PostWrite } from './commit.js';
import type { Post } from './post.js';

/** Deletes those of the posts that are still live. */
export function removePosts(posts: readonly Post[]): PostWrite<void> {
  return {
    weight: posts.length,
    authors: posts.map(({ author }) => author),
    posts: posts.map(({ id }) => id),
    apply(ledger) {
      for (const { id } of posts) {
        const live = ledger.post(id);
        if (live) ledger.remove(live);
      }
    },
  };
}
