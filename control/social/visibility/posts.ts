// Which posts are shown to anybody, and which a write may name.
import { forbidden, notFound, type ApiError } from '../../base/errors.js';
import { Kind, type EntryRef } from '../../store/lists/list.js';
import { membership } from '../channels/store.js';
import type { Post, Status } from '../posts/post.js';
import { shownAccountsSql } from './accounts.js';
import { Barrier, refusalAt } from './barriers.js';

/** Whether a live post is shown to anybody. The cache holds no others. */
export const isShownPost = (post: Post | undefined): post is Post =>
  post !== undefined && !post.withheld;

/** The same in SQL, of a row of `posts` under this name. */
export const shownPostSql = (row: string): string => shownAccountsSql(`${row}.author`);

/** A repost goes with its original, and is hidden while that is protected. */
export const isShownStatus = ({ post, original }: Status): boolean =>
  isShownPost(post) &&
  (post.originalId === undefined || (isShownPost(original) && !original.protected));

const bars = (user: bigint, { post, original }: Status): EntryRef[] =>
  [...new Set([post.author, original?.author ?? post.origin ?? post.author])].map((owner) => ({
    kind: Kind.bars,
    owner,
    id: user,
  }));

function neededFollows(user: bigint, { post }: Status): EntryRef[] {
  if (post.closedIn !== undefined) return [membership(post.closedIn, user)];
  return post.protected && post.author !== user
    ? [{ kind: Kind.followers, owner: post.author, id: user }]
    : [];
}

export const noSuchPost = (): ApiError => notFound('No status was found with that id.', 144);

/** It does not name the channel, which is not an outsider's to know. */
export const postOfClosedChannel = (): ApiError =>
  forbidden('That post is in a closed channel, and for its followers alone.', Barrier.closed);

/** What a transaction must have read for `mustReach`. */
export const entriesToReach = (user: bigint, status: Status): EntryRef[] => [
  ...bars(user, status),
  ...neededFollows(user, status),
];

/** For a write that names a status: throws a 403. Here a block counts whoever made it. */
export function mustReach(user: bigint, status: Status, exists: (entry: EntryRef) => boolean) {
  const follows = neededFollows(user, status).every(exists);
  if (!follows && status.post.closedIn !== undefined) throw postOfClosedChannel();
  if (bars(user, status).some(exists)) {
    throw forbidden('A block stands between you and the author.', Barrier.blocked);
  }
  if (!follows) throw refusalAt(Barrier.protected);
}
