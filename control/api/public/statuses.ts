import { forbidden, invalid } from '../../base/errors.js';
import { parseId } from '../../store/lists/list.js';
import type { Status } from '../../social/posts/post.js';
import { noSuchPost } from '../../social/posts/publish.js';
import type { PostRequest } from '../../social/posts/publisher.js';
import { readByExternalId } from '../../social/posts/queries.js';
import { LOOKUP_LIMIT } from './named-users.js';
import { readBatch, readUpdate, refusePrivacy } from './new-posts.js';
import { getJson, postJson, type Call, type Route } from '../http/route.js';
import { statusesJson } from './status-json.js';
import { mustBeActive } from '../../social/visibility/accounts.js';
import { mustSee } from '../../social/visibility/posts.js';
import { Viewer } from '../../social/visibility/viewer.js';

async function publish(call: Call, requests: PostRequest[]): Promise<object[]> {
  const posts = await call.engine.publisher.publish(requests);
  return statusesJson(
    call,
    posts.map((post) => ({ post })),
  );
}

async function update(call: Call): Promise<unknown> {
  return (await publish(call, [readUpdate(call)]))[0];
}

async function batch(call: Call): Promise<object> {
  return { results: await publish(call, readBatch(call)) };
}

async function idsByExternalId({ engine }: Call, externalIds: bigint[]): Promise<bigint[]> {
  const posts = await readByExternalId(engine.database.reads, externalIds);
  const ids = new Map(posts.map(({ externalId, id }) => [externalId, id]));
  return externalIds.flatMap((externalId) => ids.get(externalId) ?? []);
}

/** The one that the path, `id` or `external_id` names. */
async function namedStatus(call: Call): Promise<Status> {
  const { engine, params, request } = call;
  const inPath = request.params.id;
  const id = inPath === undefined ? params.id('id') : parseId(String(inPath));
  const externalId = params.id('external_id');
  if (inPath !== undefined && id === undefined)
    throw invalid('The id in the path must be from 0 to 2^63-1.');
  if (id !== undefined && externalId !== undefined)
    throw invalid('Give an id or an external_id, not both.');

  const ids =
    externalId === undefined ? [params.need('id', id)] : await idsByExternalId(call, [externalId]);
  const [status] = await engine.posts.statuses(ids, Viewer.service);
  if (!status) throw noSuchPost();
  return status;
}

const oneJson = async (call: Call, status: Status): Promise<unknown> =>
  (await statusesJson(call, [status]))[0];

async function show(call: Call): Promise<unknown> {
  call.caller.mustBeAdmitted();
  const status = await namedStatus(call);
  mustSee(call.caller, status.post);
  return oneJson(call, status);
}

async function lookup(call: Call): Promise<object> {
  const { caller, engine, params } = call;
  caller.mustBeAdmitted();
  const own = params.ids('id', LOOKUP_LIMIT);
  const external = params.ids('external_id', LOOKUP_LIMIT);
  params.need('id', own ?? external);
  const ids = new Set([...(own ?? []), ...(await idsByExternalId(call, external ?? []))]);
  return statusesJson(call, await engine.posts.statuses([...ids], caller));
}

/** A withheld account's own posts are not found, but what it is told is that it may not write. */
async function statusToChange(call: Call, user: bigint): Promise<Status> {
  try {
    return await namedStatus(call);
  } catch (error) {
    mustBeActive(await call.engine.users.loadOne(user));
    throw error;
  }
}

async function destroy(call: Call): Promise<unknown> {
  const user = call.caller.writer();
  const status = await statusToChange(call, user).catch(async (error: unknown) => {
    // To a client that is retrying, 404 means "deleted", so the first try must have taken effect.
    await call.engine.settler.settleAll();
    // The post may have been on its way to this site's replica.
    if (call.engine.replica) return statusToChange(call, user);
    throw error;
  });
  if (status.post.author !== user) throw forbidden('Only its author may delete a status.', 183);
  await call.engine.publisher.remove(status.post, status.original);
  return oneJson(call, status);
}

/** The user, and the post that a repost would repeat. The reply shows it, so they must be able to read it. */
async function repostParties(call: Call) {
  const user = call.caller.writer();
  const { post, original = post } = await statusToChange(call, user);
  mustSee(call.caller, post, original);
  return { user, original };
}

async function retweet(call: Call): Promise<unknown> {
  refusePrivacy(call.params);
  const { user, original } = await repostParties(call);
  return oneJson(call, { post: await call.engine.publisher.repost(user, original), original });
}

async function unretweet(call: Call): Promise<unknown> {
  const { user, original } = await repostParties(call);
  await call.engine.publisher.undoRepost(user, original);
  return oneJson(call, { post: original });
}

const withIdInPath = (
  route: typeof getJson,
  name: string,
  json: (call: Call) => Promise<unknown>,
): Route[] => [
  route(`/1.1/statuses/${name}.json`, json),
  route(`/1.1/statuses/${name}/:id.json`, json),
];

export const statusRoutes = [
  postJson('/1.1/statuses/update.json', update),
  postJson('/1.1/statuses/batch.json', batch),
  getJson('/1.1/statuses/lookup.json', lookup),
  postJson('/1.1/statuses/lookup.json', lookup),
  ...withIdInPath(getJson, 'show', show),
  ...withIdInPath(postJson, 'destroy', destroy),
  ...withIdInPath(postJson, 'retweet', retweet),
  ...withIdInPath(postJson, 'unretweet', unretweet),
];
