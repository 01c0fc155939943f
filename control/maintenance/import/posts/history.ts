import { barEntry } from '../../../social/graph/relationships.js';
import { readPositions } from '../../../store/lists/queries.js';
import { readWithheld } from '../../../store/lists/withheld.js';
import type { Transaction, Write } from '../../../social/writes/write.js';
import type { Post } from '../../../social/posts/post.js';
import {
  readByExternalId,
  readPosts,
  readReposts,
  repostName,
  type RepostRef,
} from '../../../social/posts/queries.js';
import type { Sql } from '../../../store/sql/pool.js';
import { pastIds, readHolders } from './past-ids.js';
import { isReply, isRepost, msOf, type PostRow } from './read.js';
import { readReceipts, saveReceipts } from './receipts.js';

export interface PastPost extends PostRow {
  receipt: string;
  mentions: bigint[];
}

interface Placed {
  row: PastPost;
  post: Post;
  original?: Post;
}

export const noCounts = () => ({
  added: 0,
  missing_parents: 0,
  missing_originals: 0,
  blocked: 0,
  withheld: 0,
});

/** Adds a chunk of posts under the ids of their own times. All is decided under the log's lock. */
export class HistoryWrite implements Write<void> {
  readonly weight: number;
  readonly authors: bigint[];
  counts = noCounts();
  /** The replies that were there already. */
  knownReplies: PastPost[] = [];
  private additions: Placed[] = [];
  private byExternalId = new Map<bigint | undefined, Post>();
  private bySkeinId = new Map<bigint | undefined, Post>();

  constructor(private readonly rows: readonly PastPost[]) {
    this.weight = rows.length;
    this.authors = [...new Set(rows.map(({ author }) => author))];
  }

  async prepare(sql: Sql): Promise<void> {
    this.counts = noCounts();
    const seen = await readReceipts(
      sql,
      this.rows.map(({ receipt }) => receipt),
    );
    const withheld = await readWithheld(sql, this.authors);
    const allowed = this.rows.filter(({ author }) => !withheld.has(author));
    this.counts.withheld = this.rows.length - allowed.length;
    const rows = allowed.filter(({ receipt }) => seen.size < seen.add(receipt).size);
    const placed = await this.place(sql, rows);
    const fresh = new Set(placed.map(({ row }) => row));
    this.knownReplies = allowed.filter((row) => isReply(row) && !fresh.has(row));
    const reposts = placed.filter(({ row }) => isRepost(row));
    const posts = placed.filter(({ row }) => !isRepost(row));

    const orphans = await this.linkReposts(sql, reposts);
    for (const { row, post } of posts) this.linkReply(row, post);
    this.additions = posts.concat(reposts.filter(({ original }) => original));
    this.counts.added = this.additions.length;
    // A repost may yet find its original in a later run.
    await saveReceipts(
      sql,
      rows.filter((row) => !orphans.has(row)).map(({ receipt }) => receipt),
    );
  }

  apply({ ledger }: Transaction): void {
    const byAuthor = new Map(this.authors.map((author): [bigint, Placed[]] => [author, []]));
    for (const addition of this.additions) byAuthor.get(addition.post.author)?.push(addition);
    for (const [author, posts] of byAuthor) if (posts.length > 0) ledger.addHistory(author, posts);
  }

  /** Gives ids to the rows whose external id is free. */
  private async place(sql: Sql, rows: PastPost[]): Promise<Placed[]> {
    const named = new Set(rows.flatMap((row) => [row.externalId, row.replyTo, row.repostOf]));
    const stored = await readByExternalId(
      sql,
      [...named].filter((id) => id !== undefined),
    );
    this.byExternalId = new Map(stored.map((post) => [post.externalId, post]));
    const linked = new Set(rows.flatMap((row) => row.repostOfSkeinId ?? row.replyToSkeinId ?? []));
    this.bySkeinId = new Map((await readPosts(sql, [...linked])).map((post) => [post.id, post]));
    const holders = await readHolders(sql, rows);
    const drawId = await pastIds(
      sql,
      rows.map(msOf),
      rows.flatMap(({ skeinId }) => skeinId ?? []),
    );
    return rows.flatMap((row) => {
      const { author, externalId, skeinId, text, data, mentions } = row;
      const holder = this.byExternalId.get(externalId)?.author ?? holders.get(skeinId);
      if (holder === author) return [];
      if (holder !== undefined)
        throw new Error(`line ${row.line}: another user took the post's id meanwhile`);
      const content = isRepost(row) ? { text: '', mentions: [] } : { text, data, mentions };
      const post = { id: skeinId ?? drawId(msOf(row)), author, externalId, ...content };
      if (externalId !== undefined) this.byExternalId.set(externalId, post);
      if (skeinId !== undefined) holders.set(skeinId, author);
      this.bySkeinId.set(post.id, post);
      return { row, post };
    });
  }

  private repeatedBy({ repostOf, repostOfSkeinId }: PastPost): Post | undefined {
    return this.byExternalId.get(repostOf) ?? this.bySkeinId.get(repostOfSkeinId);
  }

  private linkReply({ replyTo, replyToSkeinId }: PastPost, post: Post): void {
    if ((replyTo ?? replyToSkeinId) === undefined) return;
    const parent = this.byExternalId.get(replyTo) ?? this.bySkeinId.get(replyToSkeinId);
    if (!parent) this.counts.missing_parents++;
    post.replyTo = parent?.id;
    post.replyToUser = parent?.author;
  }

  /** Sets `original` in the reposts to add, and gives those whose original is absent, withheld or barred. */
  private async linkReposts(sql: Sql, reposts: Placed[]): Promise<Set<PastPost>> {
    // A repost of a repost repeats the first post.
    const firstIds = reposts.flatMap(({ row }) => this.repeatedBy(row)?.originalId ?? []);
    const firsts = new Map((await readPosts(sql, firstIds)).map((post) => [post.id, post]));
    const unlinked = new Set(reposts.map(({ post }) => post));
    const orphans = new Set<PastPost>();
    const refs = new Map<Placed, RepostRef>();
    for (const repost of reposts) {
      const { row, post } = repost;
      const named = this.repeatedBy(row);
      const original = named?.originalId === undefined ? named : firsts.get(named.originalId);
      if (!original || unlinked.has(original) || original.withheld) {
        this.counts[original?.withheld ? 'withheld' : 'missing_originals']++;
        orphans.add(row);
        continue;
      }
      firsts.set(original.id, (repost.original = original));
      refs.set(repost, { originalId: (post.originalId = original.id), author: post.author });
    }

    const stored = (await readReposts(sql, [...refs.values()])) as RepostRef[];
    const made = new Set(stored.map(repostName));
    for (const [repost, ref] of refs) {
      if (made.size === made.add(repostName(ref)).size) repost.original = undefined;
    }
    const linked = reposts.flatMap((repost) =>
      repost.original ? { repost, bar: barEntry(repost.post.author, repost.original.author) } : [],
    );
    const barred = await readPositions(
      sql,
      linked.map(({ bar }) => bar),
    );
    for (const { repost } of linked.filter((_, index) => barred[index] !== undefined)) {
      this.counts.blocked++;
      orphans.add(repost.row);
      repost.original = undefined;
    }
    for (const { post, original } of reposts) {
      if (original) continue;
      this.byExternalId.delete(post.externalId);
      this.bySkeinId.delete(post.id);
    }
    return orphans;
  }
}
