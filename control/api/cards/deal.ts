// From posts' ids to all the cards that show them.
import type { Post } from '../../social/posts/post.js';
import type { Judged } from '../../social/visibility/sight.js';
import { Bit, CardKind, hasBit, PostWord, wordOf } from './card.js';

/** A post's card, and its author's. */
type Pair = [post: Buffer, author: Buffer];

/** Its posts have only what it takes to judge them. */
export interface Dealt extends Judged {
  own: Pair;
  repeated?: Pair;
  /** The card of the user for whom it was loaded. */
  viewer?: Buffer;
}

/** Leaves out those that are gone. */
export type Get = (kind: string, owners: bigint[]) => Promise<Map<bigint, Buffer | undefined>>;

const postOf = (id: bigint, card: Buffer): Post => ({
  id,
  author: wordOf(card, PostWord.author) as bigint,
  originalId: wordOf(card, PostWord.original),
  closedIn: wordOf(card, PostWord.closedIn),
  text: '',
  mentions: [],
});

const basisOf = (card: Buffer): bigint => wordOf(card, PostWord.basis) as bigint;

export const isWhole = ({ own, repeated }: Dealt): boolean =>
  !repeated || basisOf(own[0]) === (basisOf(repeated[0]) ^ basisOf(repeated[1]));

/** In order, less those that are gone. */
export async function deal(ids: readonly bigint[], get: Get): Promise<Dealt[]> {
  const wordsOf = (cards: Iterable<Buffer | undefined>, word: number) =>
    [...cards].flatMap((card) => (card && wordOf(card, word)) ?? []);
  const own = await get(CardKind.post, [...ids]);
  const posts = new Map([
    ...own,
    ...(await get(CardKind.post, wordsOf(own.values(), PostWord.original))),
  ]);
  const users = await get(CardKind.user, wordsOf(posts.values(), PostWord.author));

  function find(id: bigint): [Post, Pair] | [] {
    const card = posts.get(id);
    const post = card && postOf(id, card);
    const author = post && users.get(post.author);
    return author ? [post, [card, author]] : [];
  }

  return ids.flatMap((id) => {
    const [post, pair] = find(id);
    if (!post || !pair) return [];
    const [original, repeated] = post.originalId === undefined ? [] : find(post.originalId);
    if (post.originalId !== original?.id) return [];
    const closed = [post, original ?? post]
      .map(({ author }) => author)
      .filter((author) => hasBit(users.get(author) as Buffer, Bit.protected));
    return { post, original, closed, own: pair, repeated };
  });
}
