import { z } from 'zod';
import { forbidden, invalid } from '../../base/errors.js';
import type { PostCache } from '../../social/posts/post-cache.js';
import type { Status } from '../../social/posts/post.js';
import { noSuchPost } from '../../social/posts/publish.js';
import type { PostRequest, Publisher } from '../../social/posts/publisher.js';
import { readByExternalId } from '../../social/posts/queries.js';
import type { Users } from '../../social/users/users.js';
import { mustBeActive } from '../../social/visibility/accounts.js';
import { mustSee } from '../../social/visibility/posts.js';
import { Viewer } from '../../social/visibility/viewer.js';
import { parseId } from '../../store/lists/list.js';
import type { Settler } from '../../store/log/settler.js';
import type { Replica } from '../../store/sites/replica.js';
import type { Database } from '../../store/sql/database.js';
import { json } from '../routing/answers.js';
import { need, type Parsed } from '../routing/given.js';
import { id, list, text, unlisted } from '../routing/params.js';
import { route, type Call, type Declaration, type Method } from '../routing/route.js';
import { ID_PATTERN } from '../routing/shapes.js';
import { LOOKUP_LIMIT } from './named-users.js';
import { BATCH, privacy, readBatch, readUpdate, refusePrivacy, UPDATE } from './new-posts.js';
import { mode, statusesJson, StatusJson } from './status-json.js';

export interface Parts {
  posts: PostCache;
  publisher: Publisher;
  users: Users;
  database: Database;
  settler: Settler;
  replica?: Replica;
}

/** Null if it is no id. */
const idInPath = text.transform((given) => parseId(given) ?? null).meta({ pattern: ID_PATTERN });

const external = { external_id: id.optional() };
const byQuery = { id: id.optional(), ...external, ...mode, ...unlisted(privacy) };
const byPath = { ...byQuery, id: idInPath, ...unlisted(external) };

type NamedPost = typeof byQuery | typeof byPath;

/** Two routes: the post is named by `id` or `external_id`, or else in the path. */
const onePost = (
  method: Method,
  name: string,
  declaration: Omit<Declaration<NamedPost, Status, Parts>, 'answer'>,
) =>
  Object.entries({ [name]: byQuery, [`${name}/:id`]: byPath }).map(([stem, params]) =>
    route<NamedPost, StatusJson, Parts>(method, `/1.1/statuses/${stem}.json`, {
      ...declaration,
      params,
      answer: json(StatusJson),
      async handle(call, parts) {
        const { tweet_mode } = call.params;
        const status = await declaration.handle(call, parts);
        const [shown] = await statusesJson(parts.users, [status], tweet_mode);
        return shown as StatusJson;
      },
    }),
  );

async function publish(
  { publisher, users }: Parts,
  requests: PostRequest[],
  { tweet_mode }: Parsed<typeof mode>,
) {
  const statuses = (await publisher.publish(requests)).map((post) => ({ post }));
  return statusesJson(users, statuses, tweet_mode);
}

async function idsByExternalId({ database }: Parts, externalIds: bigint[]): Promise<bigint[]> {
  const posts = await readByExternalId(database.reads, externalIds);
  const ids = new Map(posts.map((post) => [post.externalId, post.id]));
  return externalIds.flatMap((externalId) => ids.get(externalId) ?? []);
}

async function findStatus({ params }: Call<NamedPost>, parts: Parts): Promise<Status> {
  const { id: ownId, external_id: externalId } = params;
  if (ownId === null) throw invalid('The id in the path must be from 0 to 2^63-1.');
  if (ownId !== undefined && externalId !== undefined) {
    throw invalid('Give an id or an external_id, not both.');
  }
  const ids =
    externalId === undefined ? [need('id', ownId)] : await idsByExternalId(parts, [externalId]);
  const [status] = await parts.posts.statuses(ids, Viewer.service);
  if (!status) throw noSuchPost();
  return status;
}

/** A withheld account's own posts are not found, but what it is told is that it may not write. */
async function statusToChange(call: Call<NamedPost>, parts: Parts): Promise<Status> {
  try {
    return await findStatus(call, parts);
  } catch (error) {
    mustBeActive(await parts.users.loadOne(call.caller.self()));
    throw error;
  }
}

/** The post that a repost would repeat. The reply shows it, so the caller must be able to read it. */
async function originalToRepost(call: Call<NamedPost>, parts: Parts) {
  const { post, original = post } = await statusToChange(call, parts);
  mustSee(call.caller, post, original);
  return original;
}

export const statusRoutes = [
  route('POST', '/1.1/statuses/update.json', {
    ...UPDATE,
    answer: json(StatusJson),
    handle: async (call, parts: Parts) =>
      (await publish(parts, [readUpdate(call)], call.params))[0] as StatusJson,
  }),

  route('POST', '/1.1/statuses/batch.json', {
    ...BATCH,
    answer: json(z.object({ results: z.array(StatusJson) })),
    handle: async (call, parts: Parts) => ({
      results: await publish(parts, readBatch(call), call.params),
    }),
  }),

  route(['GET', 'POST'], '/1.1/statuses/lookup.json', {
    summary: 'Several posts',
    access: 'reader',
    params: {
      id: list(id, LOOKUP_LIMIT).optional(),
      external_id: list(id, LOOKUP_LIMIT).optional(),
      ...mode,
    },
    answer: json(z.array(StatusJson)),
    fullPosts: true,
    async handle({ params, caller }, parts: Parts) {
      const { id: ownIds, external_id: externalIds } = params;
      need('id', ownIds ?? externalIds);
      const ids = new Set([
        ...(ownIds ?? []),
        ...(await idsByExternalId(parts, externalIds ?? [])),
      ]);
      const statuses = await parts.posts.statuses([...ids], caller);
      return statusesJson(parts.users, statuses, params.tweet_mode);
    },
  }),

  ...onePost('GET', 'show', {
    summary: 'One post',
    access: 'reader',
    fullPosts: true,
    async handle(call, parts) {
      const status = await findStatus(call, parts);
      mustSee(call.caller, status.post);
      return status;
    },
  }),

  ...onePost('POST', 'destroy', {
    summary: 'Delete a post',
    access: 'writer',
    async handle(call, parts) {
      const status = await statusToChange(call, parts).catch(async (error: unknown) => {
        // To a client that is retrying, 404 means "deleted", so the first try must have taken effect.
        await parts.settler.settleAll();
        // The post may have been on its way to this site's replica.
        if (parts.replica) return statusToChange(call, parts);
        throw error;
      });
      if (status.post.author !== call.caller.self()) {
        throw forbidden('Only its author may delete a status.', 183);
      }
      await parts.publisher.remove(status.post, status.original);
      return status;
    },
  }),

  ...onePost('POST', 'retweet', {
    summary: 'Repost',
    access: 'writer',
    beforeRefusal: ({ params }) => refusePrivacy(params),
    async handle(call, parts) {
      refusePrivacy(call.params);
      const original = await originalToRepost(call, parts);
      return { post: await parts.publisher.repost(call.caller.self(), original), original };
    },
  }),

  ...onePost('POST', 'unretweet', {
    summary: 'Undo a repost',
    access: 'writer',
    async handle(call, parts) {
      const original = await originalToRepost(call, parts);
      await parts.publisher.undoRepost(call.caller.self(), original);
      return { post: original };
    },
  }),
];
