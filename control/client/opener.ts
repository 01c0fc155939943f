import { cursorPaging, ENTRY_PAGING, Listing, STATUS_PAGING, timelineListing } from './listing.js';
import type {
  CursorQuery,
  IdPage,
  Routes,
  Status,
  StatusPage,
  TimelineEntry,
  TimelineIdPage,
  TimelineQuery,
  User,
  UserPage,
} from './types.js';

export type Call = <Name extends keyof Routes>(
  route: Name,
  params: Routes[Name]['params'],
) => Promise<Routes[Name]['answer']>;

export type Ids = Listing<IdPage, string>;
export type Users = Listing<UserPage, User>;
export type Statuses = Listing<StatusPage, Status>;
export type Entries = Listing<TimelineIdPage, TimelineEntry>;

/** The routes whose answer is of this type. */
type Giving<Answer> = {
  [Name in keyof Routes]: Routes[Name]['answer'] extends Answer ? Name : never;
}[keyof Routes];

/** A route that gives statuses, and has a twin that gives their ids. */
type Timeline =
  Giving<TimelineIdPage> extends infer Twin
    ? Twin extends `${infer Stem}/ids`
      ? Stem
      : never
    : never;

/** Opens the listings that many routes have in common. */
export class Opener {
  constructor(readonly call: Call) {}

  /** No query here skips the total. */
  ids<Query extends CursorQuery>(route: Giving<Omit<IdPage, 'total_count'>>, query: Query): Ids {
    return new Listing(
      cursorPaging((page) => page.ids),
      async (cursor = query.cursor) =>
        (await this.call(route, { ...query, cursor, stringify_ids: true })) as IdPage,
    );
  }

  users<Query extends CursorQuery>(route: Giving<UserPage>, query: Query): Users {
    return new Listing(
      cursorPaging((page) => page.users),
      (cursor = query.cursor) => this.call(route, { ...query, cursor }),
    );
  }

  entries<Query extends TimelineQuery>(route: Timeline, query: Query): Entries {
    return timelineListing(ENTRY_PAGING, query, (params) => this.call(`${route}/ids`, params));
  }

  statuses<Query extends TimelineQuery>(route: Timeline, query: Query): Statuses {
    return timelineListing(STATUS_PAGING, query, async (params) => {
      const statuses = await this.call(route, params);
      // A page is full unless it is the last.
      const below = BigInt(statuses[params.count - 1]?.id ?? 0) - 1n;
      const goesOn = query.min_id === undefined && below > BigInt(query.since_id ?? 0);
      return { statuses, next_max_id: goesOn ? String(below) : null };
    });
  }
}
