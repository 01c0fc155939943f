// An account's own timeline stays as it is: nobody follows the account, and nobody may read it.
// What is hidden is its traces in others' timelines, which are mentions, replies, reposts and
// its posts in channels.
import { recountAuthors } from '../../social/posts/authors.js';
import { CHANNELS_ONLY_KIND, HiddenKind, TimelineKind } from '../../social/posts/post.js';
import { readIdsBy, readPosts } from '../../social/posts/queries.js';
import { saveReposters } from '../../social/posts/reposters.js';
import {
  channelRows,
  deleteRows,
  moveRows,
  moveTraceRows,
  readPresent,
  TRACE_NAMES,
  tracesChanged,
  tracesIn,
} from '../../social/posts/rows.js';
import { emptyPosts } from '../../social/posts/store.js';
import { readSomeReactionsTo, removeReactions } from '../../social/reactions/reactions.js';
import { protectedSql } from '../../social/visibility/barriers.js';
import { applyWrites } from '../../social/writes/commit.js';
import { appendToLog, appendWithEvents, lockLog } from '../../store/log/log.js';
import type { Advance, Phase, Place, Reading, Turn } from './phase.js';

/** Small, since a turn holds the log's lock, which every writer needs. */
const POSTS_PER_TURN = 100;
const REPOSTS_PER_TURN = 300;
const EVICTIONS_PER_TURN = 500;

type Kinds = typeof TimelineKind | typeof HiddenKind;

export const readOwnIds = ({ sql, account, place: [first] }: Reading, count: number) =>
  readIdsBy(sql, account, `id >= ${first}`, count);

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
  const reposts = found.map(([original, user, id]) => {
    const owner = BigInt(user);
    return { owner, author: owner, id: BigInt(id), originalId: BigInt(original) };
  });
  let next: Place = [(ids.at(-1) as bigint) + 1n, -1n];
  const cut = found[REPOSTS_PER_TURN - 1];
  if (cut) {
    next = [BigInt(cut[0]), BigInt(cut[1])];
    ids = ids.filter((id) => id < next[0]);
  }
  return { posts: await readPosts(sql, ids), reposts, next };
}

/** The inboxes of the account's own followers are dropped as their lists of friends change. */
const recount = ({ sql, account }: Turn, rows: { owner: bigint; id: bigint }[], each: number) =>
  recountAuthors(
    sql,
    rows.map((row) => (row.owner === account ? { owner: account } : row)),
    each,
  );

const moveTraces =
  (from: Kinds, to: Kinds): Phase =>
  async (turn) => {
    const { sql, account } = turn;
    const each = to === HiddenKind ? -1 : 1;
    const head = await lockLog(sql);
    const stretch = await readStretch(turn);
    if (!stretch) return {};
    const { posts, next } = stretch;
    await moveTraceRows(sql, posts, to === HiddenKind ? 'hide' : 'show');
    const [[isProtected] = []] = await sql.rows(`SELECT ${protectedSql(account)} AS protected`);
    const rows =
      to === TimelineKind && Number(isProtected)
        ? channelRows(posts.filter(({ closedIn }) => closedIn !== undefined))
        : [...stretch.reposts, ...channelRows(posts)];
    const moved = await moveRows(sql, from.posts, to.posts, rows);
    const traces = tracesChanged(posts);
    if (moved.length === 0 && !traces.replied && !traces.mentioned) return { next };
    const change = { ...(await recount(turn, moved, each)), ...traces };
    return { next, entry: await appendWithEvents(sql, head, change) };
  };

export const hidePosts = moveTraces(TimelineKind, HiddenKind);
export const returnPosts = moveTraces(HiddenKind, TimelineKind);

/** Removes others' reactions to the account's posts. */
export async function purgeReactionsTo(turn: Turn): Promise<Advance> {
  const ids = await readOwnIds(turn, EVICTIONS_PER_TURN);
  const last = ids.at(-1);
  if (last === undefined) return {};
  const reactions = await readSomeReactionsTo(turn.sql, ids);
  if (reactions.length === 0) return { next: [last + 1n, -1n] };
  const { entry } = await applyWrites(turn.sql, [removeReactions(reactions)], { imported: true });
  return { entry, next: turn.place };
}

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
  await deleteRows(sql, HiddenKind.posts, [...own, ...reposts, ...channelRows(posts)]);
  await deleteRows(sql, CHANNELS_ONLY_KIND, own);
  for (const trace of TRACE_NAMES) await deleteRows(sql, HiddenKind[trace], tracesIn(trace, posts));
  const reposters = await saveReposters(sql, [], reposts);
  const ids = [...own, ...reposts].map(({ id }) => id);
  await emptyPosts(sql, ids);
  const { lists, events } = await recount(turn, counted, -1);
  const change = {
    lists: [...lists, ...reposters],
    events,
    hiddenPosts: ids.map(String),
    unreposted: [...new Set(reposts.map(({ owner }) => String(owner)))],
  };
  return { next, entry: await appendWithEvents(sql, head, change) };
}
