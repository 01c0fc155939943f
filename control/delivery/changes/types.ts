// How the change feed words each fact of the log.
import type { AnyFact, POST_FACTS } from '../../store/log/facts.js';
import { factEvents, type Change, type PostEvent } from '../../store/log/log.js';

export interface FeedChange {
  position: string;
  type: string;
  user_id?: string;
  target_id?: string;
  status_id?: string;
  external_id?: string;
  retweeted_status_id?: string;
  kind?: string;
  /** An id in the log, and a name in the feed. */
  channel?: string;
  closed?: boolean;
  list_id?: string;
  owner_id?: string;
  entry_id?: string;
  read_position?: string;
}

type FactType = AnyFact[0] | (typeof POST_FACTS)[number];
type Fields = readonly (keyof FeedChange)[];

const USER = ['user_id'] as const;
const USERS = ['user_id', 'target_id'] as const;
const POST = ['user_id', 'status_id', 'external_id', 'retweeted_status_id'] as const;
const REACTION = ['user_id', 'status_id', 'kind', 'external_id'] as const;
const LIST = ['user_id', 'list_id'] as const;
const ENTRY = ['kind', 'owner_id', 'entry_id'] as const;

/** The names of each fact's values, in order. */
const FIELDS: Record<FactType, Fields> = {
  follow: USERS,
  unfollow: USERS,
  request: USERS,
  unrequest: USERS,
  block: USERS,
  unblock: USERS,
  mute: USERS,
  unmute: USERS,
  post: POST,
  backdate: POST,
  edit: POST,
  delete: POST,
  react: REACTION,
  unreact: REACTION,
  profile: USER,
  protect: USER,
  unprotect: USER,
  mark: ['user_id', 'read_position'],
  subscribe: ['user_id', 'channel'],
  unsubscribe: ['user_id', 'channel'],
  channel_update: ['channel', 'closed'],
  list_create: LIST,
  list_update: LIST,
  list_destroy: LIST,
  enlist: ['list_id', 'target_id'],
  delist: ['list_id', 'target_id'],
  idlist_add: ENTRY,
  idlist_remove: ENTRY,
  import: ['kind'],
  suspend: USER,
  restore: USER,
  erase: USER,
};

/** Where the log's word is not the API's. */
const RENAMED: Partial<Record<string, string>> = {
  backdate: 'post',
  subscribe: 'channel_follow',
  unsubscribe: 'channel_unfollow',
  enlist: 'list_add',
  delist: 'list_remove',
};

export const CHANGE_TYPES = [...new Set(Object.keys(FIELDS).map((type) => RENAMED[type] ?? type))];

export type Told = readonly [type: string, ...values: (string | boolean | undefined)[]];

/** A repost's event has its original's external id, which must not pass for its own. */
const toldOf = ({ type, author, id, external, freed, original }: PostEvent): Told => [
  type,
  author,
  id,
  original === undefined ? (external ?? freed) : undefined,
  original,
];

/** In order. A transaction changes posts only once it has changed its lists. */
export const toldIn = (change: Change): Told[] => [
  ...(change.facts ?? []),
  ...factEvents(change).map(toldOf),
];

export function changeOf([type, ...values]: Told, position: string): FeedChange {
  const fields = FIELDS[type as FactType].map((name, at) => [name, values[at]] as const);
  return { position, type: RENAMED[type] ?? type, ...Object.fromEntries(fields) };
}
