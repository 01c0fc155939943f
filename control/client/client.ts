import { ENTRY_PAGING, Listing, STATUS_PAGING, type Paging } from './listing.js';
import { outcomeOf, RESPOND_ASYNC, type Outcome } from './outcome.js';
import { poll, type PollOptions } from './poller.js';
import { call, type ClientOptions } from './transport.js';
import type {
  Connections,
  CursorQuery,
  FollowChange,
  Id,
  IdPage,
  NewPost,
  Relationship,
  Routes,
  Status,
  StatusId,
  StatusPage,
  StatusRef,
  TimelineEntry,
  TimelineIdPage,
  TimelineQuery,
  User,
  UserRef,
} from './types.js';

type Ids = Listing<IdPage, string>;
type Statuses = Listing<StatusPage, Status>;
type Entries = Listing<TimelineIdPage, TimelineEntry>;

/** The routes whose answer is of this type. */
type Giving<Answer> = {
  [Name in keyof Routes]: Routes[Name]['answer'] extends Answer ? Name : never;
}[keyof Routes];

const DEFAULT_TIMELINE_PAGE = 20;
const LARGEST_TIMELINE_PAGE = 200;

const CURSOR_PAGING: Paging<IdPage, string> = {
  items: (page) => page.ids,
  next: (page) => (page.next_cursor === '0' ? null : page.next_cursor),
};

const idOf = (user?: UserRef) => (typeof user === 'object' ? undefined : user);
const nameOf = (user?: UserRef) => (typeof user === 'object' ? user.screen_name : undefined);
const userParams = (user?: UserRef) => ({ user_id: idOf(user), screen_name: nameOf(user) });

const statusParams = (status: StatusRef) =>
  typeof status === 'object' ? { external_id: status.external_id } : { id: status };

/** As text, since the API would read a bare string as JSON text. */
const withDataAsText = <Post extends NewPost>(post: Post) => ({
  ...post,
  data: JSON.stringify(post.data),
});

/** The public API. Where a user is optional, the default is the caller. */
export class SkeinClient {
  // Truly private, so that logging a client does not print its token.
  readonly #options: ClientOptions;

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

  /** Up to 100. */
  users(ids: Id[]): Promise<User[]> {
    return this.call('POST users/lookup', { user_id: ids });
  }

  updateProfile(profile: { screen_name?: string; name?: string }): Promise<User> {
    return this.call('POST account/update_profile', profile);
  }

  follow(user: UserRef): Promise<User> {
    return this.call('POST friendships/create', userParams(user));
  }

  unfollow(user: UserRef): Promise<User> {
    return this.call('POST friendships/destroy', userParams(user));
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
    return this.call('GET friendships/lookup', { user_id: ids });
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
    return this.#ids('GET followers/ids', { ...query, ...userParams(user) });
  }

  /** Those whom the user follows. */
  friends(user?: UserRef, query?: CursorQuery): Ids {
    return this.#ids('GET friends/ids', { ...query, ...userParams(user) });
  }

  /** The user's followers whom the caller follows. */
  knownFollowers(user: UserRef, query?: CursorQuery): Ids {
    return this.#ids('GET followers/known_ids', { ...query, ...userParams(user) });
  }

  /** Those whom the user follows, and who follow back. */
  mutuals(user?: UserRef, query?: CursorQuery): Ids {
    return this.#ids('GET friends/mutual_ids', { ...query, ...userParams(user) });
  }

  blocks(query?: CursorQuery): Ids {
    return this.#ids('GET blocks/ids', { ...query });
  }

  mutes(query?: CursorQuery): Ids {
    return this.#ids('GET mutes/users/ids', { ...query });
  }

  /** An application's own list. These three need a service token. */
  list(kind: string, owner: Id, query?: CursorQuery & { order?: 'asc' | 'desc' }): Ids {
    return this.#ids('GET idlists/:kind/ids', { ...query, kind, owner_id: owner });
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

  deletePost(status: StatusRef): Promise<Status | StatusId> {
    return this.call('POST statuses/destroy', statusParams(status));
  }

  repost(status: StatusRef): Promise<Status> {
    return this.call('POST statuses/retweet', statusParams(status));
  }

  undoRepost(status: StatusRef): Promise<Status | StatusId> {
    return this.call('POST statuses/unretweet', statusParams(status));
  }

  home(query?: TimelineQuery): Statuses {
    return this.#statuses('home', { ...query });
  }

  /** Ids alone, which nginx answers from the cache. */
  homeIds(query?: TimelineQuery): Entries {
    return this.#entries('home', { ...query });
  }

  userTimeline(user?: UserRef, query?: TimelineQuery): Statuses {
    return this.#statuses('user', { ...query, ...userParams(user) });
  }

  userTimelineIds(user?: UserRef, query?: TimelineQuery): Entries {
    return this.#entries('user', { ...query, ...userParams(user) });
  }

  mentions(query?: TimelineQuery): Statuses {
    return this.#statuses('mentions', { ...query });
  }

  /** Every post that reaches the home after `since_id`: once each, oldest first, without end. */
  pollHome(options: PollOptions): AsyncGenerator<Status, never> {
    return this.#poll(STATUS_PAGING, options, (client, query) => client.home(query));
  }

  pollHomeIds(options: PollOptions): AsyncGenerator<TimelineEntry, never> {
    return this.#poll(ENTRY_PAGING, options, (client, query) => client.homeIds(query));
  }

  #poll<Page, Item>(
    paging: Paging<Page, Item>,
    options: PollOptions,
    open: (client: SkeinClient, query: TimelineQuery) => Listing<Page, Item>,
  ) {
    if (!/^\d+$/.test(String(options.since_id))) {
      throw new TypeError("A poller needs since_id: the last post handled, or '0'.");
    }
    const signal = options.signal ?? this.#options.signal;
    const client = this.with({ signal });
    const readIds = (query: TimelineQuery) => client.homeIds(query).page();
    const read = (query: TimelineQuery) => open(client, query).page();
    return poll({ ...paging, readIds, read }, { ...options, signal });
  }

  #update(post: string | NewPost, headers: Record<string, string> = {}): Promise<Status> {
    const { idempotency_key: key, ...params } = withDataAsText(
      typeof post === 'string' ? { status: post } : post,
    );
    const keyed = key === undefined ? headers : { ...headers, 'Idempotency-Key': key };
    return this.call('POST statuses/update', params, keyed);
  }

  #ids<Query extends CursorQuery>(route: Giving<IdPage>, query: Query): Ids {
    return new Listing(CURSOR_PAGING, (cursor = query.cursor) =>
      this.call(route, { ...query, cursor, stringify_ids: true }),
    );
  }

  #entries(type: 'home' | 'user', query: TimelineQuery): Entries {
    return new Listing(ENTRY_PAGING, (place) =>
      this.call(`GET statuses/${type}_timeline/ids`, { ...query, max_id: place ?? query.max_id }),
    );
  }

  #statuses(type: 'home' | 'user' | 'mentions', query: TimelineQuery): Statuses {
    const count = Math.min(query.count ?? DEFAULT_TIMELINE_PAGE, LARGEST_TIMELINE_PAGE);
    return new Listing(STATUS_PAGING, async (place) => {
      const params = { ...query, count, max_id: place ?? query.max_id };
      const statuses = await this.call(`GET statuses/${type}_timeline`, params);
      // A page is full unless it is the last.
      const below = BigInt(statuses[count - 1]?.id ?? 0) - 1n;
      return { statuses, next_max_id: below > BigInt(query.since_id ?? 0) ? String(below) : null };
    });
  }
}
