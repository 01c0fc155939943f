// Rows of `timelines`: which a post has, and the statements on them. All need the log's lock.
import { slices } from '../../base/concurrency/batcher.js';
import { REPLY_COUNT } from '../../store/lists/list.js';
import { RANGES_PER_STATEMENT } from '../../store/lists/queries.js';
import type { Change } from '../../store/log/log.js';
import { readInSlices, runLater } from '../../store/sql/connection/pipeline.js';
import type { Sql } from '../../store/sql/pool.js';
import { sourceOf } from '../channels/names.js';
import { HiddenKind, TimelineKind, type Post } from './post.js';

/** A row, less its kind. */
export interface Row {
  owner: bigint;
  id: bigint;
}

/** The timelines in which a post stands beside others' posts, with its author as the origin. */
const TRACES = {
  mentions: ({ mentions }: Post) => mentions,
  replies: ({ replyTo }: Post) => (replyTo === undefined ? [] : [replyTo]),
  conversation: ({ conversationId }: Post) =>
    conversationId === undefined ? [] : [conversationId],
} satisfies Partial<Record<keyof typeof TimelineKind, (post: Post) => bigint[]>>;

type Trace = keyof typeof TRACES;

export const TRACE_NAMES = Object.keys(TRACES) as Trace[];

export const tracesIn = (trace: Trace, posts: readonly Post[]): Row[] =>
  posts.flatMap((post) => TRACES[trace](post).map((owner) => ({ owner, id: post.id })));

/** What the log must say once the posts' traces have come, gone or changed. */
export function tracesChanged(
  posts: readonly Post[],
): Pick<Change, 'replied' | 'mentioned' | 'reposted'> {
  const distinct = (ids: bigint[]) => (ids.length > 0 ? [...new Set(ids)].map(String) : undefined);
  const ownersIn = (trace: Trace) => distinct(tracesIn(trace, posts).map(({ owner }) => owner));
  const [replied, mentioned] = [ownersIn('replies'), ownersIn('mentions')];
  const reposted = distinct(
    posts.flatMap(({ author, originalId }) => (originalId === undefined ? [] : author)),
  );
  return {
    ...(replied && { replied }),
    ...(mentioned && { mentioned }),
    ...(reposted && { reposted }),
  };
}

/** A post's rows in its channels. They are of the kind of an author's posts, and counted alike. */
export const channelRows = (posts: readonly Post[]): Row[] =>
  posts.flatMap(({ id, channels = [] }) => channels.map((name) => ({ owner: sourceOf(name), id })));

/** Whether they go under the hidden kind. A closed channel's members see a protected author. */
export const isHiddenInChannels = (post: Post): boolean =>
  post.withheld === true || (post.protected === true && post.closedIn === undefined);

const anyOf = (kind: string, rows: readonly Row[]): string =>
  rows.map(({ owner, id }) => `owner = ${owner} AND kind = '${kind}' AND id = ${id}`).join(' OR ');

const conditions = (kind: string, rows: readonly Row[]): string[] =>
  Array.from(slices(rows, RANGES_PER_STATEMENT), (slice) => anyOf(kind, slice));

export async function readPresent(sql: Sql, kind: string, rows: readonly Row[]): Promise<Row[]> {
  const present: Row[] = [];
  await readInSlices(sql, rows, RANGES_PER_STATEMENT, async (slice) => {
    const found = await sql.rows<[string, string]>(
      `SELECT owner, id FROM timelines FORCE INDEX (PRIMARY) WHERE ${anyOf(kind, slice)}`,
    );
    present.push(...found.map(([owner, id]) => ({ owner: BigInt(owner), id: BigInt(id) })));
  });
  return present;
}

/** Gives the rows that were there to move. */
export async function moveRows(sql: Sql, from: string, to: string, rows: readonly Row[]) {
  const present = await readPresent(sql, from, rows);
  for (const where of conditions(from, present)) {
    await runLater(sql, `UPDATE timelines FORCE INDEX (PRIMARY) SET kind = '${to}' WHERE ${where}`);
  }
  return present;
}

export async function deleteRows(sql: Sql, kind: string, rows: readonly Row[]): Promise<void> {
  for (const where of conditions(kind, rows)) {
    await runLater(sql, `DELETE t FROM timelines t FORCE INDEX (PRIMARY) WHERE ${where}`);
  }
}

/** Changes each owner's count of replies by `each` for every row. */
export async function countReplies(sql: Sql, rows: readonly Row[], each: 1 | -1): Promise<void> {
  const changes = new Map<bigint, number>();
  for (const { owner } of rows) changes.set(owner, (changes.get(owner) ?? 0) + each);
  if (changes.size === 0) return;
  const values = Array.from(
    changes,
    ([owner, change]) => `(${owner},'${REPLY_COUNT}',1,${change})`,
  );
  await runLater(
    sql,
    `INSERT INTO lists (owner, kind, version, total) VALUES ${values.join()} ` +
      'ON DUPLICATE KEY UPDATE version = version + 1, total = total + VALUES(total)',
  );
}

/** Moves those of the posts' traces that are there to move, and keeps the counts of replies. */
export async function moveTraceRows(sql: Sql, posts: readonly Post[], way: 'hide' | 'show') {
  const [from, to] = way === 'hide' ? [TimelineKind, HiddenKind] : [HiddenKind, TimelineKind];
  await Promise.all(
    TRACE_NAMES.map(async (trace) => {
      const moved = await moveRows(sql, from[trace], to[trace], tracesIn(trace, posts));
      if (trace === 'replies') await countReplies(sql, moved, way === 'hide' ? -1 : 1);
    }),
  );
}
