import { cursorPaging, Listing } from './listing.js';
import type { Entries, Ids, Opener, Statuses } from './opener.js';
import type { Channel, ChannelPage, CursorQuery, TimelineQuery } from './types.js';

/** A channel goes by its name, as in `tag:alps` or `group:12`. */
export class Channels {
  readonly #open: Opener;

  constructor(open: Opener) {
    this.#open = open;
  }

  show(channel: string): Promise<Channel> {
    return this.#open.call('GET channels/show', { channel });
  }

  /** Makes it, or closes or opens one that is empty. Needs a service token. */
  update(channel: string, changes?: { closed?: boolean }): Promise<Channel> {
    return this.#open.call('POST channels/update', { ...changes, channel });
  }

  /** For a closed one, it needs a service token that acts for the user. */
  follow(channel: string): Promise<Channel> {
    return this.#open.call('POST channels/follow', { channel });
  }

  unfollow(channel: string): Promise<Channel> {
    return this.#open.call('POST channels/unfollow', { channel });
  }

  followers(channel: string, query?: CursorQuery): Ids {
    return this.#open.ids('GET channels/followers/ids', { ...query, channel });
  }

  /** The names of those that the caller follows. */
  following(query?: CursorQuery): Listing<ChannelPage, string> {
    return new Listing(
      cursorPaging((page) => page.channels),
      (cursor = query?.cursor) => this.#open.call('GET channels/following', { ...query, cursor }),
    );
  }

  timeline(channel: string, query?: TimelineQuery): Statuses {
    return this.#open.statuses('GET channels/timeline', { ...query, channel });
  }

  timelineIds(channel: string, query?: TimelineQuery): Entries {
    return this.#open.entries('GET channels/timeline', { ...query, channel });
  }
}
