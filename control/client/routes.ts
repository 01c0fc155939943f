// Made from control/api/public/table.ts by `npm run routes`. Do not edit.

/** Never a number, which would be rounded past 2^53. Replies always give strings. */
export type Id = string | bigint;

export interface Outcome {
  ticket: string;
  url: string;
  state: 'pending' | 'posted' | 'refused';
  ids?: string[];
  status?: Status | null;
  results?: Array<Status | null>;
  http_status?: number;
  errors?: Array<{ code: number; message: string }>;
}

export interface Status {
  id: string;
  created_at: string;
  edited_at?: string;
  text: string;
  full_text?: string;
  entities: Entities;
  user: User;
  in_reply_to_status_id: string | null;
  in_reply_to_user_id: string | null;
  conversation_id: string;
  favorite_count: number;
  retweet_count: number;
  reply_count: number;
  favorited: boolean;
  retweeted: boolean;
  reactions?: Record<string, number>;
  own_reactions?: string[];
  channels: string[];
  external_id?: string;
  data?: unknown;
  retweeted_status?: Status;
}

export interface Entities {
  hashtags: Array<{ text: string; indices: number[] }>;
  user_mentions: Array<{ id: string; screen_name: string | null; name: string | null; indices: number[] }>;
  urls: Array<{ url: string; expanded_url: string; display_url: string; indices: number[] }>;
}

export interface User {
  id: string;
  screen_name: string | null;
  name: string | null;
  followers_count: number;
  friends_count: number;
  statuses_count: number;
  protected: boolean;
  data?: unknown;
}

export interface StatusId {
  id: string;
}

export interface RelatedUser {
  id: string;
  screen_name: string | null;
  name: string | null;
  followers_count: number;
  friends_count: number;
  statuses_count: number;
  protected: boolean;
  data?: unknown;
  following?: boolean;
  follow_request_sent?: boolean;
  blocking?: boolean;
  muting?: boolean;
}

export interface Relationship {
  source: { id: string; screen_name: string | null; name: string | null; following: boolean; followed_by: boolean; blocking: boolean | null; muting: boolean | null };
  target: { id: string; screen_name: string | null; name: string | null; following: boolean; followed_by: boolean };
}

export interface Connections {
  id: string;
  screen_name: string | null;
  name: string | null;
  connections: string[];
}

export interface IdPage {
  ids: string[];
  next_cursor: string;
  previous_cursor: string;
  total_count: number;
}

export interface UserPage {
  users: User[];
  next_cursor: string;
  previous_cursor: string;
  total_count: number;
}

export interface MatchPage {
  ids: string[];
  next_cursor: string;
  previous_cursor: string;
  total_count?: number;
}

export interface TimelinePage {
  ids: string[];
  external_ids?: Array<string | null>;
  next_max_id: string | null;
  poll_since_id: string;
}

export interface NotificationPage {
  groups: NotificationGroup[];
  next_cursor: string;
  unread_count: number;
}

export interface NotificationGroup {
  key: string;
  type: string;
  count: number;
  users: User[];
  status?: Status;
  position: string;
  unread: boolean;
}

export interface UnreadCount {
  unread_count: number;
}

export interface Channel {
  channel: string;
  closed: boolean;
  followers_count?: number;
  statuses_count?: number;
  following: boolean;
}

export interface ChannelPage {
  channels: string[];
  next_cursor: string;
  previous_cursor: string;
  total_count: number;
}

export interface List {
  id: string;
  name: string;
  description: string;
  mode: 'private' | 'public';
  member_count: number;
  created_at: string;
  user: User;
}

export interface ListPage {
  lists: List[];
  next_cursor: string;
  previous_cursor: string;
}

export interface ChangePage {
  changes: Change[];
  next: string;
}

export interface Change {
  position: string;
  type: 'follow' | 'unfollow' | 'request' | 'unrequest' | 'block' | 'unblock' | 'mute' | 'unmute' | 'post' | 'edit' | 'delete' | 'react' | 'unreact' | 'profile' | 'protect' | 'unprotect' | 'mark' | 'channel_follow' | 'channel_unfollow' | 'channel_update' | 'list_create' | 'list_update' | 'list_destroy' | 'list_add' | 'list_remove' | 'idlist_add' | 'idlist_remove' | 'import' | 'suspend' | 'restore' | 'erase';
  user_id?: string;
  target_id?: string;
  owner_id?: string;
  entry_id?: string;
  external_id?: string;
  status_id?: string;
  retweeted_status_id?: string;
  list_id?: string;
  read_position?: string;
  kind?: string;
  channel?: string;
  closed?: boolean;
}

export interface Routes {
  'GET statuses/outcome/:ticket': { params: { ticket: string; tweet_mode?: string }; answer: Outcome };
  'POST statuses/update': { params: { status?: string; in_reply_to_status_id?: Id; visibility?: string; external_id?: Id; channels?: string[]; channels_only?: boolean; data?: unknown; created_at?: string; tweet_mode?: string }; answer: Status };
  'POST statuses/batch': { params: { posts: Array<{ user_id: Id; status?: string; in_reply_to_status_id?: Id; visibility?: string; external_id?: Id; channels?: string[]; channels_only?: boolean; data?: unknown; created_at?: string; idempotency_key?: string }>; tweet_mode?: string }; answer: { results: Status[] } };
  'GET statuses/lookup': { params: { id?: Id[]; external_id?: Id[]; tweet_mode?: string }; answer: Status[] };
  'POST statuses/lookup': { params: { id?: Id[]; external_id?: Id[]; tweet_mode?: string }; answer: Status[] };
  'GET statuses/show': { params: { id?: Id; external_id?: Id; tweet_mode?: string }; answer: Status };
  'GET statuses/show/:id': { params: { id: Id; tweet_mode?: string }; answer: Status };
  'POST statuses/destroy': { params: { id?: Id; external_id?: Id; tweet_mode?: string }; answer: Status | StatusId };
  'POST statuses/destroy/:id': { params: { id: Id; tweet_mode?: string }; answer: Status | StatusId };
  'POST statuses/retweet': { params: { id?: Id; external_id?: Id; tweet_mode?: string }; answer: Status };
  'POST statuses/retweet/:id': { params: { id: Id; tweet_mode?: string }; answer: Status };
  'POST statuses/unretweet': { params: { id?: Id; external_id?: Id; tweet_mode?: string }; answer: Status | StatusId };
  'POST statuses/unretweet/:id': { params: { id: Id; tweet_mode?: string }; answer: Status | StatusId };
  'POST statuses/edit': { params: { id?: Id; external_id?: Id; status?: string; data?: unknown; tweet_mode?: string }; answer: Status };
  'POST friendships/create': { params: { user_id?: Id; screen_name?: string }; answer: RelatedUser };
  'POST friendships/destroy': { params: { user_id?: Id; screen_name?: string }; answer: RelatedUser };
  'POST friendships/batch': { params: { changes: Array<{ action: 'create' | 'destroy'; source_id: Id; target_id: Id; created_at?: string }> }; answer: { results: RelatedUser[] } };
  'GET friendships/show': { params: { source_id?: Id; source_screen_name?: string; target_id?: Id; target_screen_name?: string }; answer: { relationship: Relationship } };
  'GET friendships/lookup': { params: { user_id?: Id[]; screen_name?: string[] }; answer: Connections[] };
  'GET friendships/incoming': { params: { cursor?: string; count?: number; stringify_ids: true }; answer: IdPage };
  'GET friendships/outgoing': { params: { cursor?: string; count?: number; stringify_ids: true }; answer: IdPage };
  'POST friendships/accept': { params: { user_id?: Id; screen_name?: string }; answer: User };
  'POST friendships/deny': { params: { user_id?: Id; screen_name?: string }; answer: User };
  'POST followers/destroy': { params: { user_id?: Id; screen_name?: string }; answer: User };
  'GET followers/ids': { params: { user_id?: Id; screen_name?: string; cursor?: string; count?: number; stringify_ids: true }; answer: IdPage };
  'GET followers/ids/:user': { params: { user: string; cursor?: string; count?: number; stringify_ids: true }; answer: IdPage };
  'GET followers/list': { params: { user_id?: Id; screen_name?: string; cursor?: string; count?: number }; answer: UserPage };
  'GET friends/ids': { params: { user_id?: Id; screen_name?: string; cursor?: string; count?: number; stringify_ids: true }; answer: IdPage };
  'GET friends/ids/:user': { params: { user: string; cursor?: string; count?: number; stringify_ids: true }; answer: IdPage };
  'GET friends/list': { params: { user_id?: Id; screen_name?: string; cursor?: string; count?: number }; answer: UserPage };
  'GET followers/known_ids': { params: { user_id?: Id; screen_name?: string; cursor?: string; count?: number; stringify_ids: true; skip_total?: boolean }; answer: MatchPage };
  'GET friends/mutual_ids': { params: { user_id?: Id; screen_name?: string; cursor?: string; count?: number; stringify_ids: true; skip_total?: boolean }; answer: MatchPage };
  'GET idlists/:kind/ids': { params: { kind: string; owner_id: Id; order?: 'asc' | 'desc'; cursor?: string; count?: number; stringify_ids: true }; answer: IdPage };
  'GET idlists/:kind/lookup': { params: { kind: string; owner_id: Id[]; id?: Id }; answer: { lists: Array<{ owner_id: string; total_count: number; contains?: boolean }> } };
  'POST idlists/:kind/add': { params: { kind: string; owner_id: Id; id: Id[] }; answer: { kind: string; owner_id: string; added: number; total_count: number } };
  'POST idlists/:kind/remove': { params: { kind: string; owner_id: Id; id: Id[] }; answer: { kind: string; owner_id: string; removed: number; total_count: number } };
  'POST blocks/create': { params: { user_id?: Id; screen_name?: string }; answer: RelatedUser };
  'POST blocks/destroy': { params: { user_id?: Id; screen_name?: string }; answer: RelatedUser };
  'GET blocks/ids': { params: { cursor?: string; count?: number; stringify_ids: true }; answer: IdPage };
  'POST mutes/users/create': { params: { user_id?: Id; screen_name?: string }; answer: RelatedUser };
  'POST mutes/users/destroy': { params: { user_id?: Id; screen_name?: string }; answer: RelatedUser };
  'GET mutes/users/ids': { params: { cursor?: string; count?: number; stringify_ids: true }; answer: IdPage };
  'GET statuses/home_timeline': { params: { replies?: 'all' | 'followed'; collapse?: boolean; count?: number; since_id?: Id; max_id?: Id; min_id?: Id; exclude_replies?: boolean; include_rts?: boolean; tweet_mode?: string }; answer: Status[] };
  'GET statuses/home_timeline/ids': { params: { replies?: 'all' | 'followed'; collapse?: boolean; count?: number; since_id?: Id; max_id?: Id; min_id?: Id; exclude_replies?: boolean; include_rts?: boolean }; answer: TimelinePage };
  'GET statuses/user_timeline': { params: { user_id?: Id; screen_name?: string; count?: number; since_id?: Id; max_id?: Id; min_id?: Id; exclude_replies?: boolean; include_rts?: boolean; tweet_mode?: string }; answer: Status[] };
  'GET statuses/user_timeline/ids': { params: { user_id?: Id; screen_name?: string; count?: number; since_id?: Id; max_id?: Id; min_id?: Id; exclude_replies?: boolean; include_rts?: boolean }; answer: TimelinePage };
  'GET statuses/mentions_timeline': { params: { count?: number; since_id?: Id; max_id?: Id; min_id?: Id; exclude_replies?: boolean; include_rts?: boolean; tweet_mode?: string }; answer: Status[] };
  'GET statuses/mentions_timeline/ids': { params: { count?: number; since_id?: Id; max_id?: Id; min_id?: Id; exclude_replies?: boolean; include_rts?: boolean }; answer: TimelinePage };
  'GET statuses/replies': { params: { id?: Id; external_id?: Id; count?: number; since_id?: Id; max_id?: Id; min_id?: Id; exclude_replies?: boolean; include_rts?: boolean; tweet_mode?: string }; answer: Status[] };
  'GET statuses/replies/ids': { params: { id?: Id; external_id?: Id; count?: number; since_id?: Id; max_id?: Id; min_id?: Id; exclude_replies?: boolean; include_rts?: boolean }; answer: TimelinePage };
  'GET statuses/conversation': { params: { id?: Id; external_id?: Id; count?: number; since_id?: Id; max_id?: Id; min_id?: Id; exclude_replies?: boolean; include_rts?: boolean; tweet_mode?: string }; answer: Status[] };
  'GET statuses/conversation/ids': { params: { id?: Id; external_id?: Id; count?: number; since_id?: Id; max_id?: Id; min_id?: Id; exclude_replies?: boolean; include_rts?: boolean }; answer: TimelinePage };
  'POST favorites/create': { params: { id?: Id; external_id?: Id; kind?: string; tweet_mode?: string }; answer: Status };
  'POST favorites/destroy': { params: { id?: Id; external_id?: Id; kind?: string; tweet_mode?: string }; answer: Status | StatusId };
  'GET favorites/list': { params: { user_id?: Id; screen_name?: string; kind?: string; count?: number; since_id?: Id; max_id?: Id; min_id?: Id; exclude_replies?: boolean; include_rts?: boolean; tweet_mode?: string }; answer: Status[] };
  'GET favorites/list/ids': { params: { user_id?: Id; screen_name?: string; kind?: string; count?: number; since_id?: Id; max_id?: Id; min_id?: Id; exclude_replies?: boolean; include_rts?: boolean }; answer: TimelinePage };
  'GET statuses/favoriters/ids': { params: { id?: Id; external_id?: Id; kind?: string; cursor?: string; count?: number; stringify_ids: true }; answer: IdPage };
  'GET statuses/retweeters/ids': { params: { id?: Id; external_id?: Id; cursor?: string; count?: number; stringify_ids: true }; answer: IdPage };
  'GET statuses/retweets/:id': { params: { id: Id; count?: number; tweet_mode?: string }; answer: Status[] };
  'GET notifications/list': { params: { count?: number; cursor?: string; types?: string[]; tweet_mode?: string }; answer: NotificationPage };
  'GET notifications/unread': { params: Record<string, never>; answer: UnreadCount };
  'POST notifications/mark': { params: { position: Id }; answer: UnreadCount };
  'GET channels/timeline': { params: { channel: string; count?: number; since_id?: Id; max_id?: Id; min_id?: Id; exclude_replies?: boolean; include_rts?: boolean; tweet_mode?: string }; answer: Status[] };
  'GET channels/timeline/ids': { params: { channel: string; count?: number; since_id?: Id; max_id?: Id; min_id?: Id; exclude_replies?: boolean; include_rts?: boolean }; answer: TimelinePage };
  'POST channels/follow': { params: { channel: string }; answer: Channel };
  'POST channels/unfollow': { params: { channel: string }; answer: Channel };
  'GET channels/followers/ids': { params: { channel: string; cursor?: string; count?: number; stringify_ids: true }; answer: IdPage };
  'GET channels/following': { params: { cursor?: string; count?: number }; answer: ChannelPage };
  'GET channels/show': { params: { channel: string }; answer: Channel };
  'POST channels/update': { params: { channel: string; closed?: boolean }; answer: Channel };
  'POST lists/create': { params: { name: string; description?: string; mode?: 'private' | 'public' }; answer: List };
  'POST lists/update': { params: { list_id: Id; name?: string; description?: string; mode?: 'private' | 'public' }; answer: List };
  'POST lists/destroy': { params: { list_id: Id }; answer: List };
  'POST lists/members/create': { params: { list_id: Id; user_id?: Id; screen_name?: string }; answer: List };
  'POST lists/members/create_all': { params: { list_id: Id; user_id?: Id[]; screen_name?: string[] }; answer: List };
  'POST lists/members/destroy': { params: { list_id: Id; user_id?: Id; screen_name?: string }; answer: List };
  'POST lists/members/destroy_all': { params: { list_id: Id; user_id?: Id[]; screen_name?: string[] }; answer: List };
  'GET lists/show': { params: { list_id: Id }; answer: List };
  'GET lists/list': { params: { user_id?: Id; screen_name?: string }; answer: List[] };
  'GET lists/ownerships': { params: { user_id?: Id; screen_name?: string; cursor?: string; count?: number }; answer: ListPage };
  'GET lists/members': { params: { list_id: Id; cursor?: string; count?: number }; answer: UserPage };
  'GET lists/members/show': { params: { list_id: Id; user_id?: Id; screen_name?: string }; answer: User };
  'GET lists/statuses': { params: { list_id: Id; count?: number; since_id?: Id; max_id?: Id; min_id?: Id; exclude_replies?: boolean; include_rts?: boolean; tweet_mode?: string }; answer: Status[] };
  'GET lists/statuses/ids': { params: { list_id: Id; count?: number; since_id?: Id; max_id?: Id; min_id?: Id; exclude_replies?: boolean; include_rts?: boolean }; answer: TimelinePage };
  'GET users/show': { params: { user_id?: Id; screen_name?: string }; answer: User };
  'GET users/lookup': { params: { user_id?: Id[]; screen_name?: string[] }; answer: User[] };
  'POST users/lookup': { params: { user_id?: Id[]; screen_name?: string[] }; answer: User[] };
  'GET account/verify_credentials': { params: Record<string, never>; answer: User };
  'POST account/update_profile': { params: { screen_name?: string; name?: string; protected?: boolean; data?: unknown }; answer: User };
  'GET changes': { params: { after?: string; count?: number; wait?: number }; answer: ChangePage };
}
