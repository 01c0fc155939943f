import { commitImported } from '../../../social/writes/commit.js';
import { channelsNamedBy } from '../../../social/channels/placing.js';
import { findMentions, type Mentions } from '../../../social/posts/mentions.js';
import type { Sql, SqlPool } from '../../../store/sql/pool.js';
import { readNameHolders } from '../../../social/users/users.js';
import { ChannelClaims } from '../channels/claims.js';
import { InputError } from '../input-error.js';
import { Loading } from '../loading.js';
import type { ImportOptions } from '../options.js';
import { summarize, type Observer, type Summary } from '../report.js';
import { inBatches } from '../text/lines.js';
import type { ByteSource } from '../text/unpack.js';
import { claimsOf, postAbove } from './channels.js';
import { addHistory } from './history.js';
import { linkLate } from './late-links.js';
import { openPosts, type PostRow } from './read.js';
import { readReceipts, receiptById, receiptMaker } from './receipts.js';
import { PostSpool } from './spool.js';
import { idsIn, KnownPosts, readHolders } from './stored.js';

const CHECKED_AT_ONCE = 1000;
const LARGEST_CHUNK = 20_000;
/** A chunk's posts are one statement, and 16 MB is a common max_allowed_packet. */
const CHUNK_CHARACTERS = 3_000_000;
/** A post's place in a channel weighs as much as this many characters. */
const CHANNEL_WEIGHT = 100;

async function refuseTakenIds(sql: Sql, rows: readonly PostRow[], known: KnownPosts) {
  const keepers = await readHolders(sql, rows);
  const clashes = rows.flatMap((row) => {
    const { externalId, skeinId, author } = row;
    const keeper = keepers.get(skeinId) ?? author;
    const holder = known.find(externalId)?.author ?? author;
    if (keeper === author && holder === author) return [];
    const [id, user] = keeper === author ? ['external id', holder] : ['skein_id', keeper];
    const error = new InputError(`the ${id} belongs to a post of user ${user}`, row.line);
    return { error, receipt: receiptById(row) as string };
  });
  // A row that was imported before needs no id: its post may be deleted, and the id taken since.
  const seen = await readReceipts(
    sql,
    clashes.map(({ receipt }) => receipt),
  );
  const clash = clashes.find(({ receipt }) => !seen.has(receipt));
  if (clash) throw clash.error;
}

function take(rows: Iterator<PostRow, void>, count: number): PostRow[] {
  const chunk: PostRow[] = [];
  for (let characters = 0; chunk.length < count && characters < CHUNK_CHARACTERS;) {
    const row = rows.next().value as PostRow;
    characters += row.text.length + (row.data?.length ?? 0);
    characters += CHANNEL_WEIGHT * channelsNamedBy(row).length;
    chunk.push(row);
  }
  return chunk;
}

/** Oldest first, so that a post is there before its replies and reposts. */
async function load(
  pool: SqlPool,
  pullAbove: number,
  spool: PostSpool,
  nearClosed: boolean,
  observer: Observer,
) {
  const loading = new Loading(spool.count, LARGEST_CHUNK, observer);
  const sorted = spool.sorted();
  const receiptOf = receiptMaker();
  let [missingParents, linked, unlinked] = [0, 0, 0];
  while (loading.room > 0) {
    const rows = take(sorted, loading.room);
    const texts = rows.map(({ text }) => text);
    const mentions = await findMentions(texts, (names) => readNameHolders(pool, names));
    const write = addHistory(
      rows.map((row, at) => ({ ...row, receipt: receiptOf(row), ...(mentions[at] as Mentions) })),
      nearClosed,
    );
    const history = await loading.commit(rows.length, async () => {
      const { value, ...commit } = await commitImported(pool, write, pullAbove);
      return { ...value, ...commit };
    });
    missingParents += history.missingParents;
    for await (const commit of linkLate(pool, pullAbove, history.knownReplies)) {
      linked += commit.linked;
      unlinked += commit.unlinked;
      if (commit.seq !== undefined) await observer.committed(commit.seq);
    }
  }
  const { added, missing_originals, existing, blocked, withheld, closed } = loading.counts;
  const counts = {
    added,
    missing_parents: missingParents,
    missing_originals,
    existing,
    self_loops: 0,
  };
  return {
    ...counts,
    ...(linked && { linked_replies: linked }),
    ...(unlinked && { unlinked_replies: unlinked }),
    ...(closed && { closed }),
    ...(blocked && { blocked }),
    ...(withheld && { withheld }),
  };
}

export async function importPosts(
  file: ByteSource,
  options: ImportOptions,
  pool: SqlPool,
  pullAbove: number,
  observer: Observer,
): Promise<Summary> {
  const { posts, ...notes } = await openPosts(file, options);
  const spool = new PostSpool();
  const claims = new ChannelClaims();
  try {
    let answersClosed = false;
    for await (const rows of inBatches(posts, CHECKED_AT_ONCE)) {
      for (const row of rows) spool.add(row);
      for (const claim of rows.flatMap(claimsOf)) claims.add(claim);
      const externalIds = idsIn(rows, 'externalId', 'replyTo', 'repostOf');
      const known = await KnownPosts.read(pool, externalIds, idsIn(rows, 'replyToSkeinId'));
      await refuseTakenIds(pool, rows, known);
      answersClosed ||= rows.some((row) => postAbove(row, known)?.closedIn !== undefined);
      observer.progress({ phase: 'checking', rows: spool.rows });
    }
    spool.finish();
    await claims.settle(pool, spool.count, observer, options.texts);
    const counts = await load(pool, pullAbove, spool, claims.anyClosed || answersClosed, observer);
    return summarize('posts', notes, { rows: spool.rows, ...counts });
  } finally {
    spool.close();
    claims.close();
  }
}
