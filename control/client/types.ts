import type { Id, Routes, Status } from './routes.js';

export type {
  Change,
  ChangePage,
  Channel,
  ChannelPage,
  Connections,
  Id,
  IdPage,
  List as CuratedList,
  ListPage as CuratedListPage,
  NotificationGroup,
  NotificationPage,
  RelatedUser,
  Relationship,
  Routes,
  Status,
  StatusId,
  TimelinePage as TimelineIdPage,
  User,
  UserPage,
} from './routes.js';

export type UserRef = Id | { screen_name: string };

export type StatusRef = Id | { external_id: Id };

export interface NewPost {
  status?: string;
  in_reply_to_status_id?: Id;
  external_id?: Id;
  /** Up to 10, besides those of its hashtags. */
  channels?: string[];
  /** Keeps it out of its author's timeline and followers' homes. */
  channels_only?: boolean;
  /** Any JSON value, up to 4 KiB. */
  data?: unknown;
  /** Makes it safe to send the post again. */
  idempotency_key?: string;
  /** Back-dates it: ISO 8601 with a zone, or a Unix time. Needs a service token. */
  created_at?: string;
}

/** A `data` of null removes it. */
export type PostEdit = Pick<NewPost, 'status' | 'data' | 'idempotency_key'>;

export interface Profile {
  screen_name?: string;
  name?: string;
  protected?: boolean;
  /** Any JSON value, up to 1 KiB. Null removes it. */
  data?: unknown;
}

export interface ReactionKind {
  /** One of the setting reactions.kinds. By default, `like`. */
  kind?: string;
}

export type FollowChange = Routes['POST friendships/batch']['params']['changes'][number];

export type ListDetails = Routes['POST lists/create']['params'];

export interface CursorQuery {
  cursor?: string;
  /** The size of a page, not a limit on the whole. */
  count?: number;
}

export interface NotificationQuery extends CursorQuery {
  types?: string[];
}

export interface TimelineFilter {
  /** The size of a page, not a limit on the whole. */
  count?: number;
  exclude_replies?: boolean;
  include_rts?: boolean;
}

export interface TimelineQuery extends TimelineFilter {
  since_id?: Id;
  max_id?: Id;
  /** Exclusive. The listing starts just above it and climbs, so it iterates oldest first. */
  min_id?: Id;
}

export interface HomeFilter extends TimelineFilter {
  /** `followed` leaves out replies, but to the reader, their own author or someone followed. */
  replies?: 'all' | 'followed';
  /** Of a post and its reposts, only the oldest entry shows. */
  collapse?: boolean;
}

export interface HomeQuery extends TimelineQuery, HomeFilter {}

export interface StatusPage {
  statuses: Status[];
  /** Null at the end, and with `min_id`. */
  next_max_id: string | null;
}

export interface TimelineEntry {
  id: string;
  external_id: string | null;
}
