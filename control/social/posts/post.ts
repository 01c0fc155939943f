/** A user, and the screen name that the user had when a text named it. */
export interface Named {
  id: bigint;
  screenName: string;
}

/** What a writer says of a post. */
export interface PostContent {
  author: bigint;
  text: string;
  /** The application's own JSON, as text. */
  data?: string;
  externalId?: bigint;
  replyTo?: bigint;
  replyToUser?: bigint;
  /** The root of its thread. Absent in the root. */
  conversationId?: bigint;
  /** Set in a repost, which has no text of its own. */
  originalId?: bigint;
  mentions: bigint[];
  /** Those of them whom its text names. */
  named?: Named[];
  /** Absent if there are none. */
  channels?: string[];
  /** Those that were asked for and are hashtags of its text as well. No edit takes them away. */
  pinnedTags?: string[];
  /** It is not in its author's timeline. */
  channelsOnly?: boolean;
  /** The id of its one channel, if that is closed. */
  closedIn?: bigint;
}

export interface Post extends PostContent {
  id: bigint;
  /** When it was last edited. Every edit raises it. */
  editedMs?: number;
  /** Set, in a post read past the cache, if its author is suspended or erased. */
  withheld?: boolean;
  /** Likewise, if its author is protected. */
  protected?: boolean;
  /** Likewise, in a repost whose row in `timelines` is of the hidden kind. */
  hidden?: boolean;
  /** Likewise, in a repost: its original's author. */
  origin?: bigint;
  /** Set by the write that made it or deleted it: all its counts are 0. */
  uncounted?: boolean;
}

/** A post, and the one it repeats if it is a repost. */
export interface Status {
  post: Post;
  original?: Post;
}

/** A reply to another's post mentions its author, named or not. */
export function mentionedBy({ author, replyToUser = author, mentions }: PostContent): bigint[] {
  const isImplied = replyToUser !== author && !mentions.includes(replyToUser);
  return isImplied ? [...mentions, replyToUser] : mentions;
}

/** The same bits as in native/sk_timeline.h. */
export const Flag = { reply: 1, repost: 2 } as const;

/** The kinds of the `timelines` table. The last two have a post as their owner. */
export const TimelineKind = { posts: 'P', mentions: 'M', replies: 'R', conversation: 'C' } as const;

/** Their rows go under these kinds while their origin is withheld; a repost's also while it is protected. */
export const HiddenKind = { posts: 'p', mentions: 'm', replies: 'r', conversation: 'c' } as const;

/** An author's row for a post that is only in channels, by which account jobs find it. */
export const CHANNELS_ONLY_KIND = 'O';

/** What a repost repeats, or the other user whom a reply answers. */
export const linkOf = ({ author, originalId, replyToUser }: PostContent): bigint | undefined =>
  originalId ?? (replyToUser === author ? undefined : replyToUser);

export const flagsOf = ({ originalId, replyTo }: PostContent): number =>
  originalId !== undefined ? Flag.repost : replyTo === undefined ? 0 : Flag.reply;

export const rootOf = ({ id, conversationId = id }: Post): bigint => conversationId;

export const LONGEST_TEXT = 5000;
export const LARGEST_DATA = 4096;

/** UTF-8 has no form for half a surrogate pair. */
export const textAsStored = (text: string): string => text.replace(/\p{Cs}/gu, '\ufffd');

/** An id is a Unix time in milliseconds, above this many bits that keep it unique. */
export const SEQUENCE_BITS = 20n;

export const firstIdAt = (ms: number): bigint => BigInt(ms) << SEQUENCE_BITS;

export const createdMs = (id: bigint): number => Number(id >> SEQUENCE_BITS);

export const optionalId = (text: string | null | undefined): bigint | undefined =>
  text == null ? undefined : BigInt(text);
