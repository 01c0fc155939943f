import { findRoot, type TreeNode } from '../../../base/roots.js';
import { barEntry } from '../../../social/graph/relationships.js';
import type { Mentions } from '../../../social/posts/mentions.js';
import type { Post } from '../../../social/posts/post.js';
import {
  readPosts,
  readReposts,
  repostName,
  type RepostRef,
} from '../../../social/posts/queries.js';
import { readProtected } from '../../../social/users/protection.js';
import { isShownPost } from '../../../social/visibility/posts.js';
import type { Write } from '../../../social/writes/write.js';
import { readPositions } from '../../../store/lists/queries.js';
import { readWithheld } from '../../../store/lists/withheld.js';
import type { Sql } from '../../../store/sql/pool.js';
import { placeInChannels, postAbove } from './channels.js';
import { isReply, isRepost, msOf, rootNamedBy, type PostRow } from './read.js';
import { readReceipts, saveReceipts } from './receipts.js';
import { idsIn, KnownPosts, pastIds, readHolders } from './stored.js';

interface PastPost extends PostRow, Mentions {
  receipt: string;
}

interface Placed {
  row: PastPost;
  post: Post;
  original?: Post;
}

/** Gives ids to the rows whose own ids are free, and adds their posts to `known`. */
async function place(sql: Sql, rows: PastPost[], known: KnownPosts): Promise<Placed[]> {
  const holders = await readHolders(sql, rows);
  const ids = await pastIds(sql, rows);
  return rows.flatMap((row) => {
    const { author, externalId, skeinId, text, data, mentions, named, editedMs } = row;
    const holder = known.find(externalId)?.author ?? holders.get(skeinId);
    if (holder === author) return [];
    if (holder !== undefined)
      throw new Error(`line ${row.line}: another user took the post's id meanwhile`);
    const content = isRepost(row)
      ? { text: '', mentions: [] }
      : { text, data, mentions, named, editedMs };
    const post = { id: skeinId ?? ids.draw(msOf(row)), author, externalId, ...content };
    if (skeinId !== undefined) holders.set(skeinId, author);
    known.add(post);
    return { row, post };
  });
}

/**
 * Sets `original` in the reposts to add. Gives, with the reason, those that a later run may yet
 * add; any other was made before.
 */
async function linkReposts(sql: Sql, reposts: Placed[], known: KnownPosts) {
  const repeatedBy = (row: PastPost) => known.find(row.repostOf, row.repostOfSkeinId);
  // A repost of a repost repeats the first post.
  const firstIds = reposts.flatMap(({ row }) => repeatedBy(row)?.originalId ?? []);
  const firsts = new Map((await readPosts(sql, firstIds)).map((post) => [post.id, post]));
  const unlinked = new Set(reposts.map(({ post }) => post));
  const deferred = new Map<PastPost, 'missing_originals' | 'withheld' | 'blocked' | 'closed'>();
  const found = reposts.flatMap((repost) => {
    const named = repeatedBy(repost.row);
    const original = named?.originalId === undefined ? named : firsts.get(named.originalId);
    if (isShownPost(original) && !unlinked.has(original)) {
      firsts.set((repost.post.originalId = original.id), original);
      return { repost, original };
    }
    deferred.set(
      repost.row,
      original && !unlinked.has(original) ? 'withheld' : 'missing_originals',
    );
    return [];
  });

  const refs = found.map(({ repost }) => repost.post as RepostRef);
  const made = new Set((await readReposts(sql, refs)).map(repostName));
  const fresh = found.filter(({ repost }) => made.size < made.add(repostName(repost.post)).size);
  const bars = fresh.map(({ repost, original }) => barEntry(repost.post.author, original.author));
  const barred = await readPositions(sql, bars);
  const closed = await readProtected(
    sql,
    fresh.map(({ original }) => original.author),
  );
  fresh.forEach(({ repost, original }, index) => {
    if (barred[index] === undefined) repost.original = original;
    else deferred.set(repost.row, 'blocked');
    if (closed.has(original.author)) repost.post.hidden = true;
  });
  return deferred;
}

/** Gives the posts their parents and their threads, and tells how many parents are missing. */
function linkReplies(posts: readonly Placed[], known: KnownPosts): number {
  const nodes = new Map<bigint, TreeNode>();
  let missingParents = 0;
  for (const { row, post } of posts) {
    const parent = known.find(row.replyTo, row.replyToSkeinId);
    if (isReply(row) && !parent) missingParents++;
    post.replyTo = parent?.id;
    post.replyToUser = parent?.author;
    const above = postAbove(row, known);
    if (above?.conversationId !== undefined) nodes.set(above.id, { root: above.conversationId });
    nodes.set(post.id, { parent: above?.id ?? rootNamedBy(row) });
  }
  for (const { post } of posts) {
    const root = findRoot(nodes, post.id);
    if (root !== post.id) post.conversationId = root;
  }
  return missingParents;
}

async function planHistory(
  sql: Sql,
  all: readonly PastPost[],
  authors: bigint[],
  nearClosed: boolean,
) {
  const seen = await readReceipts(
    sql,
    all.map(({ receipt }) => receipt),
  );
  const withheld = await readWithheld(sql, authors);
  const allowed = all.filter(({ author }) => !withheld.has(author));
  const rows = allowed.filter(({ receipt }) => seen.size < seen.add(receipt).size);
  const known = await KnownPosts.read(
    sql,
    idsIn(rows, 'externalId', 'replyTo', 'repostOf'),
    idsIn(rows, 'replyToSkeinId', 'repostOfSkeinId', 'conversationSkeinId'),
  );
  const placed = await place(sql, rows, known);
  const skipped = await placeInChannels(sql, placed, known, nearClosed);
  for (const post of skipped.keys()) known.delete(post);
  const kept = placed.filter(({ post }) => !skipped.has(post));
  const reposts = kept.filter(({ row }) => isRepost(row));
  const deferred = await linkReposts(sql, reposts, known);
  for (const { row, post } of placed) {
    const reason = skipped.get(post);
    if (reason) deferred.set(row, reason);
  }
  for (const { post, original } of reposts) if (!original) known.delete(post);

  const posts = kept.filter(({ row }) => !isRepost(row));
  const missingParents = linkReplies(posts, known);
  await saveReceipts(
    sql,
    rows.flatMap((row) => (deferred.has(row) ? [] : row.receipt)),
  );

  const additions = posts.concat(reposts.filter(({ original }) => original));
  const counts = {
    withheld: all.length - allowed.length,
    blocked: 0,
    missing_originals: 0,
    closed: 0,
  };
  for (const reason of deferred.values()) counts[reason]++;
  const fresh = new Set(placed.map(({ row }) => row));
  const knownReplies = allowed.filter((row) => isReply(row) && !fresh.has(row));
  return { additions, knownReplies, missingParents, added: additions.length, ...counts };
}

type History = Awaited<ReturnType<typeof planHistory>>;

/** Adds a chunk of posts under the ids of their own times. All is decided under the log's lock. */
export function addHistory(rows: readonly PastPost[], nearClosed: boolean): Write<History> {
  const authors = [...new Set(rows.map(({ author }) => author))];
  let history: History;
  return {
    authors,
    // The ledger asks after `prepare`, by when a reply has its parent's channel.
    get channels() {
      const names = new Set(history.additions.flatMap(({ post }) => post.channels ?? []));
      return Array.from(names, (name) => ({ name }));
    },
    async prepare(sql) {
      history = await planHistory(sql, rows, authors, nearClosed);
    },
    apply({ ledger }) {
      ledger.addHistory(history.additions);
      return history;
    },
  };
}
