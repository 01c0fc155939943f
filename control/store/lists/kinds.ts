// The kinds of list. Paging, warming, verifying, account jobs, import and export all read these
// rows, so a new kind is a row here, its rule in social/graph, and its routes.

interface Row<Name, Fact> {
  /** Stored, so it never changes. native/sk_key.h has the same for those the module serves. */
  letter: string;
  /** If so, the list is closed while its owner is suspended, and emptied by an erasure. */
  ownerIsUser: boolean;
  /** If so, a suspended or erased user is taken out of every list of the kind. */
  idsAreUsers: boolean;
  /** The other side of an edge: A's list holds B exactly while B's list of that kind holds A. */
  opposite?: Name;
  /** With no opposite, a list of B's that has at least every A who holds B. Saves a scan. */
  holdersIn?: Name;
  /** With neither, the table `holders` tells whose lists hold an id. */
  indexed?: boolean;
  /** Who may page it. `setting`: whoever the setting `reads` admits. */
  readers: 'setting' | 'owner' | 'service' | 'nobody';
  /** It keeps its ids' posts from its owner, so a suspension empties it last. */
  shields?: boolean;
  /** A suspension leaves it as it is. Only for a kind that nobody reads, and its own opposite. */
  outlastsSuspension?: boolean;
  /** It stands for many kinds, each stored as the letter and a name: `like` makes `Llike`. */
  named?: boolean;
  /** It is made from posts, and like them changes only under the log's lock. */
  ofPosts?: boolean;
  /** What the log calls the making and the ending of an edge. Only on the side of who acts. */
  facts?: Readonly<Record<'create' | 'destroy', Fact>>;
  /** Its name as `--kind` of import and export, and what a file calls the owner and the id. */
  file?: { name: string; roles: readonly [owner: string, id: string] };
}

const BETWEEN_USERS = { ownerIsUser: true, idsAreUsers: true } as const;
const THINGS_OF_A_USER = { ownerIsUser: true, idsAreUsers: false } as const;
const USERS_OF_A_THING = { ownerIsUser: false, idsAreUsers: true, readers: 'setting' } as const;

/**
 * Account jobs go through the rows in order and store their place, so a new row goes last. Its
 * names take a hyphen, which no application's list can have.
 */
const ROWS = {
  followers: { letter: 'F', ...BETWEEN_USERS, opposite: 'friends', readers: 'setting' },
  friends: {
    letter: 'G',
    ...BETWEEN_USERS,
    opposite: 'followers',
    readers: 'setting',
    facts: { create: 'follow', destroy: 'unfollow' },
    file: { name: 'follows', roles: ['follower', 'followed'] },
  },
  blocks: {
    letter: 'B',
    ...BETWEEN_USERS,
    holdersIn: 'bars',
    readers: 'owner',
    shields: true,
    facts: { create: 'block', destroy: 'unblock' },
    file: { name: 'blocks', roles: ['blocker', 'blocked'] },
  },
  mutes: {
    letter: 'M',
    ...BETWEEN_USERS,
    indexed: true,
    readers: 'owner',
    shields: true,
    facts: { create: 'mute', destroy: 'unmute' },
    file: { name: 'mutes', roles: ['muter', 'muted'] },
  },
  /** Those whom the owner blocks or is blocked by. They must hold throughout a restoration. */
  bars: {
    letter: 'K',
    ...BETWEEN_USERS,
    opposite: 'bars',
    readers: 'nobody',
    outlastsSuspension: true,
  },
  'incoming-requests': {
    letter: 'Q',
    ...BETWEEN_USERS,
    opposite: 'outgoing-requests',
    readers: 'owner',
  },
  'outgoing-requests': {
    letter: 'O',
    ...BETWEEN_USERS,
    opposite: 'incoming-requests',
    readers: 'owner',
    facts: { create: 'request', destroy: 'unrequest' },
  },
  'post-reposters': { letter: 'T', ...USERS_OF_A_THING, ofPosts: true },
  'post-reactors': { letter: 'L', ...USERS_OF_A_THING, opposite: 'post-reactions', named: true },
  /** The posts that a user has reacted to. They are read as a timeline, by id. */
  'post-reactions': {
    letter: 'Y',
    ...THINGS_OF_A_USER,
    opposite: 'post-reactors',
    readers: 'nobody',
    named: true,
    facts: { create: 'react', destroy: 'unreact' },
  },
  'channel-followers': { letter: 'J', ...USERS_OF_A_THING, opposite: 'channel-follows' },
  'channel-follows': {
    letter: 'H',
    ...THINGS_OF_A_USER,
    opposite: 'channel-followers',
    readers: 'owner',
    facts: { create: 'subscribe', destroy: 'unsubscribe' },
  },
  'list-members': {
    letter: 'E',
    ...USERS_OF_A_THING,
    opposite: 'list-memberships',
    facts: { create: 'enlist', destroy: 'delist' },
  },
  'list-memberships': {
    letter: 'A',
    ...THINGS_OF_A_USER,
    opposite: 'list-members',
    readers: 'nobody',
  },
} as const;

export type KindName = keyof typeof ROWS;

type Facts = Extract<(typeof ROWS)[KindName], { facts: object }>['facts'];

export type EdgeFact = Facts[keyof Facts];

export interface KindRow extends Row<KindName, EdgeFact> {
  name: string;
}

/** The built-in kinds, by name. */
export const KINDS = Object.fromEntries(
  Object.entries(ROWS).map(([name, row]): [string, KindRow] => [name, { name, ...row }]),
) as Readonly<Record<KindName, KindRow>>;

export const KIND_ROWS: readonly KindRow[] = Object.values(KINDS);

const BY_LETTER = new Map(KIND_ROWS.map((row) => [row.letter, row]));

export const isApplicationKind = (kind: string): boolean => /^[a-z_]{1,32}$/.test(kind);

/** Whether the kind's ids are the application's, and not Skein's own. */
export const hasAppIds = (kind: string): boolean =>
  isApplicationKind(kind) || rowOfKind(kind)?.idsAreUsers === true;

/** An application's own list is stored under its name, and Skein knows nothing of its ids. */
export const applicationKind = (name: string): KindRow => ({
  name: `list:${name}`,
  letter: name,
  ownerIsUser: false,
  idsAreUsers: false,
  readers: 'service',
  file: { name: `list:${name}`, roles: ['owner', 'id'] },
});

/** One of the kinds that a `named` row stands for. With no name, the row itself. */
export const withName = (row: KindRow, name: string): KindRow =>
  name === '' ? row : { ...row, letter: row.letter.charAt(0) + name };

export const nameIn = ({ letter }: KindRow): string => letter.slice(1);

export const oppositeOf = (row: KindRow): KindRow | undefined =>
  row.opposite && withName(KINDS[row.opposite], nameIn(row));

/** SQL: the column `kind` is one of those that a `named` row stands for. */
export const anyNameSql = ({ letter }: KindRow): string => `kind LIKE '${letter.charAt(0)}%'`;

/** The row of a stored kind. Undefined for what is no list of ids, such as an outbox. */
export function rowOfKind(kind: string): KindRow | undefined {
  const row = BY_LETTER.get(kind.charAt(0));
  if (row) return withName(row, kind.slice(1));
  return isApplicationKind(kind) ? applicationKind(kind) : undefined;
}
