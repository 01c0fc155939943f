import { z } from 'zod';
import { addon } from '../../base/addon.js';
import { DAY_MS } from '../../base/concurrency/time.js';
import { invalid } from '../../base/errors.js';
import { isDaily } from '../../social/notifications/notices.js';
import {
  MOST_UNREAD,
  type Group,
  type Notifications,
} from '../../social/notifications/notifications.js';
import type { PostCache } from '../../social/posts/post-cache.js';
import type { User } from '../../social/users/users.js';
import { Viewer } from '../../social/visibility/viewer.js';
import type { Cards } from '../cards/cards.js';
import { json, page } from '../routing/answers.js';
import { count, cursor, id, list, text } from '../routing/params.js';
import { route } from '../routing/route.js';
import { idText, whole } from '../routing/shapes.js';
import { findOwner, READ_BY } from './named-users.js';
import { mode, statusesJson, StatusJson, type StatusParts } from './status-json.js';
import { UserJson, userJson } from './user-json.js';

export type NotificationParts = StatusParts & { notifications: Notifications; posts: PostCache };

const LARGEST_PAGE = 100;
const MOST_TYPES = 32;

const GroupJson = z
  .object({
    key: z
      .string()
      .describe('The type, and a post or a UTC day: "like:9001", "follow:2027-01-31".'),
    type: z.string(),
    count: whole,
    users: z.array(UserJson).describe('The three latest, newest first.'),
    status: StatusJson.optional().describe('Absent for follows and requests.'),
    position: idText,
    unread: z.boolean(),
  })
  .meta({ id: 'NotificationGroup' });

const unread = { unread_count: whole.describe(`Unread groups, counted up to ${MOST_UNREAD}.`) };
const Unread = z.object(unread).meta({ id: 'UnreadCount' });

const dayOf = (days: string): string => new Date(Number(days) * DAY_MS).toISOString().slice(0, 10);

/** Less any whose post has just been closed to the reader. */
export async function groupsJson(
  parts: NotificationParts,
  reader: bigint,
  groups: readonly Group[],
  tweetMode?: string,
) {
  const viewer = Viewer.recipient(reader);
  const subjects = groups.flatMap(({ type, subject }) => (isDaily(type) ? [] : BigInt(subject)));
  const [statuses, actors] = await Promise.all([
    parts.posts
      .statuses([...new Set(subjects)], viewer)
      .then((visible) => statusesJson(parts, visible, viewer, tweetMode)),
    parts.users.load([...new Set(groups.flatMap((group) => group.actors))]),
  ]);
  const statusOf = new Map(statuses.map((status) => [status.id_str, status]));
  const userOf = new Map(actors.map((user) => [user.id, user]));
  return groups.flatMap((group): z.infer<typeof GroupJson>[] => {
    const { type, subject } = group;
    const status = isDaily(type) ? undefined : statusOf.get(subject);
    if (!status && !isDaily(type)) return [];
    return [
      {
        key: `${type}:${status ? subject : dayOf(subject)}`,
        type,
        count: group.count,
        users: group.actors.map((actor) => userJson(userOf.get(actor) as User)),
        status,
        position: String(group.position),
        unread: group.unread,
      },
    ];
  });
}

export const notificationRoutes = [
  route('GET', '/1.1/notifications/list.json', {
    summary: "The caller's notifications, in groups, by latest activity",
    access: 'user',
    params: {
      ...READ_BY.owner.params,
      count: count(20, LARGEST_PAGE),
      cursor: cursor
        .refine((given) => given >= -1n, "must be -1 or a page's next_cursor_str")
        .prefault('-1'),
      types: list(text, MOST_TYPES)
        .refine((types) => types.length > 0, 'is empty')
        .optional(),
      ...mode,
    },
    answer: json(
      z
        .object({
          groups: z.array(GroupJson),
          next_cursor_str: idText.describe('"0" at the end.'),
          ...unread,
        })
        .meta({ id: 'NotificationPage' }),
    ),
    fullPosts: true,
    async handle(call, parts: NotificationParts) {
      const { notifications, users } = parts;
      const { count: most, cursor: from, types, tweet_mode } = call.params;
      if (types?.some((type) => !notifications.types.includes(type))) {
        throw invalid(`types must be among ${notifications.types.join(', ')}.`);
      }
      const owner = await findOwner(users, call, 'owner');
      const query = { count: most, types, below: from === -1n ? undefined : from };
      const { groups, next, unreadCount } = await notifications.list(owner, query);
      return {
        groups: await groupsJson(parts, owner, groups, tweet_mode),
        next_cursor_str: String(next),
        unread_count: unreadCount,
      };
    },
  }),

  route('GET', '/1.1/notifications/unread.json', {
    summary: "The caller's count of unread groups",
    ...READ_BY.owner,
    answer: page(Unread),
    module: 'skein_cards unread',
    async handle(call, { notifications, users, cards }: NotificationParts & { cards: Cards }) {
      const owner = await findOwner(users, call, 'owner');
      return addon.renderUnread((await cards.unread(owner)) ?? (await notifications.unread(owner)));
    },
  }),

  route('POST', '/1.1/notifications/mark.json', {
    summary: 'Mark all at or below a position as read',
    access: 'writer',
    params: { position: id },
    answer: json(Unread),
    async handle({ params, caller }, { notifications }: NotificationParts) {
      await notifications.mark(caller.self(), params.position, caller);
      return { unread_count: await notifications.unread(caller.self()) };
    },
  }),
];
