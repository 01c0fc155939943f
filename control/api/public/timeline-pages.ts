// What every timeline's two routes share.
import { z } from 'zod';
import type { TimelineQuery } from '../../base/addon.js';
import { Flag } from '../../social/posts/post.js';
import type { TimelineRef } from '../../social/timelines/selections.js';
import type { Timelines } from '../../social/timelines/timelines.js';
import { MAX_ID } from '../../store/lists/list.js';
import type { Cards } from '../cards/cards.js';
import { page } from '../routing/answers.js';
import type { Parsed, Shape } from '../routing/given.js';
import { count, flag, id } from '../routing/params.js';
import { route, type Call, type Route } from '../routing/route.js';
import { appIdText, idText } from '../routing/shapes.js';
import { mode, StatusJson, type StatusParts } from './status-json.js';

export type TimelineParts = StatusParts & { timelines: Timelines; cards: Cards };

interface Declaration<Params extends Shape, Parts> extends Pick<Route, 'summary' | 'access'> {
  /** Those that name the timeline. */
  params: Params;
  module?: Route['module'];
  /** The module serves only its whole posts. */
  wholeOnly?: true;
  find: (call: Call<Params>, parts: Parts) => Promise<TimelineRef>;
  /** What its own parameters add to the query. */
  options?: (params: Parsed<Params>) => Partial<TimelineQuery>;
}

const range = {
  count: count(20, 200),
  since_id: id.optional().describe('Exclusive.'),
  max_id: id.optional().describe('Inclusive.'),
  min_id: id.optional().describe('Exclusive. Gives the entries just above it.'),
  exclude_replies: flag.optional(),
  include_rts: flag.prefault(true),
};

const TimelinePage = z
  .object({
    ids: z.array(idText),
    external_ids: z.array(appIdText.nullable()).optional().describe('Parallel to ids.'),
    next_max_id: idText.nullable().describe("The next page's max_id, or null at the end."),
    poll_since_id: idText.describe('No new post will arrive at or below it.'),
  })
  .meta({ id: 'TimelinePage' });

function queryOf(params: Parsed<typeof range>): TimelineQuery {
  const { count: most, since_id: sinceId = 0n, max_id: maxId = MAX_ID, min_id: minId } = params;
  return {
    count: most,
    sinceId: minId !== undefined && minId > sinceId ? minId : sinceId,
    maxId,
    without: (params.exclude_replies ? Flag.reply : 0) | (params.include_rts ? 0 : Flag.repost),
    oldest: minId !== undefined,
  };
}

/** A timeline's statuses, and its ids. */
export function timelineRoutes<Params extends Shape, Parts extends TimelineParts>(
  stem: string,
  { summary, access, params, module, wholeOnly, find, options }: Declaration<Params, Parts>,
): Route<Parts>[] {
  const askedBy = (call: Call<Params> & Call<typeof range>): TimelineQuery => ({
    ...queryOf(call.params),
    ...options?.(call.params),
  });
  return [
    route('GET', `${stem}.json`, {
      summary,
      access,
      params: { ...params, ...range, ...mode },
      answer: page(z.array(StatusJson)),
      module,
      fullPosts: true,
      async handle(call: Call<Params> & Call<typeof range & typeof mode>, parts: Parts) {
        const timeline = await find(call, parts);
        const query = askedBy(call);
        const cached =
          timeline.type === 'mentions' ? await parts.cards.mentions(query, call.caller) : undefined;
        const statuses =
          cached ?? (await parts.timelines.statuses(timeline, query, call.caller, parts.cards));
        return parts.cards.renderStatuses(statuses, call.caller, {
          tweetMode: call.params.tweet_mode,
        });
      },
    }),
    route('GET', `${stem}/ids.json`, {
      summary: `${summary}, as ids`,
      access,
      params: { ...params, ...range },
      answer: page(TimelinePage),
      module: wholeOnly ? undefined : module,
      handle: async (call: Call<Params> & Call<typeof range>, parts: Parts) =>
        parts.timelines.page(await find(call, parts), askedBy(call), call.caller),
    }),
  ];
}
