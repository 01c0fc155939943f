import { z } from 'zod';
import { forbidden } from '../../base/errors.js';
import type { PostRequest, Publisher } from '../../social/posts/publisher.js';
import { noSuchPost } from '../../social/visibility/posts.js';
import { parseId } from '../../store/lists/list.js';
import type { Settler } from '../../store/log/settler.js';
import type { Replica } from '../../store/sites/replica.js';
import { json, page } from '../routing/answers.js';
import { need } from '../routing/given.js';
import { appId, id, list, text, unlisted } from '../routing/params.js';
import { route, type Call, type Declaration, type Method } from '../routing/route.js';
import { ID_PATTERN } from '../routing/shapes.js';
import {
  cardsToRead,
  idsByExternalId,
  namedPost,
  originalToActOn,
  statusJson,
  statusToUndo,
  Undone,
  undoneJson,
  type PostParts,
} from './named-posts.js';
import { LOOKUP_LIMIT } from './named-users.js';
import { BATCH, privacy, readBatch, readUpdate, refusePrivacy, UPDATE } from './new-posts.js';
import { mode, statusesJson, StatusJson } from './status-json.js';

export interface Parts extends PostParts {
  publisher: Publisher;
  settler: Settler;
  replica?: Replica;
}

/** Null if it is no id. */
const idInPath = text.transform((given) => parseId(given) ?? null).meta({ pattern: ID_PATTERN });

const byQuery = { ...namedPost, ...mode, ...unlisted(privacy) };
const byPath = { ...byQuery, id: idInPath, ...unlisted({ external_id: namedPost.external_id }) };

type NamedPost = typeof byQuery | typeof byPath;

/** Two routes: the post is named by `id` or `external_id`, or else in the path. */
const onePost = <Value>(
  method: Method,
  name: string,
  declaration: Declaration<NamedPost, Value, Parts>,
) =>
  Object.entries({ [name]: byQuery, [`${name}/:id`]: byPath }).map(([stem, params]) =>
    route<NamedPost, Value, Parts>(method, `/1.1/statuses/${stem}.json`, {
      ...declaration,
      params,
      handle(call, parts) {
        // Reading it checks it, which must come before a write.
        void call.params.tweet_mode;
        return declaration.handle(call, parts);
      },
    }),
  );

async function publish(
  parts: Parts,
  requests: PostRequest[],
  { caller, params }: Call<typeof mode>,
) {
  const { tweet_mode } = params;
  const statuses = (await parts.publisher.publish(requests, caller)).map((post) => ({ post }));
  return statusesJson(parts, statuses, caller, tweet_mode);
}

export const statusRoutes = [
  route('POST', '/1.1/statuses/update.json', {
    ...UPDATE,
    answer: json(StatusJson),
    handle: async (call, parts: Parts) =>
      (await publish(parts, [readUpdate(call)], call))[0] as StatusJson,
  }),

  route('POST', '/1.1/statuses/batch.json', {
    ...BATCH,
    answer: json(z.object({ results: z.array(StatusJson) })),
    handle: async (call, parts: Parts) => ({
      results: await publish(parts, readBatch(call), call),
    }),
  }),

  route(['GET', 'POST'], '/1.1/statuses/lookup.json', {
    summary: 'Several posts',
    access: 'reader',
    params: {
      id: list(id, LOOKUP_LIMIT).optional(),
      external_id: list(appId, LOOKUP_LIMIT).optional(),
      ...mode,
    },
    answer: page(z.array(StatusJson)),
    module: 'skein_cards statuses',
    fullPosts: true,
    async handle({ params, caller }, parts: Parts) {
      const { id: ownIds, external_id: externalIds } = params;
      need('id', ownIds ?? externalIds);
      const ids = new Set([
        ...(ownIds ?? []),
        ...(await idsByExternalId(parts, externalIds ?? [])),
      ]);
      const statuses = await parts.cards.statuses([...ids], caller);
      return parts.cards.renderStatuses(statuses, caller, { tweetMode: params.tweet_mode });
    },
  }),

  ...onePost('GET', 'show', {
    summary: 'One post',
    access: 'reader',
    answer: page(StatusJson),
    module: 'skein_cards statuses',
    fullPosts: true,
    async handle(call, parts) {
      const { caller, params } = call;
      const statuses = [await cardsToRead(call, parts)];
      return parts.cards.renderStatuses(statuses, caller, {
        single: true,
        tweetMode: params.tweet_mode,
      });
    },
  }),

  ...onePost('POST', 'destroy', {
    summary: 'Delete a post',
    access: 'writer',
    textIds: 'read',
    answer: json(Undone),
    async handle(call, parts) {
      const status = await statusToUndo(call, parts).catch(async (error: unknown) => {
        // To a client that is retrying, 404 means "deleted", so the first try must have taken effect.
        await parts.settler.settleAll();
        // The post may have been on its way to this site's replica.
        if (parts.replica) return statusToUndo(call, parts);
        throw error;
      });
      if (status.post.author !== call.caller.self()) {
        throw status.post.withheld
          ? noSuchPost()
          : forbidden('Only its author may delete a status.', 183);
      }
      await parts.publisher.remove(status.post, call.caller);
      // Its counts are 0, however far the sweep of its reactions has come.
      return undoneJson(call, parts, status, {
        ...status,
        post: { ...status.post, uncounted: true },
      });
    },
  }),

  ...onePost('POST', 'retweet', {
    summary: 'Repost',
    access: 'writer',
    answer: json(StatusJson),
    beforeRefusal: ({ params }) => refusePrivacy(params),
    async handle(call, parts) {
      refusePrivacy(call.params);
      const original = await originalToActOn(call, parts);
      const post = await parts.publisher.repost(call.caller.self(), original, call.caller);
      return statusJson(parts, { post, original }, call.caller, call.params.tweet_mode);
    },
  }),

  ...onePost('POST', 'unretweet', {
    summary: 'Undo a repost',
    access: 'writer',
    textIds: 'read',
    answer: json(Undone),
    async handle(call, parts) {
      const status = await statusToUndo(call, parts);
      const { post, original = post } = status;
      await parts.publisher.undoRepost(call.caller.self(), original, call.caller);
      return undoneJson(call, parts, status, { post: original });
    },
  }),
];
