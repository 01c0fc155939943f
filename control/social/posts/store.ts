import { partition } from 'es-toolkit/array';
import { slices } from '../../base/concurrency/batcher.js';
import { RANGES_PER_STATEMENT } from '../../store/lists/queries.js';
import type { ListChange } from '../../store/log/log.js';
import type { Sql } from '../../store/sql/pool.js';
import { saveAuthors, saveMode } from './authors.js';
import { saveKeyUses } from './idempotency.js';
import type { Addition, Ledger } from './ledger.js';
import { HiddenKind, TimelineKind, type Post } from './post.js';
import { POST_COLUMNS, postToRow } from './queries.js';
import { saveReposters } from './reposters.js';
import { countReplies, deleteRows, TRACE_NAMES, tracesIn } from './rows.js';

/** A post's rows in `timelines`, as SQL. */
export function timelineRows({ post, external, origin, flags }: Addition): string[] {
  const row = (owner: bigint, kind: string, from: bigint | undefined): string =>
    `(${owner},'${kind}',${post.id},${external ?? 'NULL'},${from ?? 'NULL'},${flags})`;
  return [
    row(post.author, (post.hidden ? HiddenKind : TimelineKind).posts, origin),
    ...TRACE_NAMES.flatMap((trace) =>
      tracesIn(trace, [post]).map(({ owner }) => row(owner, TimelineKind[trace], post.author)),
    ),
  ];
}

async function insertPosts(sql: Sql, additions: readonly Addition[]): Promise<void> {
  if (additions.length === 0) return;
  const rows = additions.map(({ post }) => postToRow(post));
  await sql.run(`INSERT INTO posts (${POST_COLUMNS}) VALUES ?`, [rows]);
  for (const slice of slices(additions.flatMap(timelineRows), 10_000)) {
    await sql.run(
      `INSERT INTO timelines (owner, kind, id, external_id, origin, flags) VALUES ${slice.join()}`,
    );
  }
}

async function deletePosts(sql: Sql, posts: readonly Post[]): Promise<void> {
  const own = (some: Post[]) => some.map(({ id, author }) => ({ owner: author, id }));
  const [hidden, shown] = partition(posts, (post) => post.hidden === true);
  await deleteRows(sql, TimelineKind.posts, own(shown));
  await deleteRows(sql, HiddenKind.posts, own(hidden));
  for (const trace of TRACE_NAMES)
    await deleteRows(sql, TimelineKind[trace], tracesIn(trace, posts));
  await emptyPosts(
    sql,
    posts.map(({ id }) => id),
  );
}

/** The rows stay, so that their ids are never drawn again. */
export async function emptyPosts(sql: Sql, ids: readonly bigint[]): Promise<void> {
  for (const slice of slices(ids, RANGES_PER_STATEMENT)) {
    await sql.run(
      "UPDATE posts FORCE INDEX (PRIMARY) SET deleted = 1, text = '', data = NULL, " +
        'external_id = NULL, original_id = NULL, mentions = NULL, reply_to = NULL, ' +
        `reply_to_user = NULL, conversation_id = NULL WHERE id IN (${slice.join()})`,
    );
  }
}

/** Gives the changes to lists of reposters. */
export async function saveLedger(sql: Sql, ledger: Ledger): Promise<ListChange[]> {
  // Deletions first: they free external ids and reposts that an addition may take.
  const removed = new Set(ledger.removed.map(({ id }) => id));
  await deletePosts(sql, ledger.removed);
  const kept = ledger.added.filter(({ post }) => !removed.has(post.id));
  await insertPosts(sql, kept);
  const added = ledger.added.map(({ post }) => post);
  await countReplies(sql, tracesIn('replies', added), 1);
  await countReplies(sql, tracesIn('replies', ledger.removed), -1);
  await saveKeyUses(sql, ledger.newKeyUses);
  if (ledger.changedAuthors.size > 0) await saveAuthors(sql, [...ledger.changedAuthors]);
  for (const author of ledger.changedModes) await saveMode(sql, author);
  return saveReposters(
    sql,
    kept.map(({ post }) => post),
    ledger.removed,
  );
}
