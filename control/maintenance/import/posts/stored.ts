// What the database already has of the posts that some rows name.
import { slices } from '../../../base/concurrency/batcher.js';
import { createdMs, firstIdAt, SEQUENCE_BITS, type Post } from '../../../social/posts/post.js';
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

/** SQL: the ids of this millisecond. */
export const idsAt = (ms: number): string =>
  `id BETWEEN ${firstIdAt(ms)} AND ${firstIdAt(ms + 1) - 1n}`;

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

/** Gives a function that draws the next free id at a row's time. Needs the log's lock. */
export async function pastIds(sql: Sql, rows: readonly PostRow[]): Promise<(ms: number) => bigint> {
  const stored = await selectFor<[string]>(
    sql,
    rows.map(msOf).map(idsAt),
    (ranges) =>
      `SELECT MAX(id) FROM posts FORCE INDEX (PRIMARY) WHERE ${ranges.join(' OR ')} ` +
      `GROUP BY id >> ${SEQUENCE_BITS}`,
  );
  // No post has the id 0.
  const highest = new Map([[0, 0n]]);
  for (const id of [...stored.flat().map(BigInt), ...idsIn(rows, 'skeinId')]) {
    if (id > (highest.get(createdMs(id)) ?? 0n)) highest.set(createdMs(id), id);
  }
  return (ms) => {
    const id = (highest.get(ms) ?? firstIdAt(ms) - 1n) + 1n;
    if (createdMs(id) !== ms) throw new Error(`no id is left at ${new Date(ms).toISOString()}`);
    highest.set(ms, id);
    return id;
  };
}
