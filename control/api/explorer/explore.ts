// Reads one page through nginx, as an application would, and says who answered and how fast.
import { z } from 'zod';
import type { Settings } from '../../base/settings/schema.js';
import type { PostCache } from '../../social/posts/post-cache.js';
import type { Users } from '../../social/users/users.js';
import type { Watchdog } from '../../store/sql/watchdog.js';
import { createdMs } from '../../social/posts/post.js';
import { noSuchName } from '../../social/users/names.js';
import { Viewer } from '../../social/visibility/viewer.js';
import type * as shapes from '../admin/shapes.js';
import { askNginx } from './ask-nginx.js';

export const LISTS = ['followers', 'home'] as const;

type List = (typeof LISTS)[number];

interface Question {
  list: List;
  /** An id, or a screen name. */
  user: bigint | string;
  count: number;
  /** The `next` of the page before. */
  from?: bigint;
}

export interface Sources {
  settings: Settings;
  watchdog: Watchdog;
  users: Users;
  posts: PostCache;
}

type Entry = z.infer<typeof shapes.Entry>;

const id = z.string().regex(/^\d{1,19}$/);
const idPage = z.object({
  ids: z.array(id),
  next_cursor_str: id.optional(),
  next_max_id: id.nullish(),
  total_count: z.number().optional(),
});
const refusal = z.object({ errors: z.array(z.object({ message: z.string() })) });

function parsed<T>(shape: z.ZodType<T>, body: string): T | undefined {
  try {
    return shape.parse(JSON.parse(body));
  } catch {
    return undefined;
  }
}

function pathOf({ list, count, from }: Question, user: bigint): string {
  const position = (name: string) => (from === undefined ? '' : `&${name}=${from}`);
  return list === 'followers'
    ? `/1.1/followers/ids.json?user_id=${user}&count=${count}&stringify_ids=true${position('cursor')}`
    : `/1.1/statuses/home_timeline/ids.json?count=${count}${position('max_id')}`;
}

async function idOf({ users, watchdog }: Sources, user: bigint | string): Promise<bigint> {
  if (typeof user === 'bigint') return user;
  const [found] = await watchdog.guard(() => users.idsByName([user]));
  if (found === undefined) throw noSuchName(user);
  return found;
}

async function describeUsers({ users }: Sources, ids: bigint[]): Promise<Entry[]> {
  const loaded = await users.load(ids);
  return loaded.map(({ id, screenName, name }) => ({ id: String(id), screenName, name }));
}

async function describePosts({ posts, users }: Sources, ids: bigint[]): Promise<Entry[]> {
  const statuses = await posts.statuses(ids, Viewer.service);
  const authors = statuses.flatMap(({ post, original = post }) => [post.author, original.author]);
  const names = new Map((await users.load([...new Set(authors)])).map((u) => [u.id, u.screenName]));
  const called = (user: bigint) => (names.get(user) ? `@${names.get(user)}` : String(user));
  return statuses.map(({ post, original }) => ({
    id: String(post.id),
    author: called(post.author),
    text: original ? `RT ${called(original.author)}: ${original.text}` : post.text,
    createdAt: new Date(createdMs(post.id)).toISOString(),
  }));
}

/** Bare ids if the database is down, since nginx may answer without it. */
async function describe(sources: Sources, list: List, ids: string[]): Promise<Entry[]> {
  if (ids.length === 0) return [];
  const load = list === 'followers' ? describeUsers : describePosts;
  const known = await sources.watchdog.guard(() => load(sources, ids.map(BigInt))).catch(() => []);
  return ids.map((id) => known.find((entry) => entry.id === id) ?? { id });
}

export async function explore(sources: Sources, question: Question) {
  const user = await idOf(sources, question.user);
  const { body, ...answer } = await askNginx(sources.settings, user, pathOf(question, user));
  const page = answer.status === 200 ? parsed(idPage, body) : undefined;
  const older = page?.next_cursor_str === '0' ? null : page?.next_cursor_str;
  return {
    user: String(user),
    ...answer,
    error: page
      ? null
      : (parsed(refusal, body)?.errors[0]?.message ?? "The answer is not one of Skein's."),
    entries: await describe(sources, question.list, page?.ids ?? []),
    total: page?.total_count ?? null,
    next: older ?? page?.next_max_id ?? null,
  };
}
