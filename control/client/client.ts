import { followChanges, type ChangeOptions } from './changes.js';
import { Channels } from './channels.js';
import { CuratedLists } from './curated-lists.js';
import { cursorPaging, ENTRY_PAGING, Listing, STATUS_PAGING, type Paging } from './listing.js';
import { Opener, type Entries, type Ids, type Statuses, type Users } from './opener.js';
import { outcomeOf, RESPOND_ASYNC, type Outcome } from './outcome.js';
import { askInParts, idOf, nameOf, statusParams, userParams, withDataAsText } from './params.js';
import { poll, type PollOptions } from './poller.js';
import { call, type ClientOptions } from './transport.js';
import type {
  Change,
  Connections,
  CursorQuery,
  FollowChange,
  HomeQuery,
  Id,
  NewPost,
  NotificationGroup,
  NotificationPage,
  NotificationQuery,
  PostEdit,
  Profile,
  ReactionKind,
  RelatedUser,
  Relationship,
  Routes,
  Status,
  StatusId,
  StatusRef,
  TimelineEntry,
  TimelineQuery,
  User,
  UserRef,
} from './types.js';

/** The public API. Where a user is optional, the default is the caller. */
export class SkeinClient {
  // Truly private, so that logging a client does not print its token.
  readonly #options: ClientOptions;
  readonly #open = new Opener((route, params) => this.call(route, params));

  readonly channels = new Channels(this.#open);
  readonly curatedLists = new CuratedLists(this.#open);

  constructor(options: ClientOptions) {
    if (typeof options.url !== 'string') throw new TypeError("SkeinClient needs the API's url.");
    this.#options = { ...options };
  }

  /** A copy with some options changed, such as `actingFor` or `signal`. */
  with(options: Partial<ClientOptions>): SkeinClient {
    return new SkeinClient({ ...this.#options, ...options });
  }

  /** Any route of the API, as in `call('GET users/show', { user_id: '7' })`. */
  call<Name extends keyof Routes>(
    route: Name,
    params: Routes[Name]['params'],
    headers?: Record<string, string>,
  ): Promise<Routes[Name]['answer']> {
    return call(this.#options, route, params, headers) as Promise<Routes[Name]['answer']>;
  }

  user(user?: UserRef): Promise<User> {
    return this.call('GET users/show', userParams(user));
  }

  /** The caller. Fails with 403 while that account is suspended. */
  me(): Promise<User> {
    return this.call('GET account/verify_credentials', {});
  }

  /** Up to 100. */
  users(ids: Id[]): Promise<User[]> {
    return this.call('POST users/lookup', { user_id: ids });
  }

  updateProfile(profile: Profile): Promise<User> {
    return this.call('POST account/update_profile', withDataAsText(profile));
  }

  /** To a protected account it makes a request, and `follow_request_sent` is true. */
  follow(user: UserRef): Promise<RelatedUser> {
    return this.call('POST friendships/create', userParams(user));
  }

  /** Also withdraws a request. */
  unfollow(user: UserRef): Promise<RelatedUser> {
    return this.call('POST friendships/destroy', userParams(user));
  }

  acceptRequest(user: UserRef): Promise<User> {
    return this.call('POST friendships/accept', userParams(user));
  }

  denyRequest(user: UserRef): Promise<User> {
    return this.call('POST friendships/deny', userParams(user));
  }

  removeFollower(user: UserRef): Promise<User> {
    return this.call('POST followers/destroy', userParams(user));
  }

  /** Up to 1,000, all or nothing. Gives the targets. Needs a service token. */
  async changeFollows(changes: FollowChange[]): Promise<User[]> {
    return (await this.call('POST friendships/batch', { changes })).results;
  }

  /** How the source stands to the target. */
  async relationship(target: UserRef, source?: UserRef): Promise<Relationship> {
    const from = { source_id: idOf(source), source_screen_name: nameOf(source) };
    const to = { target_id: idOf(target), target_screen_name: nameOf(target) };
    return (await this.call('GET friendships/show', { ...from, ...to })).relationship;
  }

  /** The caller's connections to up to 100 users. */
  connections(ids: Id[]): Promise<Connections[]> {
    return askInParts(ids, (user_id) => this.call('GET friendships/lookup', { user_id }));
  }

  block(user: UserRef): Promise<User> {
    return this.call('POST blocks/create', userParams(user));
  }

  unblock(user: UserRef): Promise<User> {
    return this.call('POST blocks/destroy', userParams(user));
  }

  mute(user: UserRef): Promise<User> {
    return this.call('POST mutes/users/create', userParams(user));
  }

  unmute(user: UserRef): Promise<User> {
    return this.call('POST mutes/users/destroy', userParams(user));
  }

  followers(user?: UserRef, query?: CursorQuery): Ids {
    return this.#open.ids('GET followers/ids', { ...query, ...userParams(user) });
  }

  /** Those whom the user follows. */
  friends(user?: UserRef, query?: CursorQuery): Ids {
    return this.#open.ids('GET friends/ids', { ...query, ...userParams(user) });
  }

  followerUsers(user?: UserRef, query?: CursorQuery): Users {
    return this.#open.users('GET followers/list', { ...query, ...userParams(user) });
  }

  friendUsers(user?: UserRef, query?: CursorQuery): Users {
    return this.#open.users('GET friends/list', { ...query, ...userParams(user) });
  }

  /** The user's followers whom the caller follows. */
  knownFollowers(user: UserRef, query?: CursorQuery): Ids {
    return this.#open.ids('GET followers/known_ids', { ...query, ...userParams(user) });
  }

  /** Those whom the user follows, and who follow back. */
  mutuals(user?: UserRef, query?: CursorQuery): Ids {
    return this.#open.ids('GET friends/mutual_ids', { ...query, ...userParams(user) });
  }

  incomingRequests(query?: CursorQuery): Ids {
    return this.#open.ids('GET friendships/incoming', { ...query });
  }

  outgoingRequests(query?: CursorQuery): Ids {
    return this.#open.ids('GET friendships/outgoing', { ...query });
  }

  blocks(query?: CursorQuery): Ids {
    return this.#open.ids('GET blocks/ids', { ...query });
  }

  mutes(query?: CursorQuery): Ids {
    return this.#open.ids('GET mutes/users/ids', { ...query });
  }

  /** An application's own list. These four need a service token. */
  list(kind: string, owner: Id, query?: CursorQuery & { order?: 'asc' | 'desc' }): Ids {
    return this.#open.ids('GET idlists/:kind/ids', { ...query, kind, owner_id: owner });
  }

  /** The lengths of up to 100 owners' lists, and whether each has the id. */
  lookupLists(kind: string, owners: Id[], id?: Id) {
    return askInParts(owners, async (owner_id) => {
      return (await this.call('GET idlists/:kind/lookup', { kind, owner_id, id })).lists;
    });
  }

  /** Up to 1,000; the last is newest. */
  addToList(kind: string, owner: Id, ids: Id[]) {
    return this.call('POST idlists/:kind/add', { kind, owner_id: owner, id: ids });
  }

  removeFromList(kind: string, owner: Id, ids: Id[]) {
    return this.call('POST idlists/:kind/remove', { kind, owner_id: owner, id: ids });
  }

  async post(post: string | NewPost): Promise<Status> {
    return this.#update(post);
  }

  /** Up to 1,000, all or nothing. Needs a service token. */
  async postMany(posts: (NewPost & { user_id: Id })[]): Promise<Status[]> {
    return (await this.call('POST statuses/batch', { posts: posts.map(withDataAsText) })).results;
  }

  /** Pending once the service's broker has it. Where there is no broker, it is posted at once. */
  async queuePost(post: string | NewPost): Promise<Outcome> {
    return outcomeOf(await this.#update(post, RESPOND_ASYNC));
  }

  /** As `postMany`, through the broker. */
  async queuePosts(posts: (NewPost & { user_id: Id })[]): Promise<Outcome> {
    const params = { posts: posts.map(withDataAsText) };
    return outcomeOf(await this.call('POST statuses/batch', params, RESPOND_ASYNC));
  }

  async outcome(ticket: string): Promise<Outcome> {
    return outcomeOf(await this.call('GET statuses/outcome/:ticket', { ticket }));
  }

  status(status: StatusRef): Promise<Status> {
    return this.call('GET statuses/show', statusParams(status));
  }

  /** Up to 100. Leaves out what it cannot show. */
  statuses(ids: Id[]): Promise<Status[]> {
    return this.call('POST statuses/lookup', { id: ids });
  }

  /** What is left out stays as it is. */
  editPost(status: StatusRef, edit: string | PostEdit): Promise<Status> {
    return this.#write('POST statuses/edit', edit, statusParams(status));
  }

  deletePost(status: StatusRef): Promise<Status | StatusId> {
    return this.call('POST statuses/destroy', statusParams(status));
  }

  repost(status: StatusRef): Promise<Status> {
    return this.call('POST statuses/retweet', statusParams(status));
  }

  undoRepost(status: StatusRef): Promise<Status | StatusId> {
    return this.call('POST statuses/unretweet', statusParams(status));
  }

  /** By default, a like. */
  react(status: StatusRef, kind?: string): Promise<Status> {
    return this.call('POST favorites/create', { ...statusParams(status), kind });
  }

  undoReaction(status: StatusRef, kind?: string): Promise<Status | StatusId> {
    return this.call('POST favorites/destroy', { ...statusParams(status), kind });
  }

  reactors(status: StatusRef, query?: CursorQuery & ReactionKind): Ids {
    return this.#open.ids('GET statuses/favoriters/ids', { ...query, ...statusParams(status) });
  }

  reposters(status: StatusRef, query?: CursorQuery): Ids {
    return this.#open.ids('GET statuses/retweeters/ids', { ...query, ...statusParams(status) });
  }

  /** The latest, up to 100. */
  reposts(id: Id, query?: { count?: number }): Promise<Status[]> {
    return this.call('GET statuses/retweets/:id', { ...query, id });
  }

  home(query?: HomeQuery): Statuses {
    return this.#open.statuses('GET statuses/home_timeline', { ...query });
  }

  /** Ids alone. */
  homeIds(query?: HomeQuery): Entries {
    return this.#open.entries('GET statuses/home_timeline', { ...query });
  }

  userTimeline(user?: UserRef, query?: TimelineQuery): Statuses {
    return this.#open.statuses('GET statuses/user_timeline', { ...query, ...userParams(user) });
  }

  userTimelineIds(user?: UserRef, query?: TimelineQuery): Entries {
    return this.#open.entries('GET statuses/user_timeline', { ...query, ...userParams(user) });
  }

  mentions(query?: TimelineQuery): Statuses {
    return this.#open.statuses('GET statuses/mentions_timeline', { ...query });
  }

  mentionIds(query?: TimelineQuery): Entries {
    return this.#open.entries('GET statuses/mentions_timeline', { ...query });
  }

  /** The posts that a user has reacted to. */
  favorites(user?: UserRef, query?: TimelineQuery & ReactionKind): Statuses {
    return this.#open.statuses('GET favorites/list', { ...query, ...userParams(user) });
  }

  favoriteIds(user?: UserRef, query?: TimelineQuery & ReactionKind): Entries {
    return this.#open.entries('GET favorites/list', { ...query, ...userParams(user) });
  }

  /** The direct replies. */
  replies(status: StatusRef, query?: TimelineQuery): Statuses {
    return this.#open.statuses('GET statuses/replies', { ...query, ...statusParams(status) });
  }

  replyIds(status: StatusRef, query?: TimelineQuery): Entries {
    return this.#open.entries('GET statuses/replies', { ...query, ...statusParams(status) });
  }

  /** The whole thread that a post is in. */
  conversation(status: StatusRef, query?: TimelineQuery): Statuses {
    return this.#open.statuses('GET statuses/conversation', { ...query, ...statusParams(status) });
  }

  conversationIds(status: StatusRef, query?: TimelineQuery): Entries {
    return this.#open.entries('GET statuses/conversation', { ...query, ...statusParams(status) });
  }

  /** The caller's groups, by latest activity. */
  notifications(query?: NotificationQuery): Listing<NotificationPage, NotificationGroup> {
    return new Listing(
      cursorPaging((page) => page.groups),
      (cursor = query?.cursor) => this.call('GET notifications/list', { ...query, cursor }),
    );
  }

  /** Of groups, up to 100. */
  async unreadCount(): Promise<number> {
    return (await this.call('GET notifications/unread', {})).unread_count;
  }

  /** Marks all at or below a group's `position` as read, and gives the count that is left. */
  async markRead(position: Id): Promise<number> {
    return (await this.call('POST notifications/mark', { position })).unread_count;
  }

  /** Every post that reaches the home after `since_id`: once each, oldest first, without end. */
  pollHome(options: PollOptions): AsyncGenerator<Status, never> {
    return this.#poll(STATUS_PAGING, options, (client, query) => client.home(query));
  }

  pollHomeIds(options: PollOptions): AsyncGenerator<TimelineEntry, never> {
    return this.#poll(ENTRY_PAGING, options, (client, query) => client.homeIds(query));
  }

  /** Every change after a position: once each, in commit order, without end. Needs a service token. */
  changes(options: ChangeOptions = {}): AsyncGenerator<Change, never> {
    return followChanges(this.#options, options);
  }

  /** The position of the newest change, for `changes` to go on from. */
  async changePosition(): Promise<string> {
    return (await this.call('GET changes', {})).next;
  }

  #poll<Page, Item>(
    paging: Paging<Page, Item>,
    options: PollOptions,
    open: (client: SkeinClient, query: HomeQuery) => Listing<Page, Item>,
  ) {
    if (!/^\d+$/.test(String(options.since_id))) {
      throw new TypeError("A poller needs since_id: the last post handled, or '0'.");
    }
    const signal = options.signal ?? this.#options.signal;
    const client = this.with({ signal });
    const readIds = (query: HomeQuery) => client.homeIds(query).page();
    const read = (query: HomeQuery) => open(client, query).page();
    return poll({ ...paging, readIds, read }, { ...options, signal });
  }

  #update(post: string | NewPost, headers?: Record<string, string>): Promise<Status> {
    return this.#write('POST statuses/update', post, {}, headers);
  }

  #write(
    route: 'POST statuses/update' | 'POST statuses/edit',
    post: string | NewPost,
    named: object,
    headers: Record<string, string> = {},
  ): Promise<Status> {
    const { idempotency_key: key, ...params } = withDataAsText(
      typeof post === 'string' ? { status: post } : post,
    );
    const keyed = key === undefined ? headers : { ...headers, 'Idempotency-Key': key };
    return this.call(route, { ...params, ...named }, keyed);
  }
}
