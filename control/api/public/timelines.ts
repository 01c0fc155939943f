import { z } from 'zod';
import type { TimelineQuery } from '../../base/addon.js';
import type { HotLists } from '../../maintenance/warming/hot-lists.js';
import { Flag } from '../../social/posts/post.js';
import { inboxKey, outboxKey } from '../../social/timelines/sources.js';
import type { TimelineRef, Timelines } from '../../social/timelines/timelines.js';
import type { Users } from '../../social/users/users.js';
import type { Readers } from '../../social/visibility/viewer.js';
import { MAX_ID } from '../../store/lists/list.js';
import { json, page } from '../routing/answers.js';
import type { Parsed } from '../routing/given.js';
import { count, flag, id } from '../routing/params.js';
import { route, type Call } from '../routing/route.js';
import { idText } from '../routing/shapes.js';
import { findOwner, READ_BY, type namedUser } from './named-users.js';
import { mode, statusesJson, StatusJson } from './status-json.js';

type Parts = { timelines: Timelines; users: Users; hot: HotLists };
type Type = TimelineRef['type'];

const TYPES: Record<Type, { readers: Readers; summary: string }> = {
  home: { readers: 'owner', summary: "The caller's home" },
  user: { readers: 'setting', summary: "A user's posts" },
  mentions: { readers: 'owner', summary: 'Posts that mention the caller' },
};

const range = {
  count: count(20, 200),
  since_id: id.optional().describe('Exclusive.'),
  max_id: id.optional().describe('Inclusive.'),
  exclude_replies: flag.optional(),
  include_rts: flag.prefault(true),
};

const TimelinePage = z
  .object({
    ids: z.array(idText),
    external_ids: z.array(idText.nullable()).optional().describe('Parallel to ids.'),
    next_max_id: idText.nullable().describe("The next page's max_id, or null at the end."),
    poll_since_id: idText.describe('No new post will arrive at or below it.'),
  })
  .meta({ id: 'TimelinePage' });

const queryOf = (params: Parsed<typeof range>): TimelineQuery => ({
  count: params.count,
  sinceId: params.since_id ?? 0n,
  maxId: params.max_id ?? MAX_ID,
  without: (params.exclude_replies ? Flag.reply : 0) | (params.include_rts ? 0 : Flag.repost),
});

async function findTimeline(type: Type, call: Call<typeof namedUser>, { users, hot }: Parts) {
  const owner = await findOwner(users, call, TYPES[type].readers);
  if (type !== 'mentions') hot.note(type === 'home' ? inboxKey(owner) : outboxKey(owner));
  return { type, owner };
}

function statusesRoute(type: Type) {
  const { summary, readers } = TYPES[type];
  return route('GET', `/1.1/statuses/${type}_timeline.json`, {
    summary,
    access: READ_BY[readers].access,
    params: { ...READ_BY[readers].params, ...range, ...mode },
    answer: json(z.array(StatusJson)),
    fullPosts: true,
    async handle(call, parts: Parts) {
      const timeline = await findTimeline(type, call, parts);
      const statuses = await parts.timelines.statuses(timeline, queryOf(call.params), call.caller);
      return statusesJson(parts.users, statuses, call.params.tweet_mode);
    },
  });
}

function idsRoute(type: Type) {
  const { summary, readers } = TYPES[type];
  return route('GET', `/1.1/statuses/${type}_timeline/ids.json`, {
    summary: `${summary}, as ids`,
    access: READ_BY[readers].access,
    params: { ...READ_BY[readers].params, ...range },
    answer: page(TimelinePage),
    module: `skein_timeline ${type}`,
    handle: async (call, parts: Parts) =>
      parts.timelines.page(await findTimeline(type, call, parts), queryOf(call.params)),
  });
}

export const timelineRoutes = [
  ...(['home', 'user', 'mentions'] as const).map(statusesRoute),
  ...(['home', 'user'] as const).map(idsRoute),
];
