import type { Links } from '../../store/cache/link.js';
import { ReadThrough } from '../../store/cache/read-through.js';
import type { Trust } from '../../store/cache/trust.js';
import type { View } from '../../store/cache/view.js';
import { WriteThrough } from '../../store/cache/write-through.js';
import type { LogEntry } from '../../store/log/log.js';
import type { Database } from '../../store/sql/database.js';
import { postKey, postSource, PostVersion, unpackPost } from './post-source.js';
import type { Post } from './post.js';

/** A post, and the one it repeats if it is a repost. */
export interface Status {
  post: Post;
  original?: Post;
}

/** Posts by id, through the cache. */
export class PostCache {
  private readonly reader: ReadThrough;
  private readonly writer: WriteThrough;

  constructor(database: Database, trust: Trust, links: Links) {
    this.reader = new ReadThrough(trust, links, database.reads, postSource);
    this.writer = new WriteThrough(links, database.upkeep, postSource);
  }

  /** In order, less those that are unknown, deleted or withheld, and reposts of such. */
  async statuses(ids: readonly bigint[]): Promise<Status[]> {
    const posts = await this.live(ids);
    const originals = await this.live([...new Set(posts.flatMap((post) => post.originalId ?? []))]);
    const byId = new Map(originals.map((original) => [original.id, original]));
    return posts.flatMap((post) => {
      if (post.originalId === undefined) return { post };
      const original = byId.get(post.originalId);
      return original ? { post, original } : [];
    });
  }

  async settle(view: View, entries: readonly LogEntry[]): Promise<void> {
    const gone = entries
      .flatMap(({ change }) => change.events ?? [])
      .filter(({ type }) => type === 'delete')
      .map(({ id }) => id)
      .concat(entries.flatMap(({ change }) => change.hiddenPosts ?? []))
      .map((id) => ({ key: postKey(BigInt(id)), version: PostVersion.deleted }));
    await this.writer.settle(view, gone);
  }

  private async live(ids: readonly bigint[]): Promise<Post[]> {
    const values = ids.length > 0 ? await this.reader.get(ids.map(postKey)) : [];
    return values.flatMap((value) => (value && unpackPost(value)) ?? []);
  }
}
