import type { CardRules } from '../../maintenance/verify/judges.js';
import type { Source } from '../../store/cache/source.js';
import { CardKind, keysOf, live, PostWord, sameContent, wordOf } from './card.js';
import { OF_USERS } from './outdated.js';

/** No reader is shown such a card of a repost: its original is gone, or not the one that it was made from. */
function isLeftBehind(held: Buffer, fresh: Buffer | undefined): boolean {
  if (wordOf(held, PostWord.original) === undefined) return false;
  const now = live(fresh);
  return !now || wordOf(now, PostWord.basis) !== wordOf(held, PostWord.basis);
}

/** For `skein verify`. */
export const cardRules = (source: Source): CardRules => ({
  source,
  ofUsers: (ids) => OF_USERS.flatMap((kind) => keysOf(kind, ids)),
  ofChannels: (ids) => keysOf(CardKind.channel, ids),
  ofPosts: (ids) => keysOf(CardKind.post, ids),
  agree: ({ kind }, held, fresh) =>
    (kind === CardKind.post && isLeftBehind(held, fresh)) ||
    (fresh !== undefined && sameContent(held, fresh)),
});
