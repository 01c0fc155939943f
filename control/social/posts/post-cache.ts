import type { Cache, Cached } from '../../store/cache/cache.js';
import type { LogEntry } from '../../store/log/log.js';
import { isShownStatus } from '../visibility/posts.js';
import type { Sight } from '../visibility/sight.js';
import type { Viewer } from '../visibility/viewer.js';
import { postKey, postSource, PostVersion, unpackPost } from './post-source.js';
import type { Post, Status } from './post.js';

const outdatedBy = (entries: readonly LogEntry[]) =>
  entries
    .flatMap(({ change }) => change.events ?? [])
    .filter(({ type }) => type === 'delete')
    .map(({ id }) => id)
    .concat(entries.flatMap(({ change }) => change.hiddenPosts ?? []))
    .map((id) => ({ key: postKey(BigInt(id)), version: PostVersion.deleted }));

/** Posts by id, through the cache. */
export class PostCache {
  private readonly values: Cached;

  constructor(
    cache: Cache,
    private readonly sight: Sight,
  ) {
    this.values = cache.of(postSource, { outdatedBy });
  }

  /** Loads and filters: in order, less those that are gone or not for this viewer. */
  async statuses(ids: readonly bigint[], viewer: Viewer): Promise<Status[]> {
    return this.sight.visible(viewer, await this.unfiltered(ids));
  }

  /** Whoever may see them. For a write, which asks `Sight` before it shows any. */
  async unfiltered(ids: readonly bigint[]): Promise<Status[]> {
    const posts = await this.live(ids);
    const originals = await this.live([...new Set(posts.flatMap((post) => post.originalId ?? []))]);
    const byId = new Map<bigint | undefined, Post>(originals.map((post) => [post.id, post]));
    const loaded = posts.map((post) => ({ post, original: byId.get(post.originalId) }));
    return loaded.filter(isShownStatus);
  }

  private async live(ids: readonly bigint[]): Promise<Post[]> {
    const values = ids.length > 0 ? await this.values.get(ids.map(postKey)) : [];
    return values.flatMap((value) => (value && unpackPost(value)) ?? []);
  }
}
