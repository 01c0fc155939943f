// The channels of imported posts. What belongs in a closed one is put there or skipped.
import { ApiError } from '../../../base/errors.js';
import { tagsIn } from '../../../social/channels/hashtags.js';
import { placePost, type Placement } from '../../../social/channels/placing.js';
import { ChannelRegister } from '../../../social/channels/register.js';
import type { Post } from '../../../social/posts/post.js';
import type { Sql } from '../../../store/sql/pool.js';
import { mustStillHold, type Claim } from '../channels/claims.js';
import { isReply, isRepost, rootNamedBy, type PostRow } from './read.js';
import type { KnownPosts } from './stored.js';

interface Entry {
  row: PostRow;
  post: Post;
}

type Reason = 'closed' | 'missing_originals';

/** A post that is not marked may still go to a closed channel: it says nothing of being open. */
export const claimsOf = ({ channels = [], closed, line }: PostRow): Claim[] =>
  channels.map((channel) => ({ channel, closed, line }));

/** The post that a row repeats or answers, or failing that its thread's root. */
export const postAbove = (row: PostRow, known: KnownPosts): Post | undefined =>
  isRepost(row)
    ? known.find(row.repostOf, row.repostOfSkeinId)
    : (known.find(row.replyTo, row.replyToSkeinId) ?? known.find(undefined, rootNamedBy(row)));

/** Nothing where the API would refuse. */
function tryPlacing(register: ChannelRegister, row: PostRow, above?: Post): Placement | undefined {
  try {
    // A file lists a post's hashtags among its channels, which must not pin them.
    return { ...placePost(register, { ...row, mentions: [] }, above), pinnedTags: undefined };
  } catch (error) {
    if (error instanceof ApiError) return undefined;
    throw error;
  }
}

function judge(
  register: ChannelRegister,
  row: PostRow,
  above: Post | undefined,
  nearClosed: boolean,
): Placement | Reason {
  if (isRepost(row)) {
    if (above?.closedIn !== undefined || row.channels?.some(register.isClosed)) return 'closed';
    return above ? {} : 'missing_originals';
  }
  const placement = tryPlacing(register, row, above);
  if (!placement) return 'closed';
  // Its parent may be a closed post that was skipped, or is yet to come. An export marks every post.
  const isInDoubt = nearClosed && isReply(row) && !above && row.skeinId === undefined;
  return isInDoubt && placement.closedIn === undefined ? 'closed' : placement;
}

/**
 * Gives the posts their channels, and returns those to skip. `nearClosed` is whether the file
 * names a closed channel or a post in one. Needs the log's lock.
 */
export async function placeInChannels(
  sql: Sql,
  entries: readonly Entry[],
  known: KnownPosts,
  nearClosed: boolean,
): Promise<Map<Post, Reason>> {
  const register = new ChannelRegister();
  await register.load(
    sql,
    entries.flatMap(({ row }) => [...(row.channels ?? []), ...tagsIn(row.text)]),
  );
  const below = new Map<Post | undefined, Entry[]>();
  for (const entry of entries) {
    for (const claim of claimsOf(entry.row)) mustStillHold(register, claim);
    const above = postAbove(entry.row, known);
    if (!below.get(above)?.push(entry)) below.set(above, [entry]);
  }

  // A parent may come after its reply, so those below a post are judged again when it changes.
  const skipped = new Map<Post, Reason>();
  const queue = [...entries];
  for (const { row, post } of queue) {
    if (skipped.has(post)) continue;
    const above = postAbove(row, known);
    const lost = above && skipped.get(above);
    const verdict =
      lost === 'closed' ? lost : judge(register, row, lost ? undefined : above, nearClosed);
    const changes = typeof verdict === 'string' || verdict.closedIn !== post.closedIn;
    if (typeof verdict === 'string') skipped.set(post, verdict);
    else Object.assign(post, verdict);
    if (changes) for (const entry of below.get(post) ?? []) queue.push(entry);
  }
  return skipped;
}
