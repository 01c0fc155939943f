import type { Post } from '../../../social/posts/post.js';
import { readPosts } from '../../../social/posts/queries.js';
import type { Sql } from '../../../store/sql/pool.js';
import { idsIn, KnownPosts } from '../posts/stored.js';
import type { ReactionRow } from './read.js';

/** The live post that each row reacts to. For a repost, that is its original. */
export async function findTargets(sql: Sql, rows: readonly ReactionRow[]) {
  const known = await KnownPosts.read(sql, idsIn(rows, 'externalId'), idsIn(rows, 'skeinId'));
  const named = rows.map(({ externalId, skeinId }) => known.find(externalId, skeinId));
  const repeated = new Set(named.flatMap((post) => post?.originalId ?? []));
  const originals = new Map((await readPosts(sql, [...repeated])).map((post) => [post.id, post]));
  return named.map((post): Post | undefined =>
    post?.originalId === undefined ? post : originals.get(post.originalId),
  );
}
