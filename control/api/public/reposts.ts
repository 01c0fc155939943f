import { z } from 'zod';
import type { Post, Status } from '../../social/posts/post.js';
import { readReposts } from '../../social/posts/queries.js';
import type { Viewer } from '../../social/visibility/viewer.js';
import type { ListCache } from '../../store/lists/list-cache.js';
import { Kind } from '../../store/lists/list.js';
import { json } from '../routing/answers.js';
import { count, id } from '../routing/params.js';
import { route } from '../routing/route.js';
import { statusToRead, type PostParts } from './named-posts.js';
import { mode, statusesJson, StatusJson } from './status-json.js';

type Parts = PostParts & { lists: ListCache };

const MOST_REPOSTS = 100;

/** Goes down the list of reposters until it has enough that the viewer sees. */
async function latestReposts(parts: Parts, original: Post, viewer: Viewer, wanted: number) {
  const found: Status[] = [];
  // Nobody is shown any, so the whole list would be read for nothing.
  if ((await parts.users.loadOne(original.author)).protected) return found;
  const reposters = { kind: Kind['post-reposters'], owner: original.id };
  for (let cursor = -1n; cursor !== 0n && found.length < wanted;) {
    const page = await parts.lists.idPage(reposters, { cursor, count: MOST_REPOSTS });
    const refs = page.ids.map((author) => ({ originalId: original.id, author }));
    const ids = (await readReposts(parts.database.reads, refs)).map((post) => post.id);
    found.push(...(await parts.posts.statuses(ids, viewer)));
    cursor = BigInt(page.next_cursor_str);
  }
  return found.sort((a, b) => Number(b.post.id - a.post.id)).slice(0, wanted);
}

export const repostsRoute = route('GET', '/1.1/statuses/retweets/:id.json', {
  summary: "A post's latest reposts",
  access: 'reader',
  params: { id, count: count(MOST_REPOSTS, MOST_REPOSTS), ...mode },
  answer: json(z.array(StatusJson)),
  fullPosts: true,
  async handle(call, parts: Parts) {
    const { caller, params } = call;
    caller.mustReadOthers();
    const { post, original = post } = await statusToRead(call, parts);
    const reposts = await latestReposts(parts, original, caller, params.count);
    return statusesJson(parts, reposts, caller, params.tweet_mode);
  },
});
