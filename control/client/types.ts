/** Never a number, which would be rounded past 2^53. Replies always give strings. */
export type Id = string | bigint;

export type UserRef = Id | { screen_name: string };

export interface User {
  id: string;
  screen_name: string | null;
  name: string | null;
  followers_count: number;
  friends_count: number;
  statuses_count: number;
}

export interface Status {
  id: string;
  created_at: string;
  text: string;
  user: User;
  in_reply_to_status_id: string | null;
  in_reply_to_user_id: string | null;
  external_id?: string;
  data?: unknown;
  retweeted_status?: Status;
}

export type StatusRef = Id | { external_id: Id };

export interface NewPost {
  status?: string;
  in_reply_to_status_id?: Id;
  external_id?: Id;
  /** Any JSON value, up to 4 KiB. */
  data?: unknown;
  /** Makes it safe to send the post again. */
  idempotency_key?: string;
}

export interface FollowChange {
  action: 'create' | 'destroy';
  source_id: Id;
  target_id: Id;
  created_at?: string;
}

export interface CursorQuery {
  cursor?: string;
  /** The size of a page, not a limit on the whole. */
  count?: number;
}

export interface IdPage {
  ids: string[];
  /** `'0'` at the end. */
  next_cursor: string;
  previous_cursor: string;
  total_count: number;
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
}

export interface StatusPage {
  statuses: Status[];
  /** Null at the end. */
  next_max_id: string | null;
}

export interface TimelineIdPage {
  ids: string[];
  external_ids?: (string | null)[];
  /** Null at the end. */
  next_max_id: string | null;
  poll_since_id: string;
}

export interface TimelineEntry {
  id: string;
  external_id: string | null;
}
