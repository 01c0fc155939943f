import { exact, exactStatus } from './exact.js';
import { ENTRY_PAGING, Listing, STATUS_PAGING, type Paging } from './listing.js';
import { outcomeOf, RESPOND_ASYNC, type Outcome } from './outcome.js';
import { poll, type PollOptions } from './poller.js';
import { call, type ClientOptions } from './transport.js';
import type {
  CursorQuery,
  FollowChange,
  Id,
  IdPage,
  NewPost,
  Status,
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

const DEFAULT_TIMELINE_PAGE = 20;
const LARGEST_TIMELINE_PAGE = 200;

const CURSOR_PAGING: Paging<IdPage, string> = {
  items: (page) => page.ids,
  next: (page) => (page.next_cursor === '0' ? null : page.next_cursor),
};

const userParams = (user?: UserRef) =>
  typeof user === 'object' ? { screen_name: user.screen_name } : { user_id: user };

const statusParams = (status: StatusRef) =>
  typeof status === 'object' ? { external_id: status.external_id } : { id: status };

/** As text, since the API would read a bare string as JSON text. */
const withDataAsText = (post: NewPost) => ({ ...post, data: JSON.stringify(post.data) });

const listRoute = (kind: string, action: string) => `idlists/${encodeURIComponent(kind)}/${action}`;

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

  async user(user?: UserRef): Promise<User> {
    return exact(await this.#get('users/show', userParams(user)));
  }

  /** Up to 100. */
  async users(ids: Id[]): Promise<User[]> {
    const users = (await this.#post('users/lookup', { user_id: ids })) as unknown[];
    return users.map(exact<User>);
  }

  async updateProfile(profile: { screen_name?: string; name?: string }): Promise<User> {
    return exact(await this.#post('account/update_profile', profile));
  }

  follow(user: UserRef): Promise<User> {
    return this.#relate('friendships/create', user);
  }

  unfollow(user: UserRef): Promise<User> {
    return this.#relate('friendships/destroy', user);
  }

  /** Up to 1,000, all or nothing. Gives the targets. Needs a service token. */
  async changeFollows(changes: FollowChange[]): Promise<User[]> {
    return (await this.#batch('friendships/batch', { changes })).map(exact<User>);
  }

  block(user: UserRef): Promise<User> {
    return this.#relate('blocks/create', user);
  }

  unblock(user: UserRef): Promise<User> {
    return this.#relate('blocks/destroy', user);
  }

  mute(user: UserRef): Promise<User> {
    return this.#relate('mutes/users/create', user);
  }

  unmute(user: UserRef): Promise<User> {
    return this.#relate('mutes/users/destroy', user);
  }

  followers(user?: UserRef, query?: CursorQuery): Ids {
    return this.#ids('followers/ids', { ...query, ...userParams(user) });
  }

  /** Those whom the user follows. */
  friends(user?: UserRef, query?: CursorQuery): Ids {
    return this.#ids('friends/ids', { ...query, ...userParams(user) });
  }

  blocks(query?: CursorQuery): Ids {
    return this.#ids('blocks/ids', { ...query });
  }

  mutes(query?: CursorQuery): Ids {
    return this.#ids('mutes/users/ids', { ...query });
  }

  /** An application's own list. These three need a service token. */
  list(kind: string, owner: Id, query?: CursorQuery & { order?: 'asc' | 'desc' }): Ids {
    return this.#ids(listRoute(kind, 'ids'), { ...query, owner_id: owner });
  }

  /** Up to 1,000; the last is newest. */
  async addToList(kind: string, owner: Id, ids: Id[]) {
    const reply = await this.#post(listRoute(kind, 'add'), { owner_id: owner, id: ids });
    return exact<{ added: number; total_count: number }>(reply);
  }

  async removeFromList(kind: string, owner: Id, ids: Id[]) {
    const reply = await this.#post(listRoute(kind, 'remove'), { owner_id: owner, id: ids });
    return exact<{ removed: number; total_count: number }>(reply);
  }

  async post(post: string | NewPost): Promise<Status> {
    return exactStatus(await this.#update(post));
  }

  /** Up to 1,000, all or nothing. Needs a service token. */
  async postMany(posts: (NewPost & { user_id: Id })[]): Promise<Status[]> {
    const results = await this.#batch('statuses/batch', { posts: posts.map(withDataAsText) });
    return results.map(exactStatus);
  }

  /** Pending once the service's broker has it. Where there is no broker, it is posted at once. */
  async queuePost(post: string | NewPost): Promise<Outcome> {
    return outcomeOf(await this.#update(post, RESPOND_ASYNC));
  }

  /** As `postMany`, through the broker. */
  async queuePosts(posts: (NewPost & { user_id: Id })[]): Promise<Outcome> {
    const params = { posts: posts.map(withDataAsText) };
    return outcomeOf(await call(this.#options, 'POST', 'statuses/batch', params, RESPOND_ASYNC));
  }

  async outcome(ticket: string): Promise<Outcome> {
    return outcomeOf(await this.#get(`statuses/outcome/${encodeURIComponent(ticket)}`, {}));
  }

  async status(status: StatusRef): Promise<Status> {
    return exactStatus(await this.#get('statuses/show', statusParams(status)));
  }

  /** Up to 100. Leaves out what it cannot show. */
  async statuses(ids: Id[]): Promise<Status[]> {
    return ((await this.#post('statuses/lookup', { id: ids })) as unknown[]).map(exactStatus);
  }

  async deletePost(status: StatusRef): Promise<Status> {
    return exactStatus(await this.#post('statuses/destroy', statusParams(status)));
  }

  async repost(status: StatusRef): Promise<Status> {
    return exactStatus(await this.#post('statuses/retweet', statusParams(status)));
  }

  async undoRepost(status: StatusRef): Promise<Status> {
    return exactStatus(await this.#post('statuses/unretweet', statusParams(status)));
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

  #get(route: string, params: object): Promise<unknown> {
    return call(this.#options, 'GET', route, params);
  }

  #post(route: string, params: object): Promise<unknown> {
    return call(this.#options, 'POST', route, params);
  }

  #update(post: string | NewPost, headers: Record<string, string> = {}): Promise<unknown> {
    const { idempotency_key: key, ...params } = withDataAsText(
      typeof post === 'string' ? { status: post } : post,
    );
    const keyed = key === undefined ? headers : { ...headers, 'Idempotency-Key': key };
    return call(this.#options, 'POST', 'statuses/update', params, keyed);
  }

  async #batch(route: string, params: object): Promise<unknown[]> {
    return ((await this.#post(route, params)) as { results: unknown[] }).results;
  }

  async #relate(route: string, user: UserRef): Promise<User> {
    return exact(await this.#post(route, userParams(user)));
  }

  #ids<Query extends CursorQuery>(route: string, query: Query): Ids {
    return new Listing(CURSOR_PAGING, async (cursor = query.cursor) =>
      exact<IdPage>(await this.#get(route, { ...query, cursor, stringify_ids: true })),
    );
  }

  #entries(type: string, query: TimelineQuery): Entries {
    return new Listing(ENTRY_PAGING, async (place) => {
      const params = { ...query, max_id: place ?? query.max_id };
      return (await this.#get(`statuses/${type}_timeline/ids`, params)) as TimelineIdPage;
    });
  }

  #statuses(type: string, query: TimelineQuery): Statuses {
    const count = Math.min(query.count ?? DEFAULT_TIMELINE_PAGE, LARGEST_TIMELINE_PAGE);
    return new Listing(STATUS_PAGING, async (place) => {
      const params = { ...query, count, max_id: place ?? query.max_id };
      const reply = (await this.#get(`statuses/${type}_timeline`, params)) as unknown[];
      const statuses = reply.map(exactStatus);
      // A page is full unless it is the last.
      const below = BigInt(statuses[count - 1]?.id ?? 0) - 1n;
      return { statuses, next_max_id: below > BigInt(query.since_id ?? 0) ? String(below) : null };
    });
  }
}
