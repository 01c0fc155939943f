// Which posts a viewer sees. This is the filter of every read of whole posts.
import { forbidden } from '../../base/errors.js';
import { Kind, type EntryRef } from '../../store/lists/list.js';
import type { Post, Status } from '../posts/post.js';
import { shownAccountsSql } from './accounts.js';
import type { Viewer } from './viewer.js';

/** Whether a live post is shown to anybody. The cache holds no others. */
export const isShownPost = (post: Post | undefined): post is Post =>
  post !== undefined && !post.withheld;

/** The same in SQL, of a row of `posts` under this name. */
export const shownPostSql = (row: string): string => shownAccountsSql(`${row}.author`);

/** A repost goes with its original. */
export const isShownStatus = ({ post, original }: Status): boolean =>
  isShownPost(post) && (post.originalId === undefined || isShownPost(original));

export const visibleTo = (viewer: Viewer, statuses: readonly Status[]): Status[] =>
  statuses.filter(
    (status) => isShownStatus(status) && viewer.mayRead('setting', status.post.author),
  );

/** For a post that a request names, and that is shown to others: throws a 401 or a 403. */
export function mustSee(viewer: Viewer, ...eitherOf: Post[]): void {
  viewer.mustRead('setting', ...eitherOf.map(({ author }) => author));
}

/** What a transaction must have read for `mustReach`. */
export const entriesToReach = (user: bigint, { post, original = post }: Status): EntryRef[] =>
  [...new Set([post.author, original.author])].map((id) => ({ kind: Kind.bars, owner: user, id }));

/** For a write that answers or reposts a status: throws a 403. */
export function mustReach(user: bigint, status: Status, exists: (entry: EntryRef) => boolean) {
  if (entriesToReach(user, status).some(exists)) {
    throw forbidden('A block stands between you and the author.', 136);
  }
}
