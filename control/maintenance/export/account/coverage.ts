// Every table, and every kind of list and of timeline, is either in an account's export or left out
// of it. A test fails on one that is neither.
import type { KindName } from '../../../store/lists/kinds.js';

export const TABLES_EXPORTED = [
  'withheld_accounts',
  'users',
  'posts',
  'timelines',
  'entries',
  'hidden_entries',
  'channels',
  'curated_lists',
  'notices',
  'notice_marks',
  'text_ids',
];

const NOT_BY_ACCOUNT = 'it holds nothing of any account';
const OF_SUBSCRIBERS = "a feed's subscribers are others, and their callbacks are secrets";
const WORK_OWED = 'it is work still owed, and goes when that is done';

/** With the reason. */
export const TABLES_LEFT_OUT = new Map([
  ['lists', 'it counts what is exported'],
  ['holders', 'it would tell who mutes the account'],
  ['notice_groups', 'it sums up notices'],
  ['pulled_authors', 'it follows from the number of followers'],
  ['idempotency_keys', 'it holds only hashes of requests whose posts are exported'],
  ['imported_posts', 'it holds only hashes of posts that are exported'],
  ['feed_dates', 'it holds only a hash of posts that are exported'],
  ['post_outcomes', 'it is by ticket, and names no account'],
  ['change_log', "it is short-lived, and mixes everybody's acts"],
  ['hot_lists', 'it describes the traffic of one deployment'],
  ['jobs', "it tells of an operator's latest work"],
  ['erased_follows', WORK_OWED],
  ['owed_privacy', WORK_OWED],
  ['owed_id_lists', WORK_OWED],
  ['notice_reviews', WORK_OWED],
  ['hub_subscriptions', OF_SUBSCRIBERS],
  ['hub_requests', OF_SUBSCRIBERS],
  ['hub_jobs', OF_SUBSCRIBERS],
  ['hub_payloads', OF_SUBSCRIBERS],
  ['provider_keys', NOT_BY_ACCOUNT],
  ['change_feed_start', NOT_BY_ACCOUNT],
  ['running_imports', NOT_BY_ACCOUNT],
  ['hub_topics', NOT_BY_ACCOUNT],
  ['hub_state', NOT_BY_ACCOUNT],
  ['notifier_state', NOT_BY_ACCOUNT],
  ['site_state', NOT_BY_ACCOUNT],
  ['log_head', NOT_BY_ACCOUNT],
  ['schema_versions', NOT_BY_ACCOUNT],
]);

/** The account's own lists of users, each with the type of its lines. */
export const USER_LISTS = new Map<KindName, string>([
  ['friends', 'following'],
  ['followers', 'follower'],
  ['outgoing-requests', 'outgoing_request'],
  ['incoming-requests', 'incoming_request'],
  ['blocks', 'block'],
  ['mutes', 'mute'],
]);

export const KINDS_EXPORTED: KindName[] = [
  ...USER_LISTS.keys(),
  'post-reactions',
  'channel-follows',
  'list-members',
  'list-memberships',
];

export const KINDS_LEFT_OUT = new Map<KindName, string>([
  ['bars', 'it would tell who blocks the account'],
  ['post-reposters', "the account's reposts are among its posts"],
  ['post-reactors', "the account's reactions are exported from their other side"],
  ['channel-followers', "the account's follows are exported from their other side"],
]);

export const TIMELINES_EXPORTED = ['posts'];

/** They hold the posts of others, and those of the account a second time. */
export const TIMELINES_LEFT_OUT = ['mentions', 'replies', 'conversation'];
