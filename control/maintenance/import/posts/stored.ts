// What the database already has of the posts that some rows name.
import { slices } from '../../../base/concurrency/batcher.js';
import { PastIds } from '../../../social/posts/past-ids.js';
import type { Post } from '../../../social/posts/post.js';
import { readByExternalId, readPosts } from '../../../social/posts/queries.js';
import { RANGES_PER_STATEMENT } from '../../../store/lists/queries.js';
import type { Sql } from '../../../store/sql/pool.js';
import { msOf, type IdField, type PostRow } from './read.js';

/** The rows of a statement that is run for each slice of the keys. */
export async function selectFor<Row extends unknown[]>(
  sql: Sql,
  keys: readonly string[],
  select: (some: string[]) => string,
): Promise<Row[]> {
  const found: Row[][] = [];
  for (const some of slices([...new Set(keys)], RANGES_PER_STATEMENT)) {
    found.push(await sql.rows<Row>(select(some)));
  }
  return found.flat();
}

type HasIds = Pick<PostRow, IdField>;

export const idsIn = (rows: readonly HasIds[], ...fields: IdField[]): bigint[] => [
  ...new Set(rows.flatMap((row) => fields.flatMap((field) => row[field] ?? []))),
];

/** Live posts, by either of the ids that a row can name them by. */
export class KnownPosts {
  private readonly byExternalId = new Map<bigint | undefined, Post>();
  private readonly bySkeinId = new Map<bigint | undefined, Post>();

  static async read(sql: Sql, externalIds: bigint[], skeinIds: bigint[]): Promise<KnownPosts> {
    const known = new KnownPosts();
    for (const post of await readByExternalId(sql, externalIds))
      known.byExternalId.set(post.externalId, post);
    for (const post of await readPosts(sql, skeinIds)) known.bySkeinId.set(post.id, post);
    return known;
  }

  find(externalId?: bigint, skeinId?: bigint): Post | undefined {
    return this.byExternalId.get(externalId) ?? this.bySkeinId.get(skeinId);
  }

  add(post: Post): void {
    if (post.externalId !== undefined) this.byExternalId.set(post.externalId, post);
    this.bySkeinId.set(post.id, post);
  }

  delete(post: Post): void {
    this.byExternalId.delete(post.externalId);
    this.bySkeinId.delete(post.id);
  }
}

/** The authors of those of the rows' own ids that are taken, by a deleted post too. */
export async function readHolders(sql: Sql, rows: readonly PostRow[]) {
  const found = await selectFor<[string, string]>(
    sql,
    idsIn(rows, 'skeinId').map(String),
    (ids) => `SELECT id, author FROM posts WHERE id IN (${ids.join()})`,
  );
  return new Map<bigint | undefined, bigint>(
    found.map(([id, author]) => [BigInt(id), BigInt(author)]),
  );
}

/** The free ids at the rows' times, less the rows' own. Needs the log's lock. */
export async function pastIds(sql: Sql, rows: readonly PostRow[]): Promise<PastIds> {
  const ids = new PastIds();
  await ids.load(sql, rows.map(msOf));
  for (const id of idsIn(rows, 'skeinId')) ids.reserve(id);
  return ids;
}
