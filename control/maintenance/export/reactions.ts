import { isShownPost } from '../../social/visibility/posts.js';
import type { Post } from '../../social/posts/post.js';
import { readPosts } from '../../social/posts/queries.js';
import { shownAccountsSql } from '../../social/visibility/accounts.js';
import { anyNameSql, KINDS } from '../../store/lists/kinds.js';
import type { Sql } from '../../store/sql/pool.js';
import { scanListKeys, scanTable } from './scan.js';

interface StoredReaction {
  user: string;
  post: Post;
  name: string;
  createdMs: number;
}

const REACTORS = KINDS['post-reactors'];

/** The reactions that are shown, by post and name, oldest first. `where` is SQL about the entry `t`. */
export async function* scanReactions(sql: Sql, where = 'TRUE'): AsyncGenerator<StoredReaction[]> {
  let done: string | undefined;
  for await (const lists of scanListKeys(sql)) {
    const owners = lists.flatMap(([owner, kind]) =>
      // A post's lists may lie in two batches.
      kind.toString().startsWith(REACTORS.letter) && owner !== done ? BigInt((done = owner)) : [],
    );
    const shown = (await readPosts(sql, owners)).filter(isShownPost);
    if (shown.length === 0) continue;
    const posts = new Map(shown.map((post) => [String(post.id), post]));
    for await (const rows of scanTable<[string, Buffer, string, string, string, unknown]>(sql, {
      table: 'entries',
      key: ['owner', 'kind', 'pos'],
      columns: [
        'owner',
        'kind',
        'pos',
        'id',
        'created_ms',
        `${shownAccountsSql('t.id')} AND ${where}`,
      ],
      where: `owner IN (${[...posts.keys()].join()}) AND ${anyNameSql(REACTORS)}`,
    })) {
      yield rows.flatMap(([owner, kind, , user, ms, isWanted]) => {
        const [post, name] = [posts.get(owner) as Post, kind.toString('latin1', 1)];
        return Number(isWanted) ? { user, post, name, createdMs: Number(ms) } : [];
      });
    }
  }
}
