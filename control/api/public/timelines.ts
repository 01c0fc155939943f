import { MAX_ID } from '../../store/lists/list.js';
import type { TimelineQuery } from '../../base/addon.js';
import { Flag } from '../../social/posts/post.js';
import { inboxKey, outboxKey } from '../../social/timelines/sources.js';
import type { TimelineRef } from '../../social/timelines/timelines.js';
import { callerOnly, readableUser } from './named-users.js';
import type { Params } from '../http/params.js';
import { getJson, getPage, type Call } from '../http/route.js';
import { statusesJson } from './status-json.js';

const DEFAULT_COUNT = 20;
const LARGEST_PAGE = 200;

const timelineQuery = (params: Params): TimelineQuery => ({
  count: params.count('count', LARGEST_PAGE) ?? DEFAULT_COUNT,
  sinceId: params.id('since_id') ?? 0n,
  maxId: params.id('max_id') ?? MAX_ID,
  without:
    (params.flag('exclude_replies') ? Flag.reply : 0) |
    (params.flag('include_rts') === false ? Flag.repost : 0),
});

async function timelineOf(call: Call, type: TimelineRef['type']): Promise<TimelineRef> {
  const owner = await (type === 'user' ? readableUser(call) : callerOnly(call));
  if (type !== 'mentions')
    call.engine.hot.note(type === 'home' ? inboxKey(owner) : outboxKey(owner));
  return { type, owner };
}

export const timelineRoutes = [
  ...(['home', 'user', 'mentions'] as const).map((type) =>
    getJson(`/1.1/statuses/${type}_timeline.json`, async (call) => {
      const timeline = await timelineOf(call, type);
      const query = timelineQuery(call.params);
      const statuses = await call.engine.timelines.statuses(timeline, query, call.caller);
      return statusesJson(call, statuses);
    }),
  ),
  ...(['home', 'user'] as const).map((type) =>
    getPage([`/1.1/statuses/${type}_timeline/ids.json`], async (call) =>
      call.engine.timelines.page(await timelineOf(call, type), timelineQuery(call.params)),
    ),
  ),
];
