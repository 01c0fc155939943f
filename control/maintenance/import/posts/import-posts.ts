import { commitImported } from '../../../social/writes/commit.js';
import { findMentions } from '../../../social/posts/mentions.js';
import { readByExternalId } from '../../../social/posts/queries.js';
import type { Sql, SqlPool } from '../../../store/sql/pool.js';
import { readIdsByName } from '../../../social/users/users.js';
import { InputError } from '../input-error.js';
import { countOf } from '../columns/hidden.js';
import { Pace } from '../pace.js';
import type { ImportOptions } from '../options.js';
import type { Counts, Observer, Summary } from '../report.js';
import type { ByteSource } from '../text/unpack.js';
import { HistoryWrite, noCounts } from './history.js';
import { linkLate } from './late-links.js';
import { readHolders } from './past-ids.js';
import { openPosts, type PostRow } from './read.js';
import { readReceipts, receiptById, receiptMaker } from './receipts.js';
import { PostSpool } from './spool.js';

const CHECKED_AT_ONCE = 1000;
const LARGEST_CHUNK = 20_000;
/** A chunk's posts are one statement, and 16 MB is a common max_allowed_packet. */
const CHUNK_CHARACTERS = 3_000_000;

async function refuseTakenIds(sql: Sql, rows: readonly PostRow[]): Promise<void> {
  const stored = await readByExternalId(
    sql,
    rows.flatMap(({ externalId }) => externalId ?? []),
  );
  const holders = new Map(stored.map(({ externalId, author }) => [externalId, author]));
  const keepers = await readHolders(sql, rows);
  const clashes = rows.flatMap((row) => {
    const { externalId, skeinId, author } = row;
    const [keeper = author, holder = author] = [keepers.get(skeinId), holders.get(externalId)];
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

async function check(
  sql: Sql,
  posts: AsyncIterable<PostRow>,
  spool: PostSpool,
  observer: Observer,
): Promise<void> {
  const unchecked: PostRow[] = [];
  for await (const post of posts) {
    spool.add(post);
    if (unchecked.push(post) < CHECKED_AT_ONCE) continue;
    await refuseTakenIds(sql, unchecked.splice(0));
    observer.progress({ phase: 'checking', rows: spool.rows });
  }
  await refuseTakenIds(sql, unchecked);
  spool.finish();
}

function* chunksOf(rows: Iterable<PostRow>, pace: Pace): Generator<PostRow[]> {
  const chunk: PostRow[] = [];
  let characters = 0;
  for (const row of rows) {
    characters += row.text.length + (row.data?.length ?? 0);
    if (chunk.push(row) < pace.size && characters < CHUNK_CHARACTERS) continue;
    yield chunk.splice(0);
    characters = 0;
  }
  if (chunk.length > 0) yield chunk;
}

/** Oldest first, so that a post is there before its replies and reposts. */
async function load(
  pool: SqlPool,
  pullAbove: number,
  spool: PostSpool,
  observer: Observer,
): Promise<Omit<Counts, 'rows'>> {
  const total = spool.count;
  const counts = noCounts();
  const pace = new Pace(LARGEST_CHUNK);
  const receiptOf = receiptMaker();
  let done = 0;
  let linked = 0;
  observer.progress({ phase: 'loading', done, total });
  for (const rows of chunksOf(spool.sorted(), pace)) {
    const mentions = await findMentions(
      rows.map(({ text }) => text),
      (names) => readIdsByName(pool, names),
    );
    const write = new HistoryWrite(
      rows.map((row, index) => ({
        ...row,
        receipt: receiptOf(row),
        mentions: mentions[index] ?? [],
      })),
    );
    const { seq } = await pace.time(() => commitImported(pool, write, pullAbove));
    for (const name of Object.keys(counts) as (keyof typeof counts)[])
      counts[name] += write.counts[name];
    observer.progress({ phase: 'loading', done: (done += rows.length), total });
    await observer.committed(seq);
    for await (const commit of linkLate(pool, pullAbove, write.knownReplies)) {
      linked += commit.linked;
      await observer.committed(commit.seq);
    }
  }
  const { withheld, blocked, ...others } = counts;
  const existing = total - counts.added - counts.missing_originals - withheld - blocked;
  return {
    ...others,
    existing,
    self_loops: 0,
    ...(linked && { linked_replies: linked }),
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
  const { reading, skipped, posts } = await openPosts(file, options);
  const spool = new PostSpool();
  try {
    await check(pool, posts, spool, observer);
    const counts = await load(pool, pullAbove, spool, observer);
    const rows = spool.rows + countOf(skipped);
    return { kind: 'posts', rows, ...counts, ...skipped, read_as: reading };
  } finally {
    spool.close();
  }
}
