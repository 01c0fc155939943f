import { forbidden } from '../../base/errors.js';
import { noSuchPost } from '../visibility/posts.js';
import type { Write } from '../writes/write.js';
import type { Post } from './post.js';

/** Gives the user's repost, old or new. */
export function repost(author: bigint, original: Post): Write<Post> {
  const ref = { originalId: original.id, author };
  const showing = { id: original.id, user: author };
  return {
    weight: 1,
    authors: [author, original.author],
    posts: [original.id],
    reposts: [ref],
    shown: [showing],
    apply({ ledger }) {
      ledger.mustBeActive([author, original.author]);
      if (!ledger.post(original.id)) throw noSuchPost();
      ledger.mustReach(showing);
      if (ledger.post(original.id)?.protected) {
        throw forbidden("A protected account's posts cannot be reposted.", 179);
      }
      if (original.closedIn !== undefined)
        throw forbidden("A closed channel's posts cannot be reposted.", 179);
      return ledger.repost(ref) ?? ledger.publish({ ...ref, text: '', mentions: [] }, original);
    },
  };
}

export function undoRepost(author: bigint, original: Post): Write<void> {
  const ref = { originalId: original.id, author };
  return {
    weight: 1,
    authors: [author],
    reposts: [ref],
    apply({ ledger }) {
      ledger.mustBeActive([author]);
      const earlier = ledger.repost(ref);
      if (earlier) ledger.remove(earlier);
    },
  };
}
