// The ways in which a request names a post, and what the caller may then be shown of it.
import { z } from 'zod';
import { invalid } from '../../base/errors.js';
import type { PostCache } from '../../social/posts/post-cache.js';
import type { Post, Status } from '../../social/posts/post.js';
import { readByExternalId, readPosts } from '../../social/posts/queries.js';
import { mustBeActive } from '../../social/visibility/accounts.js';
import { isShownStatus, noSuchPost } from '../../social/visibility/posts.js';
import type { Sight } from '../../social/visibility/sight.js';
import type { Viewer } from '../../social/visibility/viewer.js';
import type { Database } from '../../store/sql/database.js';
import type { Cards } from '../cards/cards.js';
import type { Dealt } from '../cards/deal.js';
import { need } from '../routing/given.js';
import { appId, id } from '../routing/params.js';
import type { Call } from '../routing/route.js';
import { idText, ownId } from '../routing/shapes.js';
import { statusesJson, StatusJson, type StatusParts } from './status-json.js';

export type PostParts = StatusParts & {
  cards: Cards;
  posts: PostCache;
  sight: Sight;
  database: Database;
};

export const namedPost = {
  id: id.optional(),
  external_id: appId.optional().describe('In place of id.'),
};

/** `id` is null if the path has something that is no id. */
type PostCall = Pick<Call, 'caller'> & {
  params: { id?: bigint | null; external_id?: bigint; tweet_mode?: string };
};

export async function idsByExternalId(
  { database }: PostParts,
  externalIds: bigint[],
): Promise<bigint[]> {
  const posts = await readByExternalId(database.reads, externalIds);
  const ids = new Map(posts.map((post) => [post.externalId, post.id]));
  return externalIds.flatMap((externalId) => ids.get(externalId) ?? []);
}

/** One, or none. */
async function namedIds({ params }: PostCall, parts: PostParts): Promise<bigint[]> {
  const { id: given, external_id: externalId } = params;
  if (given === null) throw invalid('The id in the path must be from 0 to 2^63-1.');
  if (given !== undefined && externalId !== undefined) {
    throw invalid('Give an id or an external_id, not both.');
  }
  return externalId === undefined ? [need('id', given)] : idsByExternalId(parts, [externalId]);
}

/** Whoever may see it. */
export const lookForStatus = async (
  call: PostCall,
  parts: PostParts,
): Promise<Status | undefined> => (await parts.posts.unfiltered(await namedIds(call, parts)))[0];

/** Judges once: access may open between two judgements, and leave a refusal with no cause. */
async function admitted<S extends Status>({ caller }: PostCall, { sight }: PostParts, status?: S) {
  if (!status) throw noSuchPost();
  caller.mustRead('setting', status.post.author);
  await sight.mustSeeStatus(caller, status);
  return status;
}

/** Throws unless the caller may see it. */
export const statusToRead = async (call: PostCall, parts: PostParts): Promise<Status> =>
  admitted(call, parts, await lookForStatus(call, parts));

/** The same, from the cards that the module reads. */
export async function cardsToRead(call: PostCall, parts: PostParts): Promise<Dealt> {
  const [status] = await parts.cards.unfiltered(await namedIds(call, parts), call.caller);
  return admitted(call, parts, status);
}

/** A withheld account's posts and follows are not found, but what it is told is that it may not write. */
async function refuseWriter(
  { caller }: PostCall,
  { users }: PostParts,
  error: unknown,
): Promise<never> {
  mustBeActive(await users.loadOne(caller.self()));
  throw error;
}

export async function statusToChange(call: PostCall, parts: PostParts): Promise<Status> {
  const status = await lookForStatus(call, parts).catch((error: unknown) =>
    refuseWriter(call, parts, error),
  );
  return status ?? refuseWriter(call, parts, noSuchPost());
}

/** Also one whose author is suspended, since what is undone must not return with that account. */
export async function statusToUndo(call: PostCall, parts: PostParts): Promise<Status> {
  const shown = await lookForStatus(call, parts);
  if (shown) return shown;
  const { reads } = parts.database;
  const { id: given, external_id: externalId } = call.params;
  const [post] = await (externalId === undefined
    ? readPosts(reads, [given as bigint])
    : readByExternalId(reads, [externalId]));
  const [original] =
    post?.originalId === undefined ? [] : await readPosts(reads, [post.originalId]);
  if (post && (original || post.originalId === undefined)) return { post, original };
  return refuseWriter(call, parts, noSuchPost());
}

/** The post that a repost or a reaction goes to. The write itself asks whether the caller may see that. */
export async function originalToActOn(call: PostCall, parts: PostParts): Promise<Post> {
  const status = await statusToChange(call, parts);
  const { post, original = post } = status;
  call.caller.mustRead('setting', post.author, original.author);
  if (post !== original) {
    await parts.sight
      .mustSeeStatus(call.caller, status)
      .catch((error: unknown) => refuseWriter(call, parts, error));
  }
  return original;
}

export async function statusJson(
  parts: StatusParts,
  status: Status,
  viewer: Viewer,
  tweetMode?: string,
) {
  return (await statusesJson(parts, [status], viewer, tweetMode))[0] as StatusJson;
}

export const Undone = z.union([
  StatusJson,
  z.object({ id: ownId, id_str: idText }).meta({ id: 'StatusId' }),
]);

/** Answers an undoing, which took effect whether or not the caller may see what it `named`. */
export async function undoneJson(
  { caller, params }: PostCall,
  parts: PostParts,
  named: Status,
  shown: Status,
): Promise<z.infer<typeof Undone>> {
  const { post, original = post } = named;
  const isAdmitted =
    isShownStatus(named) &&
    [post, original].some(({ author }) => caller.mayRead('setting', author));
  const isVisible =
    isAdmitted && (await parts.sight.visible(caller.asRecipient, [named])).length > 0;
  if (isVisible) return statusJson(parts, shown, caller, params.tweet_mode);
  return { id: post.id, id_str: String(post.id) };
}
