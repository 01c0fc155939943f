// An account's own timeline stays as it is: nobody follows the account, and nobody may read it.
// What is hidden is its traces in others' timelines, which are mentions and reposts.
import {
  appendToLog,
  appendWithEvents,
  lockLog,
  type ListChange,
  type PostEvent,
} from '../../store/log/log.js';
import { slices } from '../../base/concurrency/batcher.js';
import { InnerKind } from '../../store/lists/list.js';
import { RANGES_PER_STATEMENT } from '../../store/lists/queries.js';
import { readAuthors, saveAuthors, type Author } from '../../social/posts/authors.js';
import { HiddenKind, TimelineKind, type Post } from '../../social/posts/post.js';
import { readPosts } from '../../social/posts/queries.js';
import { emptyPosts } from '../../social/posts/store.js';
import type { Sql } from '../../store/sql/pool.js';
import { selectIds, type Advance, type Phase, type Place, type Turn } from './phase.js';

/** Small, since a turn holds the log's lock, which every writer needs. */
const POSTS_PER_TURN = 100;
const REPOSTS_PER_TURN = 300;
const EVICTIONS_PER_TURN = 500;

/** A row of `timelines`, less its kind. */
interface Row {
  owner: bigint;
  id: bigint;
}

type Kinds = typeof TimelineKind | typeof HiddenKind;

function readOwnIds({ sql, account, place: [first] }: Turn, count: number) {
  const limit = `ORDER BY id LIMIT ${count}`;
  const selects = [TimelineKind.posts, HiddenKind.posts].map(
    (kind) =>
      '(SELECT id FROM timelines FORCE INDEX (PRIMARY) ' +
      `WHERE owner = ${account} AND kind = '${kind}' AND id >= ${first} ${limit})`,
  );
  return selectIds(sql, `${selects.join(' UNION ')} ${limit}`);
}

/** A withheld account's posts are never cached again, so from here on nobody is shown them. */
export async function evictPosts(turn: Turn): Promise<Advance> {
  const ids = await readOwnIds(turn, EVICTIONS_PER_TURN);
  const last = ids.at(-1);
  if (last === undefined) return {};
  const entry = await appendToLog(turn.sql, { lists: [], hiddenPosts: ids.map(String) });
  return { entry, next: [last + 1n, -1n] };
}

/** The next of the account's posts, and others' reposts of them. A place is a post and a reposter. */
async function readStretch(turn: Turn) {
  const { sql, place } = turn;
  const [first, reposter] = place;
  let ids = await readOwnIds(turn, POSTS_PER_TURN);
  if (ids.length === 0) return undefined;

  const unseen = ids.map(
    (id) => `original_id = ${id} AND author > ${id === first ? reposter : -1}`,
  );
  const found = await sql.rows<[string, string, string]>(
    'SELECT original_id, author, id FROM posts FORCE INDEX (by_original) ' +
      `WHERE ${unseen.join(' OR ')} ORDER BY original_id, author LIMIT ${REPOSTS_PER_TURN}`,
  );
  const reposts = found.map(([, owner, id]): Row => ({ owner: BigInt(owner), id: BigInt(id) }));
  let next: Place = [(ids.at(-1) as bigint) + 1n, -1n];
  const cut = found[REPOSTS_PER_TURN - 1];
  if (cut) {
    next = [BigInt(cut[0]), BigInt(cut[1])];
    ids = ids.filter((id) => id < next[0]);
  }
  return { posts: await readPosts(sql, ids), reposts, next };
}

const mentionRows = (posts: readonly Post[]): Row[] =>
  posts.flatMap(({ id, mentions }) => mentions.map((owner) => ({ owner, id })));

const conditions = (kind: string, rows: readonly Row[]): string[] =>
  Array.from(slices(rows, RANGES_PER_STATEMENT), (slice) =>
    slice
      .map(({ owner, id }) => `owner = ${owner} AND kind = '${kind}' AND id = ${id}`)
      .join(' OR '),
  );

async function readPresent(sql: Sql, kind: string, rows: readonly Row[]): Promise<Row[]> {
  const present: Row[] = [];
  for (const where of conditions(kind, rows)) {
    const found = await sql.rows<[string, string]>(
      `SELECT owner, id FROM timelines FORCE INDEX (PRIMARY) WHERE ${where}`,
    );
    present.push(...found.map(([owner, id]) => ({ owner: BigInt(owner), id: BigInt(id) })));
  }
  return present;
}

async function moveRows(sql: Sql, from: string, to: string, rows: readonly Row[]): Promise<void> {
  for (const where of conditions(from, rows)) {
    await sql.run(`UPDATE timelines FORCE INDEX (PRIMARY) SET kind = '${to}' WHERE ${where}`);
  }
}

async function deleteRows(sql: Sql, kind: string, rows: readonly Row[]): Promise<void> {
  for (const where of conditions(kind, rows)) {
    await sql.run(`DELETE t FROM timelines t FORCE INDEX (PRIMARY) WHERE ${where}`);
  }
}

/**
 * Changes each owner's count of posts by `each` for every row, and has their outboxes rebuilt, with
 * the inboxes that the rows may be in. Those of the account's own followers are dropped as their
 * lists of friends change. Needs the log's lock.
 */
export async function recountAuthors(
  { sql, account }: Pick<Turn, 'sql' | 'account'>,
  rows: readonly Row[],
  each: number,
) {
  const authors = await readAuthors(
    sql,
    rows.map(({ owner }) => owner),
  );
  const pushed = new Set<bigint>();
  for (const { owner, id } of rows) {
    const author = authors.get(owner) as Author;
    author.posts += each;
    if (owner !== account && id <= (author.pulledSince ?? id)) pushed.add(owner);
  }
  const lists: ListChange[] = [];
  const events: PostEvent[] = [];
  for (const author of authors.values()) {
    const push = pushed.has(author.id);
    lists.push([InnerKind.outbox, String(author.id), ++author.version]);
    events.push({ type: 'rebuild', author: String(author.id), id: '0', flags: 0, push });
  }
  if (authors.size > 0) await saveAuthors(sql, [...authors.values()]);
  return { lists, events };
}

const moveTraces =
  (from: Kinds, to: Kinds): Phase =>
  async (turn) => {
    const { sql } = turn;
    const head = await lockLog(sql);
    const stretch = await readStretch(turn);
    if (!stretch) return {};
    const { posts, next } = stretch;
    const reposts = await readPresent(sql, from.posts, stretch.reposts);
    await moveRows(sql, from.mentions, to.mentions, mentionRows(posts));
    await moveRows(sql, from.posts, to.posts, reposts);

    if (reposts.length === 0) return { next };
    const change = await recountAuthors(turn, reposts, to === HiddenKind ? -1 : 1);
    return { next, entry: await appendWithEvents(sql, head, change) };
  };

export const hidePosts = moveTraces(TimelineKind, HiddenKind);
export const returnPosts = moveTraces(HiddenKind, TimelineKind);

/** Deletes the posts and their traces, which must have been hidden. */
export async function purgePosts(turn: Turn): Promise<Advance> {
  const { sql, account } = turn;
  const head = await lockLog(sql);
  const stretch = await readStretch(turn);
  if (!stretch) return {};
  const { posts, reposts, next } = stretch;
  const own = posts.map(({ id }) => ({ owner: account, id }));
  const counted = await readPresent(sql, TimelineKind.posts, own);
  await deleteRows(sql, TimelineKind.posts, counted);
  await deleteRows(sql, HiddenKind.posts, [...own, ...reposts]);
  await deleteRows(sql, HiddenKind.mentions, mentionRows(posts));
  const ids = [...own, ...reposts].map(({ id }) => id);
  await emptyPosts(sql, ids);
  const change = { ...(await recountAuthors(turn, counted, -1)), hiddenPosts: ids.map(String) };
  return { next, entry: await appendWithEvents(sql, head, change) };
}
