// Each list that the explorer shows: what an application would ask for, and how to read the answer.
import { z } from 'zod';
import type * as shapes from '../admin/shapes.js';

export interface Page {
  entries: z.infer<typeof shapes.Entry>[];
  total?: number;
  /** Absent at the end. */
  next?: string;
}

interface Listing {
  path: string;
  /** The parameter that names the owner. Without one, the list is the viewer's own. */
  owner?: 'user_id' | 'channel';
  /** The parameter that takes a page's `next`. */
  from: 'cursor' | 'max_id';
  fixed?: Record<string, string>;
  /** Throws if the answer has another shape. */
  read(answer: unknown, count: number): Page;
}

const number = z.string().regex(/^\d{1,19}$/);
const User = z.object({ id_str: z.string(), screen_name: z.string().nullable() });
const Status = z.object({ id_str: number, text: z.string(), created_at: z.string(), user: User });
const Followers = z.object({
  ids: z.array(z.string()),
  next_cursor_str: number,
  total_count: z.number(),
});
const Group = z.object({
  key: z.string(),
  type: z.string(),
  count: z.number(),
  users: z.array(User),
  status: Status.optional(),
  unread: z.boolean(),
});
const Groups = z.object({ groups: z.array(Group), next_cursor_str: number });

const called = ({ id_str, screen_name }: z.infer<typeof User>): string =>
  screen_name === null ? id_str : `@${screen_name}`;

const unlessEnd = (cursor: string): string | undefined => (cursor === '0' ? undefined : cursor);

function readStatuses(answer: unknown, count: number): Page {
  const statuses = z.array(Status).parse(answer);
  const last = statuses[count - 1];
  return {
    entries: statuses.map(({ id_str, user, text, created_at }) => ({
      id: id_str,
      author: called(user),
      text,
      createdAt: new Date(created_at).toISOString(),
    })),
    next: last && String(BigInt(last.id_str) - 1n),
  };
}

function readFollowers(answer: unknown): Page {
  const { ids, total_count: total, next_cursor_str } = Followers.parse(answer);
  return { entries: ids.map((id) => ({ id })), total, next: unlessEnd(next_cursor_str) };
}

function readGroups(answer: unknown): Page {
  const { groups, next_cursor_str } = Groups.parse(answer);
  const entries = groups.map(({ key, type, count, users, status, unread }) => {
    const more = count > users.length ? ` and ${count - users.length} more` : '';
    return {
      id: key,
      type,
      author: users.map(called).join(', ') + more,
      text: status?.text,
      unread,
    };
  });
  return { entries, next: unlessEnd(next_cursor_str) };
}

const timeline = { from: 'max_id', read: readStatuses } as const;

export const LISTS = ['followers', 'home', 'posts', 'notifications', 'channel'] as const;

export type List = (typeof LISTS)[number];

export const LISTINGS: Record<List, Listing> = {
  followers: {
    path: 'followers/ids',
    owner: 'user_id',
    from: 'cursor',
    fixed: { stringify_ids: 'true' },
    read: readFollowers,
  },
  home: { path: 'statuses/home_timeline', ...timeline },
  posts: { path: 'statuses/user_timeline', owner: 'user_id', ...timeline },
  notifications: { path: 'notifications/list', from: 'cursor', read: readGroups },
  channel: { path: 'channels/timeline', owner: 'channel', ...timeline },
};
