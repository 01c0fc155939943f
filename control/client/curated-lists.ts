import { cursorPaging, Listing } from './listing.js';
import type { Entries, Opener, Statuses, Users } from './opener.js';
import { userParams } from './params.js';
import type {
  CuratedList,
  CuratedListPage,
  CursorQuery,
  Id,
  ListDetails,
  TimelineQuery,
  User,
  UserRef,
} from './types.js';

/** Timelines of chosen users. Only its owner changes a list, and each change gives the list. */
export class CuratedLists {
  readonly #open: Opener;

  constructor(open: Opener) {
    this.#open = open;
  }

  /** Private by default. */
  create(details: ListDetails): Promise<CuratedList> {
    return this.#open.call('POST lists/create', details);
  }

  show(list_id: Id): Promise<CuratedList> {
    return this.#open.call('GET lists/show', { list_id });
  }

  update(list_id: Id, changes: Partial<ListDetails>): Promise<CuratedList> {
    return this.#open.call('POST lists/update', { ...changes, list_id });
  }

  delete(list_id: Id): Promise<CuratedList> {
    return this.#open.call('POST lists/destroy', { list_id });
  }

  addMember(list_id: Id, user: UserRef): Promise<CuratedList> {
    return this.#open.call('POST lists/members/create', { ...userParams(user), list_id });
  }

  removeMember(list_id: Id, user: UserRef): Promise<CuratedList> {
    return this.#open.call('POST lists/members/destroy', { ...userParams(user), list_id });
  }

  /** Up to 100. */
  addMembers(list_id: Id, ids: Id[]): Promise<CuratedList> {
    return this.#open.call('POST lists/members/create_all', { list_id, user_id: ids });
  }

  removeMembers(list_id: Id, ids: Id[]): Promise<CuratedList> {
    return this.#open.call('POST lists/members/destroy_all', { list_id, user_id: ids });
  }

  /** Newest first. By default, the caller's. */
  ownedBy(user?: UserRef, query?: CursorQuery): Listing<CuratedListPage, CuratedList> {
    return new Listing(
      cursorPaging((page) => page.lists),
      (cursor = query?.cursor) =>
        this.#open.call('GET lists/ownerships', { ...query, ...userParams(user), cursor }),
    );
  }

  /** The first 100 of `ownedBy`. */
  newest(user?: UserRef): Promise<CuratedList[]> {
    return this.#open.call('GET lists/list', userParams(user));
  }

  members(list_id: Id, query?: CursorQuery): Users {
    return this.#open.users('GET lists/members', { ...query, list_id });
  }

  /** Fails with 404 and code 109 if the user is no member. */
  member(list_id: Id, user?: UserRef): Promise<User> {
    return this.#open.call('GET lists/members/show', { ...userParams(user), list_id });
  }

  timeline(list_id: Id, query?: TimelineQuery): Statuses {
    return this.#open.statuses('GET lists/statuses', { ...query, list_id });
  }

  timelineIds(list_id: Id, query?: TimelineQuery): Entries {
    return this.#open.entries('GET lists/statuses', { ...query, list_id });
  }
}
