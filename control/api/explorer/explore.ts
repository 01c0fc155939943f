// Reads one page through nginx, as an application would, and says who answered and how fast.
import { z } from 'zod';
import type { Settings } from '../../base/settings/schema.js';
import type { PostCache } from '../../social/posts/post-cache.js';
import type { Users } from '../../social/users/users.js';
import type { AppIds } from '../../store/ids/app-ids.js';
import { parseAppId } from '../../store/ids/text.js';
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
  /** An id is as the application writes it. nginx is left to check it, and may need no database. */
  user: { id: string } | { screenName: string };
  count: number;
  /** The `next` of the page before. */
  from?: bigint;
}

export interface Sources {
  settings: Settings;
  watchdog: Watchdog;
  ids: AppIds;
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
const textPage = idPage.extend({ ids: z.array(z.string()) });
const refusal = z.object({ errors: z.array(z.object({ message: z.string() })) });

function parsed<T>(shape: z.ZodType<T>, body: string): T | undefined {
  try {
    return shape.parse(JSON.parse(body));
  } catch {
    return undefined;
  }
}

function pathOf({ list, count, from }: Question, user: string): string {
  const position = (name: string) => (from === undefined ? '' : `&${name}=${from}`);
  return list === 'followers'
    ? `/1.1/followers/ids.json?user_id=${encodeURIComponent(user)}&count=${count}&stringify_ids=true${position('cursor')}`
    : `/1.1/statuses/home_timeline/ids.json?count=${count}${position('max_id')}`;
}

async function idOfName({ ids, users }: Sources, screenName: string): Promise<string> {
  const [found] = await users.idsByName([screenName]);
  if (found === undefined) throw noSuchName(screenName);
  return (await ids.showing([found]))(found);
}

async function describeUsers({ ids, users }: Sources, page: string[]): Promise<Entry[]> {
  const loaded = await users.load(page.flatMap((text) => parseAppId(ids.sort, text) ?? []));
  const show = await ids.showing(loaded.map(({ id }) => id));
  return loaded.map(({ id, screenName, name }) => ({ id: show(id), screenName, name }));
}

async function describePosts({ ids, posts, users }: Sources, page: string[]): Promise<Entry[]> {
  const statuses = await posts.statuses(page.map(BigInt), Viewer.service);
  const authors = statuses.flatMap(({ post, original = post }) => [post.author, original.author]);
  const names = new Map((await users.load([...new Set(authors)])).map((u) => [u.id, u.screenName]));
  const show = await ids.showing(authors);
  const called = (user: bigint) => (names.get(user) ? `@${names.get(user)}` : show(user));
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
  const known = await sources.watchdog.guard(() => load(sources, ids)).catch(() => []);
  return ids.map((id) => known.find((entry) => entry.id === id) ?? { id });
}

export async function explore(sources: Sources, question: Question) {
  const { list, user: asked } = question;
  const user =
    'id' in asked
      ? asked.id
      : await sources.watchdog.guard(() => idOfName(sources, asked.screenName));
  const { body, ...answer } = await askNginx(sources.settings, user, pathOf(question, user));
  const shape = list === 'followers' && sources.ids.areText ? textPage : idPage;
  const page = answer.status === 200 ? parsed(shape, body) : undefined;
  const older = page?.next_cursor_str === '0' ? null : page?.next_cursor_str;
  return {
    user,
    ...answer,
    error: page
      ? null
      : (parsed(refusal, body)?.errors[0]?.message ?? "The answer is not one of Skein's."),
    entries: await describe(sources, list, page?.ids ?? []),
    total: page?.total_count ?? null,
    next: older ?? page?.next_max_id ?? null,
  };
}
