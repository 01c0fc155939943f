import { renderFeed } from '../syndication/render.js';
import { linkHeader, parseTopic } from '../syndication/urls.js';
import type { Profile } from '../../social/users/users.js';
import { Viewer } from '../../social/visibility/viewer.js';
import type { HubContext } from './context.js';
import type { Content } from './jobs.js';
import { canonical } from './urls.js';

type Sources = Pick<HubContext, 'pool' | 'ids' | 'posts' | 'profiles' | 'settings' | 'settle'>;

export interface Message extends Content {
  link: string;
}

async function contentOf(context: Sources, payload: string, selfUrl: string) {
  const { pool, posts, profiles } = context;
  const { publicUrl } = context.settings;
  const [[postIds, contentType, body] = []] = await pool.rows<(Buffer | null)[]>(
    `SELECT post_ids, content_type, body FROM hub_payloads WHERE id = ${payload}`,
  );
  if (body && contentType) return { body, contentType: contentType.toString() };
  const ids = postIds?.toString().split(',').map(BigInt) ?? [];
  ids.sort((a, b) => Number(b - a));
  // Or the cache might give an edited post as it was.
  await context.settle();
  const statuses = await posts.statuses(ids, Viewer.public);
  if (!statuses[0]) return undefined;
  const id = statuses[0].post.author;
  const sources = statuses.flatMap(({ original }) => original?.author ?? []);
  const reposted = await profiles.load([...new Set([id, ...sources])]);
  const author = { id, ...(reposted.get(id) as Profile) };
  const show = await context.ids.showing([id, ...sources]);
  // A subscription may be older than a change of publicUrl.
  const format =
    parseTopic(publicUrl, selfUrl)?.format ?? (/\.rss(\?|$)/.test(selfUrl) ? 'rss' : 'atom');
  return renderFeed({ publicUrl, selfUrl, format, author, statuses, reposted, show });
}

/** Posts are read now, so that none is sent once deleted. Undefined if nothing is left to send. */
export async function loadMessage(
  context: Sources,
  payload: string,
  topic: string,
): Promise<Message | undefined> {
  const selfUrl = canonical(topic);
  const content = await contentOf(context, payload, selfUrl);
  return content && { ...content, link: linkHeader(context.settings.publicUrl, selfUrl) };
}
