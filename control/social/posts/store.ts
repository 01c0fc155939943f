import { difference } from 'es-toolkit/array/difference';
import { groupBy } from 'es-toolkit/array/groupBy';
import { slices } from '../../base/concurrency/batcher.js';
import { RANGES_PER_STATEMENT } from '../../store/lists/queries.js';
import type { ListChange } from '../../store/log/log.js';
import { runLater } from '../../store/sql/connection/pipeline.js';
import type { Sql } from '../../store/sql/pool.js';
import { saveChannels } from '../channels/store.js';
import { saveAuthors, saveMode } from './authors.js';
import { POST_COLUMNS, postToRow } from './columns.js';
import type { Revision } from './events.js';
import { saveKeyUses } from './idempotency.js';
import type { Addition, Ledger } from './ledger.js';
import {
  CHANNELS_ONLY_KIND,
  flagsOf,
  HiddenKind,
  linkOf,
  TimelineKind,
  type Post,
} from './post.js';
import { saveReposters } from './reposters.js';
import {
  channelRows,
  countReplies,
  deleteRows,
  isHiddenInChannels,
  moveTraceRows,
  TRACE_NAMES,
  tracesIn,
} from './rows.js';

const rowOf = (
  { post, external }: Addition,
  owner: bigint,
  kind: string,
  origin?: bigint,
): string =>
  `(${owner},'${kind}',${post.id},${external ?? 'NULL'},${origin ?? 'NULL'},${flagsOf(post)},${linkOf(post) ?? 'NULL'})`;

const ownKind = ({ channelsOnly, hidden }: Post): string =>
  channelsOnly ? CHANNELS_ONLY_KIND : (hidden ? HiddenKind : TimelineKind).posts;

function rowsInChannels(addition: Addition): string[] {
  const { post } = addition;
  const { posts: kind } = isHiddenInChannels(post) ? HiddenKind : TimelineKind;
  return channelRows([post]).map(({ owner }) => rowOf(addition, owner, kind, post.author));
}

const rowsInTrace = (trace: (typeof TRACE_NAMES)[number], addition: Addition): string[] =>
  tracesIn(trace, [addition.post]).map(({ owner }) =>
    rowOf(addition, owner, TimelineKind[trace], addition.post.author),
  );

/** A post's rows in `timelines`, as SQL. */
export function timelineRows(addition: Addition): string[] {
  const { post } = addition;
  return [
    rowOf(addition, post.author, ownKind(post), post.origin),
    ...TRACE_NAMES.flatMap((trace) => rowsInTrace(trace, addition)),
    ...rowsInChannels(addition),
  ];
}

async function insertRows(sql: Sql, rows: readonly string[]): Promise<void> {
  for (const slice of slices(rows, 10_000)) {
    await runLater(
      sql,
      `INSERT INTO timelines (owner, kind, id, external_id, origin, flags, link) VALUES ${slice.join()}`,
    );
  }
}

async function insertPosts(sql: Sql, additions: readonly Addition[]): Promise<void> {
  if (additions.length === 0) return;
  const rows = additions.map(({ post }) => postToRow(post));
  await runLater(sql, `INSERT INTO posts (${POST_COLUMNS}) VALUES ?`, [rows]);
  await insertRows(sql, additions.flatMap(timelineRows));
}

const REVISED_COLUMNS = [
  'text',
  'data',
  'mentions',
  'mention_names',
  'channels',
  'pinned_tags',
  'edited_ms',
];

/** The post with only the mentions and channels that the other lacks. */
const beyond = (post: Post, other: Post): Post => ({
  ...post,
  mentions: difference(post.mentions, other.mentions),
  channels: difference(post.channels ?? [], other.channels ?? []),
});

/** A row that a post loses and gets back in one transaction is made anew, as it was counted. */
async function saveRevisions(sql: Sql, revisions: readonly Revision[]): Promise<void> {
  if (revisions.length === 0) return;
  const losses = revisions.map(({ before, after }) => beyond(before, after));
  await deleteChannelRows(sql, losses);
  await deleteRows(sql, TimelineKind.mentions, tracesIn('mentions', losses));

  const latest = new Map(revisions.map(({ after }) => [after.id, after]));
  await runLater(
    sql,
    `INSERT INTO posts (${POST_COLUMNS}) VALUES ? ON DUPLICATE KEY UPDATE ` +
      REVISED_COLUMNS.map((column) => `${column} = VALUES(${column})`).join(),
    [Array.from(latest.values(), postToRow)],
  );
  const gains = revisions.flatMap(({ before, after }) => {
    const gained = beyond(after, before);
    const post = beyond(gained, beyond(gained, latest.get(after.id) as Post));
    const addition = { post, external: post.externalId };
    return [...rowsInTrace('mentions', addition), ...rowsInChannels(addition)];
  });
  await insertRows(sql, [...new Set(gains)]);
}

async function deleteChannelRows(sql: Sql, posts: readonly Post[]): Promise<void> {
  for (const kinds of [TimelineKind, HiddenKind])
    await deleteRows(sql, kinds.posts, channelRows(posts));
}

async function deletePosts(sql: Sql, posts: readonly Post[]): Promise<void> {
  // A withheld author's traces may be hidden or not. Put back, they go and are counted like any.
  await moveTraceRows(
    sql,
    posts.filter(({ withheld }) => withheld),
    'show',
  );
  for (const [kind, some] of Object.entries(groupBy(posts, ownKind))) {
    await deleteRows(
      sql,
      kind,
      some.map(({ id, author }) => ({ owner: author, id })),
    );
  }
  await deleteChannelRows(sql, posts);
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
    await runLater(
      sql,
      "UPDATE posts FORCE INDEX (PRIMARY) SET deleted = 1, text = '', data = NULL, " +
        'external_id = NULL, original_id = NULL, mentions = NULL, reply_to = NULL, ' +
        `reply_to_user = NULL, conversation_id = NULL, channels = NULL, ` +
        'channels_only = NULL, closed_in = NULL, edited_ms = NULL, mention_names = NULL, ' +
        `pinned_tags = NULL WHERE id IN (${slice.join()})`,
    );
  }
}

/** Gives the changes to lists of reposters. */
export async function saveLedger(sql: Sql, ledger: Ledger): Promise<ListChange[]> {
  // Deletions first: they free external ids and reposts that an addition may take.
  const removed = new Set(ledger.removed.map(({ id }) => id));
  await saveChannels(sql, ledger.channels.changed);
  await saveRevisions(sql, ledger.revisions);
  await deletePosts(sql, ledger.removed);
  const kept = ledger.added.filter(({ post }) => !removed.has(post.id));
  await insertPosts(sql, kept);
  const added = ledger.added.map(({ post }) => post);
  await countReplies(sql, tracesIn('replies', added), 1);
  await countReplies(sql, tracesIn('replies', ledger.removed), -1);
  await saveKeyUses(sql, ledger.newKeyUses);
  const { changed, changedModes } = ledger.sources;
  if (changed.size > 0) await saveAuthors(sql, [...changed]);
  for (const author of changedModes) await saveMode(sql, author);
  return saveReposters(
    sql,
    kept.map(({ post }) => post),
    ledger.removed,
    ledger.reposters,
  );
}
