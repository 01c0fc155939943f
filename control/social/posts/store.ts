import { slices } from '../../base/concurrency/batcher.js';
import { RANGES_PER_STATEMENT } from '../../store/lists/queries.js';
import type { Sql } from '../../store/sql/pool.js';
import { saveAuthors, saveMode } from './authors.js';
import { saveKeyUses } from './idempotency.js';
import type { Addition, Ledger } from './ledger.js';
import { TimelineKind, type Post } from './post.js';
import { POST_COLUMNS, postToRow } from './queries.js';

/** A post's rows in `timelines`. A mention's origin is its author, whom the reader may hide. */
function timelineRows({ post, external, origin, flags }: Addition): string[] {
  const row = (owner: bigint, kind: string, from: bigint | undefined): string =>
    `(${owner},'${kind}',${post.id},${external ?? 'NULL'},${from ?? 'NULL'},${flags})`;
  return [
    row(post.author, TimelineKind.posts, origin),
    ...post.mentions.map((user) => row(user, TimelineKind.mentions, post.author)),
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
  const places = posts.flatMap(({ id, author, mentions }) => [
    `owner = ${author} AND kind = '${TimelineKind.posts}' AND id = ${id}`,
    ...mentions.map(
      (user) => `owner = ${user} AND kind = '${TimelineKind.mentions}' AND id = ${id}`,
    ),
  ]);
  for (const slice of slices(places, RANGES_PER_STATEMENT)) {
    await sql.run(`DELETE t FROM timelines t FORCE INDEX (PRIMARY) WHERE ${slice.join(' OR ')}`);
  }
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
        `reply_to_user = NULL WHERE id IN (${slice.join()})`,
    );
  }
}

export async function saveLedger(sql: Sql, ledger: Ledger): Promise<void> {
  // Deletions first: they free external ids and reposts that an addition may take.
  const removed = new Set(ledger.removed.map(({ id }) => id));
  await deletePosts(sql, ledger.removed);
  await insertPosts(
    sql,
    ledger.added.filter(({ post }) => !removed.has(post.id)),
  );
  await saveKeyUses(sql, ledger.newKeyUses);
  if (ledger.changedAuthors.size > 0) await saveAuthors(sql, [...ledger.changedAuthors]);
  for (const author of ledger.changedModes) await saveMode(sql, author);
}
