import { difference } from 'es-toolkit/array/difference';
import type { PostEvent } from '../../store/log/log.js';
import { listName, type EntryRef } from '../../store/lists/list.js';
import { readPositions } from '../../store/lists/queries.js';
import type { Sql } from '../../store/sql/pool.js';
import { channelId, sourceOf } from '../channels/names.js';
import { ChannelRegister } from '../channels/register.js';
import { closedToOutsiders, membership } from '../channels/store.js';
import { mustBeActive } from '../visibility/accounts.js';
import { entriesToReach, isShownStatus, mustReach } from '../visibility/posts.js';
import { readAuthors, type Author } from './authors.js';
import { editEventOf, eventOf, unpushedEventOf, type Revision } from './events.js';
import { keyUseName, readKeyUses, type KeyedRequest, type KeyUse } from './idempotency.js';
import { PastIds } from './past-ids.js';
import {
  createdMs,
  firstIdAt,
  mentionedBy,
  TimelineKind,
  type Post,
  type PostContent,
  type Status,
} from './post.js';
import { readByExternalId, readPosts, readReposts, repostName, type RepostRef } from './queries.js';
import { channelRows, isHiddenInChannels, readPresent } from './rows.js';
import { Reposters } from './reposters.js';
import { Sources } from './sources.js';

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
  /** Those that it names, each with the author who would post to it. */
  channels?: readonly { name: string; author?: bigint }[];
  /** Whether it may remove any of its `posts`, or take them out of channels. */
  removes?: boolean;
  /** Those at which it may `backdate` a post. */
  pastTimes?: readonly number[];
}

/** A post, and the external id of its entries: a repost has its original's. */
export interface Addition {
  post: Post;
  external?: bigint;
}

const entryName = (entry: EntryRef): string => `${listName(entry)}:${entry.id}`;

/** The posts that a transaction knows of, and its edits in memory. Read under the log's lock. */
export class Ledger {
  readonly added: Addition[] = [];
  readonly removed: Post[] = [];
  readonly revisions: Revision[] = [];
  readonly newKeyUses: KeyUse[] = [];
  readonly events: PostEvent[] = [];
  readonly channels = new ChannelRegister();
  readonly pastIds = new PastIds();
  readonly reposters = new Reposters();
  readonly sources: Sources;
  private readonly posts = new Map<bigint, Post>();
  private readonly externals = new Map<bigint, Post>();
  private readonly reposts = new Map<string, Post>();
  private readonly keyUses = new Map<string, KeyUse>();
  /** Whether each entry that was asked about is in its list. */
  private readonly entries = new Map<string, boolean>();
  /** For posts that may be removed: the channels, as sources, in which each is not hidden. */
  private readonly shownIn = new Map<bigint, bigint[]>();

  constructor(
    public lastId: bigint,
    pullAbove: number | undefined,
  ) {
    this.sources = new Sources(pullAbove, this.events, () => this.drawId());
  }

  /** Two round trips: for what the wants name, and for what that leads to. The second may be empty. */
  async load(sql: Sql, wants: readonly Wants[]): Promise<void> {
    const ids = new Set(wants.flatMap((one) => one.posts ?? []));
    const reposts = wants.flatMap((one) => one.reposts ?? []);
    const named = wants.flatMap((one) => one.channels ?? []);
    const shown = wants.flatMap((one) => one.shown ?? []);
    const [uses] = await Promise.all([
      readKeyUses(
        sql,
        wants.flatMap((one) => one.keys ?? []),
      ),
      this.indexAll(readPosts(sql, [...ids])),
      this.indexAll(
        readByExternalId(
          sql,
          wants.flatMap((one) => one.externalIds ?? []),
        ),
      ),
      this.indexAll(readReposts(sql, reposts)),
      this.reposters.load(sql, reposts),
      this.pastIds.load(
        sql,
        wants.flatMap((one) => one.pastTimes ?? []),
      ),
      this.loadSources(
        sql,
        wants.flatMap((one) => one.authors),
        named.map(({ name }) => name),
      ),
    ]);
    for (const use of uses) this.keyUses.set(keyUseName(use), use);

    const originals = shown.flatMap(({ id }) => this.post(id)?.originalId ?? []);
    const further = [...uses.map(({ postId }) => postId), ...originals].filter(
      (id) => !ids.has(id),
    );
    const doomedIds = wants.flatMap(({ removes, posts = [] }) => (removes ? posts : []));
    const doomed = [...new Set(doomedIds)].flatMap((id) => this.post(id) ?? []);
    const rows = channelRows(doomed);
    const entries = [
      ...shown.flatMap(({ id, user }) => {
        const status = this.status(id);
        return status ? entriesToReach(user, status) : [];
      }),
      ...named.flatMap(({ name, author }) =>
        author !== undefined && this.channels.isClosed(name)
          ? membership(channelId(name), author)
          : [],
      ),
    ];
    const [present] = await Promise.all([
      readPresent(sql, TimelineKind.posts, rows),
      this.indexAll(readPosts(sql, [...new Set(further)])),
      this.reposters.load(sql, doomed),
      this.loadAccess(
        sql,
        entries,
        rows.map(({ owner }) => owner),
      ),
    ]);
    for (const { owner, id } of present) this.noteShown(id, owner);
    // It finds something new only if a key leads to a closed channel that its request does not.
    if (uses.length > 0) await this.loadAccess(sql, [], []);
  }

  post = (id: bigint): Post | undefined => this.posts.get(id);
  byExternalId = (id: bigint): Post | undefined => this.externals.get(id);
  repost = (ref: RepostRef): Post | undefined => this.reposts.get(repostName(ref));
  keyUse = (request: KeyedRequest): KeyUse | undefined => this.keyUses.get(keyUseName(request));

  /** Throws a 403 unless the user may answer, repost or react to the post, which must be live. */
  mustReach({ id, user }: Showing): void {
    mustReach(user, this.status(id) as Status, (entry) => this.holds(entry));
  }

  /** Throws a 403 unless the channel is open, or the author follows it. */
  mustBeLetIn(name: string, author: bigint): void {
    const isMember = this.holds(membership(channelId(name), author));
    if (this.channels.isClosed(name) && !isMember) throw closedToOutsiders(name);
  }

  postsIn = (channel: string): number => this.sources.find(sourceOf(channel))?.posts ?? 0;

  isShown(id: bigint): boolean {
    const status = this.status(id);
    return status !== undefined && isShownStatus(status);
  }

  /** Throws a 403 if one of these authors is suspended or erased. */
  mustBeActive(authors: readonly bigint[]): void {
    for (const id of authors) mustBeActive(this.sources.find(id) ?? { id });
  }

  useKey(request: KeyedRequest, post: Post): void {
    const use = { ...request, postId: post.id };
    this.keyUses.set(keyUseName(use), use);
    this.newKeyUses.push(use);
  }

  /** `original` is the post that a repost repeats. */
  publish(content: PostContent, original?: Post): Post {
    const unnumbered = this.asStored({ ...content, id: 0n }, original);
    const author = this.enterOwn(unnumbered);
    const channels = this.enterChannels(unnumbered);
    const { post, external } = this.add({ ...unnumbered, id: this.drawId() }, original, channels);
    this.events.push({
      ...eventOf('post', post, author, channels),
      external: external?.toString(),
    });
    return { ...post, uncounted: true };
  }

  /** Adds posts under ids of the past, which no inbox can take as news. Each source is rebuilt once. */
  addHistory(posts: readonly { post: Post; original?: Post }[]): void {
    for (const { post } of posts) if (post.id > this.lastId) this.lastId = post.id;
    const changed = new Set<Author>();
    for (const { post: written, original } of posts) {
      const post = this.asStored(written, original);
      changed.add(this.enterOwn(post));
      const channels = this.enterChannels(post);
      this.add(post, original, channels);
      for (const channel of channels) changed.add(channel);
    }
    for (const source of changed) this.sources.rebuild(source);
  }

  /** One post as history, which unlike an import's is a fact. */
  backdate(content: PostContent, ms: number): Post {
    const id = this.pastIds.draw(ms);
    this.addHistory([{ post: { ...content, id } }]);
    const post = this.post(id) as Post;
    this.events.push(unpushedEventOf('backdate', post));
    return { ...post, uncounted: true };
  }

  /** Replaces a stored post. To the channels that it enters or leaves, that is a change of the past. */
  revise(after: Post): Revision {
    const revision = { before: this.post(after.id) as Post, after };
    const { id, channels = [] } = after;
    const shown = this.shownIn.get(id) ?? [];
    const left = difference(shown, channels.map(sourceOf));
    this.shownIn.set(id, difference(shown, left));
    for (const source of left.map((one) => this.sources.edit(one))) {
      source.posts--;
      this.sources.rebuild(source, id <= (source.pulledSince ?? id));
    }
    const entered = difference(channels, revision.before.channels ?? []);
    for (const source of this.enterChannels({ ...after, channels: entered })) {
      this.noteShown(id, source.id);
      this.sources.rebuild(source);
    }
    this.index(after);
    this.revisions.push(revision);
    return revision;
  }

  /** A revision by its author. */
  edit(edited: Post): Post {
    const editedMs = Math.max(Date.now(), createdMs(edited.id), (edited.editedMs ?? 0) + 1);
    const revision = this.revise({ ...edited, mentions: mentionedBy(edited), editedMs });
    this.events.push(editEventOf(revision, this.shownIn.get(edited.id) ?? []));
    return revision.after;
  }

  remove(post: Post): void {
    const author = this.sources.edit(post.author);
    const channels = (this.shownIn.get(post.id) ?? []).map((source) => this.sources.edit(source));
    for (const source of post.hidden || post.channelsOnly ? channels : [author, ...channels])
      source.posts--;
    this.posts.delete(post.id);
    if (post.externalId !== undefined) this.externals.delete(post.externalId);
    if (post.originalId !== undefined) this.reposts.delete(repostName(post));
    this.removed.push(post);
    const freed = post.externalId?.toString();
    this.events.push({ ...eventOf('delete', post, author, channels), freed });
  }

  /** Has the author's outbox read again, for what it says of its owner. */
  outdate(id: bigint): void {
    this.sources.rebuild(this.sources.edit(id), false);
  }

  private async indexAll(reading: Promise<Post[]>): Promise<void> {
    for (const post of await reading) this.index(post);
  }

  /** Those that are not yet known, and the channels of these names. */
  private async loadSources(sql: Sql, ids: readonly bigint[], names: readonly string[]) {
    const unknown = [...ids, ...names.map(sourceOf)].filter((id) => !this.sources.find(id));
    const [sources] = await Promise.all([
      readAuthors(sql, unknown),
      this.channels.load(sql, names),
    ]);
    this.sources.learn(sources);
  }

  /** These, and what the known posts of closed channels need, as far as it is not yet known. */
  private async loadAccess(sql: Sql, entries: readonly EntryRef[], sources: readonly bigint[]) {
    const closed = [...this.posts.values()].filter(({ closedIn }) => closedIn !== undefined);
    const unknown = entries
      .concat(closed.map(({ closedIn, author }) => membership(closedIn as bigint, author)))
      .filter((entry) => !this.entries.has(entryName(entry)));
    const [positions] = await Promise.all([
      readPositions(sql, unknown),
      this.loadSources(
        sql,
        sources,
        closed.flatMap(({ channels = [] }) => channels),
      ),
    ]);
    unknown.forEach((entry, at) => this.entries.set(entryName(entry), positions[at] !== undefined));
  }

  private holds(entry: EntryRef): boolean {
    return this.entries.get(entryName(entry)) === true;
  }

  private status(id: bigint): Status | undefined {
    const post = this.post(id);
    if (post?.originalId === undefined) return post && { post };
    return { post, original: this.post(post.originalId) };
  }

  /** As a read of it would be. */
  private asStored(written: Post, original: Post | undefined): Post {
    const isProtected = this.sources.find(written.author)?.protected;
    return {
      ...written,
      mentions: mentionedBy(written),
      origin: original?.author,
      protected: isProtected,
    };
  }

  private enterOwn(post: Post): Author {
    const author = this.sources.edit(post.author);
    if (!post.hidden && !post.channelsOnly) author.posts++;
    return author;
  }

  /** Gives the channels in which it is shown. */
  private enterChannels(post: Post): Author[] {
    const { channels = [] } = post;
    for (const name of channels) this.channels.use(name);
    const sources = isHiddenInChannels(post)
      ? []
      : channels.map((name) => this.sources.edit(sourceOf(name)));
    for (const source of sources) source.posts++;
    return sources;
  }

  private noteShown(post: bigint, source: bigint): void {
    if (!this.shownIn.get(post)?.push(source)) this.shownIn.set(post, [source]);
  }

  private add(post: Post, original: Post | undefined, channels: readonly Author[]): Addition {
    const addition = { post, external: (original ?? post).externalId };
    for (const { id } of channels) this.noteShown(post.id, id);
    this.index(post);
    this.pastIds.reserve(post.id);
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
}
