import { z } from 'zod';
import {
  followChannel,
  mustSeeChannel,
  readChannel,
  seesChannel,
  updateChannel,
  type ChannelView,
} from '../../social/channels/channels.js';
import { channelId, sourceOf } from '../../social/channels/names.js';
import { readChannels } from '../../social/channels/store.js';
import { outboxKey } from '../../social/timelines/sources.js';
import type { Viewer } from '../../social/visibility/viewer.js';
import type { Writer } from '../../social/writes/writer.js';
import { Kind } from '../../store/lists/list.js';
import type { Database } from '../../store/sql/database.js';
import { json } from '../routing/answers.js';
import { flag } from '../routing/params.js';
import { route } from '../routing/route.js';
import { whole } from '../routing/shapes.js';
import {
  cursors,
  idPage,
  inBothFormats,
  pageQuery,
  paging,
  readPage,
  type ListParts,
} from './list-pages.js';
import { channel } from './named-channels.js';
import { findUser, READ_BY } from './named-users.js';
import { timelineRoutes, type TimelineParts } from './timeline-pages.js';

type Parts = { database: Database; writer: Writer };

const ChannelJson = z
  .object({
    channel: z.string(),
    closed: z.boolean(),
    followers_count: whole
      .optional()
      .describe('Absent, like the next, for one who has left a closed channel.'),
    statuses_count: whole.optional(),
    following: z.boolean(),
  })
  .meta({ id: 'Channel' });

function channelJson(view: ChannelView, viewer: Viewer): z.infer<typeof ChannelJson> {
  const { name, closed, followers, posts, following } = view;
  const isOpen = seesChannel(viewer, view) && !viewer.readsOwnOnly;
  const counts = isOpen && { followers_count: followers, statuses_count: posts };
  return { channel: name, closed, ...counts, following };
}

const followRoute = (verb: string, action: 'create' | 'destroy', summary: string) =>
  route('POST', `/1.1/channels/${verb}.json`, {
    summary,
    access: 'writer',
    textIds: action === 'create' ? undefined : 'read',
    params: { channel },
    answer: json(ChannelJson),
    async handle({ params, caller }, { database, writer }: Parts) {
      if (action === 'create') caller.mustReadOthers();
      await writer.submit(
        followChannel(params.channel, { action, source: caller.self() }, caller.isService),
        caller,
      );
      return channelJson(await readChannel(database.reads, params.channel, caller.user), caller);
    },
  });

export const channelRoutes = [
  ...timelineRoutes('/1.1/channels/timeline', {
    summary: "A channel's posts",
    access: 'reader',
    params: { channel },
    module: 'skein_timeline channel',
    async find({ params, caller }, { database, hot, cards }: TimelineParts & ListParts & Parts) {
      caller.mustReadOthers();
      const check = async () =>
        (await cards.store.channelIsOpenTo(caller, params.channel)) ||
        mustSeeChannel(database.reads, caller, params.channel);
      // Also first, so that an outsider's read fills nothing.
      await check();
      const owner = sourceOf(params.channel);
      hot.note(outboxKey(owner));
      return { type: 'channel', owner, check };
    },
  }),

  followRoute('follow', 'create', "Have a channel's posts join the caller's home"),
  followRoute('unfollow', 'destroy', 'Stop following a channel'),

  route('GET', inBothFormats('/1.1/channels/followers/ids'), {
    summary: "A channel's followers",
    access: 'reader',
    params: { channel, ...paging },
    answer: idPage,
    async handle(call, parts: ListParts & Parts) {
      const { params, caller } = call;
      const followers = { kind: Kind['channel-followers'], owner: channelId(params.channel) };
      const rendered = await readPage(parts, followers, pageQuery(call), caller);
      await mustSeeChannel(parts.database.reads, caller, params.channel);
      return rendered;
    },
  }),

  route('GET', '/1.1/channels/following.json', {
    summary: 'The channels that the caller follows',
    access: 'user',
    params: { ...READ_BY.owner.params, cursor: paging.cursor, count: paging.count },
    answer: json(
      z
        .object({ channels: z.array(z.string()), ...cursors, total_count: whole })
        .meta({ id: 'ChannelPage' }),
    ),
    async handle({ params, caller }, { users, sight, lists, database }: ListParts & Parts) {
      const owner = await findUser(users, params, caller.user);
      await sight.mustSee(caller, owner);
      caller.mustRead('owner', owner);
      const query = { cursor: params.cursor, count: params.count };
      const { ids, ...rest } = await lists.idPage({ kind: Kind['channel-follows'], owner }, query);
      const known = await readChannels(database.reads, ids);
      return { channels: ids.flatMap((id) => known.get(id)?.name ?? []), ...rest };
    },
  }),

  route('GET', '/1.1/channels/show.json', {
    summary: 'One channel',
    access: 'reader',
    params: { channel },
    answer: json(ChannelJson),
    handle: async ({ params, caller }, { database }: Parts) =>
      channelJson(await mustSeeChannel(database.reads, caller, params.channel), caller),
  }),

  route('POST', '/1.1/channels/update.json', {
    summary: 'Make a channel, or close or open one that is empty',
    access: 'service',
    params: { channel, closed: flag.optional() },
    answer: json(ChannelJson),
    async handle({ params, caller }, { database, writer }: Parts) {
      await writer.submit(updateChannel(params.channel, params.closed), caller);
      return channelJson(await readChannel(database.reads, params.channel, caller.user), caller);
    },
  }),
];
