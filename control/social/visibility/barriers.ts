// The one rule of who sees an account's posts and lists: all but those whom it blocks, and if it is
// protected, only its followers. A post in a closed channel is for that channel's followers instead,
// whoever is protected. sight.ts and the module's gate know the plain cases from the cache.
import { forbidden, type ApiError } from '../../base/errors.js';
import { Kind } from '../../store/lists/list.js';
import { shownAccountsSql } from './accounts.js';
import type { Viewer } from './viewer.js';

/** What keeps a viewer from an account, as its error code. */
export const Barrier = { none: 0, blocked: 136, protected: 179, closed: 179 } as const;

/** Without `owner`, it is of a post, whose author is not for the refused to know. */
export function refusalAt(barrier: number, owner?: bigint): ApiError {
  const who = owner === undefined ? "That post's author" : `User ${owner}`;
  const why =
    barrier === Barrier.blocked
      ? 'has blocked you'
      : 'is protected: only its followers may see this';
  return forbidden(`${who} ${why}.`, barrier);
}

type Id = string | bigint;

// Subqueries for a value, since a server may answer EXISTS by first reading all that could match.

/** SQL: 1 if the list holds the id, and else NULL. */
export const holdsSql = (kind: string, owner: Id, id: Id, table = 'entries'): string =>
  `(SELECT 1 FROM ${table} e FORCE INDEX (${table === 'entries' ? 'by_id' : 'PRIMARY'}) ` +
  `WHERE e.owner = ${owner} AND e.kind = '${kind}' AND e.id = ${id})`;

/** SQL: true, or else 0 or NULL. */
export const protectedSql = (id: Id): string =>
  `(SELECT u.protected FROM users u WHERE u.id = ${id})`;

/** SQL: true, or else NULL. A block holds while the blocked user is suspended. */
export const blocksSql = (owner: Id, user: Id): string =>
  `(${holdsSql(Kind.blocks, owner, user)} OR ${holdsSql(Kind.blocks, owner, user, 'hidden_entries')})`;

/** SQL for the barrier. There is none before an owner of NULL. */
export function barrierSql({ user, seesAll }: Viewer, owner: Id): string {
  if (seesAll) return String(Barrier.none);
  if (user === undefined)
    return `IF(${protectedSql(owner)}, ${Barrier.protected}, ${Barrier.none})`;
  return (
    `CASE WHEN COALESCE(${owner}, ${user}) = ${user} THEN ${Barrier.none} ` +
    `WHEN ${blocksSql(owner, user)} THEN ${Barrier.blocked} ` +
    `WHEN ${protectedSql(owner)} AND ${holdsSql(Kind.followers, owner, user)} IS NULL ` +
    `THEN ${Barrier.protected} ELSE ${Barrier.none} END`
  );
}

/** SQL: the viewer sees the posts of this author that are in no closed channel. */
export const seesSql = (viewer: Viewer, author: string): string =>
  `${barrierSql(viewer, author)} = ${Barrier.none} AND ${shownAccountsSql(author)}`;

/** SQL: the viewer sees the post in this row of `posts`. */
export function seesPostSql(viewer: Viewer, row: string): string {
  const { user, seesAll } = viewer;
  const [author, channel] = [`${row}.author`, `${row}.closed_in`];
  const isMember =
    user === undefined
      ? String(seesAll)
      : `${holdsSql(Kind['channel-followers'], channel, user)} IS NOT NULL AND ${blocksSql(author, user)} IS NULL`;
  return `IF(${channel} IS NULL, ${seesSql(viewer, author)}, ${isMember} AND ${shownAccountsSql(author)})`;
}
