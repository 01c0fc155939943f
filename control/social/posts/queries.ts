import { RANGES_PER_STATEMENT } from '../../store/lists/queries.js';
import { readInSlices } from '../../store/sql/connection/pipeline.js';
import type { Sql } from '../../store/sql/pool.js';
import { shownPostSql } from '../visibility/posts.js';
import { protectedSql } from '../visibility/barriers.js';
import { POST_COLUMNS, postFromRow, type PostRow } from './columns.js';
import { CHANNELS_ONLY_KIND, HiddenKind, TimelineKind, type Post } from './post.js';

/** For one transaction. */
export const REPOSTS_AT_ONCE = 500;

const IS_HIDDEN_REPOST =
  'CASE WHEN original_id IS NOT NULL THEN (SELECT 1 FROM timelines t FORCE INDEX (PRIMARY) ' +
  `WHERE t.owner = posts.author AND t.kind = '${HiddenKind.posts}' AND t.id = posts.id) END`;

async function selectLive<T>(
  sql: Sql,
  index: string,
  keys: readonly T[],
  condition: (keys: T[]) => string,
  limit = '',
): Promise<Post[]> {
  const posts: Post[] = [];
  await readInSlices(sql, keys, RANGES_PER_STATEMENT, async (slice) => {
    const rows = await sql.rows<
      [shown: unknown, closed: unknown, hidden: unknown, origin: string | null, ...PostRow]
    >(
      `SELECT ${shownPostSql('posts')}, ${protectedSql('posts.author')}, ${IS_HIDDEN_REPOST}, ` +
        '(SELECT o.author FROM posts o WHERE o.id = posts.original_id), ' +
        `${POST_COLUMNS} FROM posts FORCE INDEX (${index}) ` +
        `WHERE (${condition(slice)}) AND deleted = 0 ${limit}`,
    );
    for (const [shown, closed, hidden, origin, ...row] of rows) {
      const post = postFromRow(row);
      if (!Number(shown)) post.withheld = true;
      if (Number(closed)) post.protected = true;
      if (Number(hidden)) post.hidden = true;
      if (origin !== null) post.origin = BigInt(origin);
      posts.push(post);
    }
  });
  return posts;
}

export const readPosts = (sql: Sql, ids: readonly bigint[]): Promise<Post[]> =>
  selectLive(sql, 'PRIMARY', ids, (some) => `id IN (${some.join()})`);

/** For the cache: the posts that are shown or deleted. An id never drawn may yet be, and a withheld post may return. */
export const readCacheableRows = (sql: Sql, ids: readonly bigint[]) =>
  sql.rows<[deleted: number, ...PostRow]>(
    `SELECT deleted, ${POST_COLUMNS} FROM posts WHERE id IN (${ids.join()}) AND (deleted OR ${shownPostSql('posts')})`,
  );

export const readByExternalId = (sql: Sql, ids: readonly bigint[]): Promise<Post[]> =>
  selectLive(sql, 'by_external_id', ids, (some) => `external_id IN (${some.join()})`);

/** Of an author's posts of every sort, hidden or not, the first whose `id` meets the condition. */
export async function readIdsBy(
  sql: Sql,
  author: bigint,
  condition: string,
  count: number,
  order: 'ASC' | 'DESC' = 'ASC',
): Promise<bigint[]> {
  const limit = `ORDER BY id ${order} LIMIT ${count}`;
  const selects = [TimelineKind.posts, HiddenKind.posts, CHANNELS_ONLY_KIND].map(
    (kind) =>
      '(SELECT id FROM timelines FORCE INDEX (PRIMARY) ' +
      `WHERE owner = ${author} AND kind = '${kind}' AND ${condition} ${limit})`,
  );
  const rows = await sql.rows<[string]>(`${selects.join(' UNION ')} ${limit}`);
  return rows.map(([id]) => BigInt(id));
}

export interface RepostRef {
  originalId: bigint;
  author: bigint;
}

export const repostName = ({ originalId, author }: Pick<Post, keyof RepostRef>): string =>
  `${originalId}:${author}`;

export const readReposts = (sql: Sql, reposts: readonly RepostRef[]): Promise<Post[]> =>
  selectLive(sql, 'by_original', reposts, (some) =>
    some.map((one) => `original_id = ${one.originalId} AND author = ${one.author}`).join(' OR '),
  );

/** A bounded number of them, and none only if there is none. */
export const readSomeRepostsOf = (sql: Sql, originals: readonly bigint[]): Promise<Post[]> =>
  selectLive(
    sql,
    'by_original',
    originals,
    (ids) => `original_id IN (${ids.join()})`,
    `LIMIT ${REPOSTS_AT_ONCE}`,
  );
