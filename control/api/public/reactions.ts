import { invalid } from '../../base/errors.js';
import { LIKE } from '../../base/settings/reactions.js';
import { changeReaction, reactorsKind } from '../../social/reactions/reactions.js';
import type { Writer } from '../../social/writes/writer.js';
import { Kind } from '../../store/lists/list.js';
import { json } from '../routing/answers.js';
import type { Parsed } from '../routing/given.js';
import { text } from '../routing/params.js';
import { route, type Call } from '../routing/route.js';
import {
  idPage,
  inBothFormats,
  pageQuery,
  paging,
  readPage,
  type ListParts,
} from './list-pages.js';
import {
  cardsToRead,
  namedPost,
  originalToActOn,
  statusJson,
  statusToUndo,
  Undone,
  undoneJson,
  type PostParts,
} from './named-posts.js';
import { findOwner, namedUser } from './named-users.js';
import { mode, StatusJson, type StatusParts } from './status-json.js';
import { timelineRoutes, type TimelineParts } from './timeline-pages.js';

type Parts = PostParts & { writer: Writer };

const reaction = { kind: text.prefault(LIKE).describe('One of the setting reactions.kinds.') };

function nameOf({ kind }: Parsed<typeof reaction>, { tallies }: StatusParts): string {
  if (tallies.reactions.includes(kind)) return kind;
  throw invalid(
    `kind must be one of the setting reactions.kinds: ${tallies.reactions.join(', ')}.`,
  );
}

async function usersOfPost(
  call: Call<typeof namedPost & typeof paging>,
  parts: PostParts & ListParts,
  kind: string,
) {
  const { post, original = post } = await cardsToRead(call, parts);
  call.caller.mustRead('setting', original.author);
  const page = await readPage(parts, { kind, owner: original.id }, pageQuery(call), call.caller);
  // Access may have closed before the list was read.
  await cardsToRead(call, parts);
  return page;
}

export const reactionRoutes = [
  route('POST', '/1.1/favorites/create.json', {
    summary: 'React to a post',
    access: 'writer',
    params: { ...namedPost, ...reaction, ...mode },
    answer: json(StatusJson),
    async handle(call, parts: Parts) {
      const { caller, params } = call;
      const [name, tweetMode] = [nameOf(params, parts), params.tweet_mode];
      const post = await originalToActOn(call, parts);
      const edge = { source: caller.self(), target: post.id };
      await parts.writer.submit(changeReaction(name, { ...edge, action: 'create' }), caller);
      return statusJson(parts, { post }, caller, tweetMode);
    },
  }),

  route('POST', '/1.1/favorites/destroy.json', {
    summary: 'Undo a reaction',
    access: 'writer',
    textIds: 'read',
    params: { ...namedPost, ...reaction, ...mode },
    answer: json(Undone),
    async handle(call, parts: Parts) {
      const { caller, params } = call;
      const [name, tweet_mode] = [nameOf(params, parts), params.tweet_mode];
      const status = await statusToUndo(call, parts);
      const post = status.original ?? status.post;
      const edge = { source: caller.self(), target: post.id };
      await parts.writer.submit(changeReaction(name, { ...edge, action: 'destroy' }), caller);
      return undoneJson({ caller, params: { tweet_mode } }, parts, status, { post });
    },
  }),

  ...timelineRoutes('/1.1/favorites/list', {
    summary: 'The posts that a user has reacted to',
    access: 'reader',
    params: { ...namedUser, ...reaction },
    async find(call, parts: TimelineParts) {
      call.caller.mustReadOthers();
      const owner = await findOwner(parts.users, call, 'setting');
      return { type: 'reactions', owner, reaction: nameOf(call.params, parts) };
    },
  }),

  route('GET', inBothFormats('/1.1/statuses/favoriters/ids'), {
    summary: 'Those who have reacted to a post',
    access: 'reader',
    params: { ...namedPost, ...reaction, ...paging },
    answer: idPage,
    module: 'skein_list favoriters',
    handle: (call, parts: PostParts & ListParts) =>
      usersOfPost(call, parts, reactorsKind(nameOf(call.params, parts)).letter),
  }),

  route('GET', inBothFormats('/1.1/statuses/retweeters/ids'), {
    summary: 'Those who have reposted a post',
    access: 'reader',
    params: { ...namedPost, ...paging },
    answer: idPage,
    module: 'skein_list retweeters',
    handle: (call, parts: PostParts & ListParts) =>
      usersOfPost(call, parts, Kind['post-reposters']),
  }),
];
