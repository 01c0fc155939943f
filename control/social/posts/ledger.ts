import type { PostEvent } from '../../store/log/log.js';
import { listName, type EntryRef } from '../../store/lists/list.js';
import { readPositions } from '../../store/lists/queries.js';
import type { Sql } from '../../store/sql/pool.js';
import { mustBeActive } from '../visibility/accounts.js';
import { entriesToReach, isShownStatus, mustReach } from '../visibility/posts.js';
import { readAuthors, type Author } from './authors.js';
import { keyUseName, readKeyUses, type KeyedRequest, type KeyUse } from './idempotency.js';
import { firstIdAt, Flag, mentionedBy, type Post, type PostContent, type Status } from './post.js';
import { readByExternalId, readPosts, readReposts, repostName, type RepostRef } from './queries.js';

/** A post, and a user who would answer it, repost it or react to it. */
interface Showing {
  id: bigint;
  user: bigint;
}

/** What a write will ask the ledger about. */
export interface Wants {
  /** Those whose posts it may add or remove, and any whom it must find active. */
  authors: readonly bigint[];
  posts?: readonly bigint[];
  /** Those of `posts` that it will ask `isShown` or `mustReach` about. */
  shown?: readonly Showing[];
  externalIds?: readonly bigint[];
  reposts?: readonly RepostRef[];
  keys?: readonly KeyedRequest[];
}

/** A post, with what its timeline entry says of it. */
export interface Addition {
  post: Post;
  external?: bigint;
  origin?: bigint;
  flags: number;
}

/** A pulled author is pushed again only well below the threshold, since that rebuilds inboxes. */
const PUSH_AGAIN_SHARE = 0.9;

const entryName = (entry: EntryRef): string => `${listName(entry)}:${entry.id}`;

const tidingsOf = ({ mentions, replyToUser, originalId }: Post): Partial<PostEvent> => ({
  mentions: mentions.length > 0 ? mentions.map(String) : undefined,
  replyToUser: replyToUser?.toString(),
  original: originalId?.toString(),
});

/** The posts that a transaction knows of, and its edits in memory. Read under the log's lock. */
export class Ledger {
  readonly added: Addition[] = [];
  readonly removed: Post[] = [];
  readonly newKeyUses: KeyUse[] = [];
  readonly events: PostEvent[] = [];
  readonly changedAuthors = new Set<Author>();
  readonly changedModes: Author[] = [];
  private authors = new Map<bigint, Author>();
  private readonly posts = new Map<bigint, Post>();
  private readonly externals = new Map<bigint, Post>();
  private readonly reposts = new Map<string, Post>();
  private readonly keyUses = new Map<string, KeyUse>();
  private entries = new Set<string>();

  constructor(
    public lastId: bigint,
    private readonly pullAbove: number | undefined,
  ) {}

  async load(sql: Sql, wants: readonly Wants[]): Promise<void> {
    const authors = wants.flatMap((one) => one.authors);
    const keys = wants.flatMap((one) => one.keys ?? []);
    const ids = wants.flatMap((one) => one.posts ?? []);
    const externalIds = wants.flatMap((one) => one.externalIds ?? []);
    const reposts = wants.flatMap((one) => one.reposts ?? []);
    const shown = wants.flatMap((one) => one.shown ?? []);

    this.authors = await readAuthors(sql, authors);
    for (const use of await readKeyUses(sql, keys)) {
      this.keyUses.set(keyUseName(use), use);
      ids.push(use.postId);
    }
    for (const post of await readPosts(sql, [...new Set(ids)])) this.index(post);
    for (const post of await readByExternalId(sql, externalIds)) this.index(post);
    for (const post of await readReposts(sql, reposts)) this.index(post);
    const originals = shown.flatMap(({ id }) => this.post(id)?.originalId ?? []);
    for (const original of await readPosts(sql, originals)) this.index(original);
    const entries = shown.flatMap(({ id, user }) => {
      const status = this.status(id);
      return status ? entriesToReach(user, status) : [];
    });
    const positions = await readPositions(sql, entries);
    this.entries = new Set(entries.filter((_, at) => positions[at] !== undefined).map(entryName));
  }

  post = (id: bigint): Post | undefined => this.posts.get(id);
  byExternalId = (id: bigint): Post | undefined => this.externals.get(id);
  repost = (ref: RepostRef): Post | undefined => this.reposts.get(repostName(ref));
  keyUse = (request: KeyedRequest): KeyUse | undefined => this.keyUses.get(keyUseName(request));

  /** Throws a 403 unless the user may answer, repost or react to the post, which must be live. */
  mustReach({ id, user }: Showing): void {
    mustReach(user, this.status(id) as Status, (entry) => this.entries.has(entryName(entry)));
  }

  isShown(id: bigint): boolean {
    const status = this.status(id);
    return status !== undefined && isShownStatus(status);
  }

  /** Throws a 403 if one of these authors is suspended or erased. */
  mustBeActive(authors: readonly bigint[]): void {
    for (const id of authors) mustBeActive(this.authors.get(id) ?? { id });
  }

  useKey(request: KeyedRequest, post: Post): void {
    const use = { ...request, postId: post.id };
    this.keyUses.set(keyUseName(use), use);
    this.newKeyUses.push(use);
  }

  /** `original` is the post that a repost repeats. */
  publish(content: PostContent, original?: Post): Post {
    const author = this.edit(content.author);
    const { post, external, origin, flags } = this.add({ ...content, id: this.drawId() }, original);
    this.events.push({
      type: 'post',
      author: String(author.id),
      id: String(post.id),
      external: external?.toString(),
      origin: origin?.toString(),
      flags,
      push: author.pulledSince === undefined,
      ...tidingsOf(post),
    });
    return { ...post, isNew: true };
  }

  /** Adds one author's posts under ids of the past, which no inbox can take as news. */
  addHistory(authorId: bigint, posts: readonly { post: Post; original?: Post }[]): void {
    for (const { post } of posts) if (post.id > this.lastId) this.lastId = post.id;
    const author = this.edit(authorId);
    for (const { post, original } of posts) this.add(post, original);
    this.announceRebuild(author);
  }

  remove(post: Post): void {
    const author = this.edit(post.author);
    if (!post.hidden) author.posts--;
    this.posts.delete(post.id);
    if (post.externalId !== undefined) this.externals.delete(post.externalId);
    if (post.originalId !== undefined) this.reposts.delete(repostName(post));
    this.removed.push(post);
    this.events.push({
      type: 'delete',
      author: String(author.id),
      id: String(post.id),
      flags: post.originalId === undefined ? 0 : Flag.repost,
      push: author.pulledSince === undefined || post.id <= author.pulledSince,
      ...tidingsOf(post),
    });
  }

  /** Has the author's outbox read again, for what it says of its owner. */
  outdate(id: bigint): void {
    this.edit(id);
    this.events.push({ type: 'rebuild', author: String(id), id: '0', flags: 0, push: false });
  }

  private status(id: bigint): Status | undefined {
    const post = this.post(id);
    if (post?.originalId === undefined) return post && { post };
    return { post, original: this.post(post.originalId) };
  }

  private add(written: Post, original: Post | undefined): Addition {
    const post = { ...written, mentions: mentionedBy(written) };
    const addition = {
      post,
      external: (original ?? post).externalId,
      origin: original?.author,
      flags: original ? Flag.repost : post.replyTo === undefined ? 0 : Flag.reply,
    };
    if (!post.hidden) (this.authors.get(post.author) as Author).posts++;
    this.index(post);
    this.added.push(addition);
    return addition;
  }

  private index(post: Post): void {
    this.posts.set(post.id, post);
    if (post.externalId !== undefined) this.externals.set(post.externalId, post);
    if (post.originalId !== undefined) this.reposts.set(repostName(post), post);
  }

  private drawId(): bigint {
    const byClock = firstIdAt(Date.now());
    return (this.lastId = byClock > this.lastId ? byClock : this.lastId + 1n);
  }

  private edit(id: bigint): Author {
    const author = this.authors.get(id);
    if (!author) throw new Error(`Author ${id} was not loaded`);
    if (!this.changedAuthors.has(author)) {
      this.changedAuthors.add(author);
      author.version++;
      this.chooseMode(author);
    }
    return author;
  }

  /** The mode matters only when an author writes, so that is when it changes. */
  private chooseMode(author: Author): void {
    if (this.pullAbove === undefined) return;
    if (author.pulledSince === undefined) {
      if (author.followers <= this.pullAbove) return;
      author.pulledSince = this.drawId();
      const id = String(author.pulledSince);
      this.events.push({ type: 'pull', author: String(author.id), id, flags: 0, push: true });
    } else {
      if (author.followers > this.pullAbove * PUSH_AGAIN_SHARE) return;
      author.pulledSince = undefined;
      this.announceRebuild(author);
    }
    this.changedModes.push(author);
  }

  private announceRebuild({ id, pulledSince }: Author): void {
    const push = pulledSince === undefined;
    this.events.push({ type: 'rebuild', author: String(id), id: '0', flags: 0, push });
  }
}
