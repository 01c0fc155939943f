import { forbidden, invalid, type ApiError } from '../../base/errors.js';
import { tagsIn } from '../channels/hashtags.js';
import { placeAgain } from '../channels/placing.js';
import { noSuchPost } from '../visibility/posts.js';
import type { Write } from '../writes/write.js';
import { keyedAs } from './idempotency.js';
import type { Ledger } from './ledger.js';
import type { Mentions } from './mentions.js';
import type { Post } from './post.js';
import { keyInUse } from './publish.js';

/** What is absent stays as it is. */
export interface Edit {
  id: bigint;
  /** Who asks. */
  author: bigint;
  text?: string;
  /** JSON text. Null removes it. */
  data?: string | null;
  idempotencyKey?: string;
}

export const notTheAuthor = (): ApiError => forbidden('Only its author may edit a status.', 183);

function postToEdit(ledger: Ledger, { id, author }: Edit): Post {
  ledger.mustBeActive([author]);
  const post = ledger.post(id);
  if (!post) throw noSuchPost();
  if (post.author !== author) throw notTheAuthor();
  if (post.originalId !== undefined) throw invalid('A repost cannot be edited.');
  ledger.mustReach({ id, user: author });
  return post;
}

function change(ledger: Ledger, post: Post, edit: Edit, mentions: Mentions): Post {
  const { text = post.text } = edit;
  const data = edit.data === undefined ? post.data : (edit.data ?? undefined);
  // The same text keeps its mentions, whoever has those names now.
  if (text === post.text) return data === post.data ? post : ledger.edit({ ...post, data });
  if (text === '' && post.externalId === undefined) {
    throw invalid('Only a post with an external_id may have an empty status.');
  }
  const placement = placeAgain(ledger.channels, post, text);
  return ledger.edit({ ...post, text, data, ...mentions, ...placement });
}

/** `mentions` are those of the new text. Gives the post as it then is. */
export function editPost(edit: Edit, mentions: Mentions): Write<Post> {
  const { id, author, text, data, idempotencyKey: key } = edit;
  const keyed =
    key === undefined ? undefined : keyedAs(key, author, { id: String(id), text, data });
  const tags = tagsIn(text ?? '');
  return {
    // Its row is written whole, however little of it changes.
    weight: 10 + (mentions.mentions.length + tags.length) / 4,
    authors: [author],
    posts: [id],
    shown: [{ id, user: author }],
    channels: tags.map((name) => ({ name })),
    keys: keyed ? [keyed] : [],
    removes: true,
    apply({ ledger }) {
      const post = postToEdit(ledger, edit);
      const use = keyed && ledger.keyUse(keyed);
      if (use && use.request !== keyed.request) throw keyInUse();
      // A late repeat must not undo the edits since.
      if (use) return post;
      const edited = change(ledger, post, edit, mentions);
      if (keyed) ledger.useKey(keyed, edited);
      return edited;
    },
  };
}
