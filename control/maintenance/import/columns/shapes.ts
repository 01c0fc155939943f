import { isIdList, isPairs, type PairKind } from '../../export/data-kind.js';
import type { ImportOptions } from '../options.js';
import { bestColumn, columnsNamed, EXTERNAL_ID_NAMES, foldName, idNames } from './names.js';

/** What a kind of import wants from a table. */
export interface Shape {
  /** The fields, in the order of a file without a header and of --columns. */
  fields: string[];
  /** How many of the first fields hold ids. */
  ids: number;
  /** How many of the first fields a file must have. */
  required: number;
  /** How many of the first fields a file with no header has, if not all. */
  unnamed?: number;
  /** Whether rows may carry a time. */
  timed: boolean;
  /** Whether a file with no header may have columns beyond the fields. */
  extraColumns: boolean;
  /** Gives each field's column (-1 if absent), or nothing unless the header is clear. */
  match(names: string[]): number[] | undefined;
}

const party = (words: string) => new RegExp(`^(?:${words})(?:user|node|account)?(?:id|idstr)?$`);

const SOURCE = 'source|src|from';
const TARGET = 'target|tgt|dst|dest|destination|to';
const SOMEONE = /^(?:user|account|member|u)(?:id|idstr)?$/;
// Numbered columns say no more than a file without a header does.
const numbered = (n: number) => new RegExp(`^(?:node|nodeid|id|vertex|v|col|column)${n}$`);

const clear = (columns: number[]) =>
  columns.every((column) => column >= 0) && new Set(columns).size === columns.length
    ? columns
    : undefined;

/** Other words for a role. Those of a later entry count only if no column has an earlier one. */
const SYNONYMS: Record<string, string[]> = {
  follower: ['fan|subscriber'],
  followed: ['leader', 'following|follows|friend'],
};

function namesOfRole(role: string, usual: string): RegExp[] {
  const [best, ...others] = SYNONYMS[role] ?? [];
  return [[foldName(role), usual, best].filter(Boolean).join('|'), ...others].map(party);
}

const pairShape = ({ file }: PairKind, match: Shape['match']): Shape => {
  return { fields: [...file.roles], ids: 2, required: 2, timed: true, extraColumns: true, match };
};

/** From "blocker" and "blocked" come "blocked by" and "blockee" too. */
function edgeShape(kind: PairKind): Shape {
  const [actor, object] = kind.file.roles;
  const sourceNames = namesOfRole(actor, `${SOURCE}|${foldName(object)}by`);
  const targetNames = namesOfRole(object, `${TARGET}|${foldName(object).replace(/ed$/, 'ee')}`);
  return pairShape(kind, (names) => {
    const source = bestColumn(names, ...sourceNames);
    const target = bestColumn(names, ...targetNames);
    if (source === -1 && target === -1) {
      return clear([bestColumn(names, numbered(1)), bestColumn(names, numbered(2))]);
    }
    // In "user_id,follower_id" the column with a role gives the other its own.
    const other = bestColumn(names, SOMEONE);
    return clear([source === -1 ? other : source, target === -1 ? other : target]);
  });
}

const OWNER = /^(?:list)?owner(?:id|idstr)?$/;
const MEMBER = /^(?:item|member|entry)(?:id|idstr)?$/;
const ID = /^id(?:s|str)?$/;

const listOfOneOwner: Shape = {
  fields: ['id'],
  ids: 1,
  required: 1,
  timed: true,
  extraColumns: false,
  match(names) {
    if (columnsNamed(names, OWNER).length > 0) return undefined;
    return clear([bestColumn(names, MEMBER, ID, /id$/)]);
  },
};

const users: Shape = {
  fields: ['id', 'screen_name', 'name', 'protected', 'data'],
  ids: 1,
  required: 2,
  unnamed: 3,
  timed: false,
  extraColumns: true,
  match(names) {
    const id = bestColumn(names, /^idstr$/, /^(?:user|account|u)id$/, /^id$/);
    const screenName = bestColumn(
      names,
      /^screenname$/,
      /^(?:username|handle|login|nick(?:name)?)$/,
    );
    const name = bestColumn(names, /^(?:display|full|real)name$/, /^name$/);
    // Any further column that tells of protection is read too: see hidden.ts.
    const others = [name, names.indexOf('protected'), bestColumn(names, /^(?:profile)?data$/)];
    return clear([id, screenName]) && !others.includes(NaN)
      ? [id, screenName, ...others]
      : undefined;
  },
};

const REACTOR = [...idNames('reactor|liker|likedby'), ...idNames('user|account|actor'), /^uid$/];

const reactions: Shape = {
  fields: ['user', 'external_id', 'kind', 'skein_id'],
  ids: 2,
  required: 2,
  unnamed: 3,
  timed: true,
  extraColumns: true,
  match(names) {
    const user = bestColumn(names, ...REACTOR);
    const skeinId = bestColumn(names, /^(?:post)?skeinid$/);
    const named = bestColumn(names, ...EXTERNAL_ID_NAMES, /^(?:post|tweet)$/);
    // Ahead of the user or beside another id, a bare `id` is rather the row's own.
    const [bare = -1, rival] = columnsNamed(names, /id$/).filter((column) => column !== user);
    const isPost = names[bare] === 'id' && bare > user && rival === undefined;
    const externalId = named === -1 && isPost ? bare : named;
    const kind = bestColumn(
      names,
      /^(?:reaction)?kind$/,
      /^reaction(?:type|name)?$/,
      /^(?:type|emoji)$/,
    );
    const columns = [user, externalId, kind, skeinId];
    const isClear = user >= 0 && Math.max(externalId, skeinId) >= 0 && !columns.includes(NaN);
    return isClear ? columns : undefined;
  },
};

export const closedColumn = (names: string[]): number =>
  bestColumn(names, /^(?:channel)?(?:is)?closed$/, /^(?:channel)?(?:is)?private$/);

const channelFollows: Shape = {
  fields: ['user', 'channel', 'closed'],
  ids: 1,
  required: 2,
  timed: true,
  extraColumns: true,
  match(names) {
    const user = bestColumn(names, ...idNames('follower|subscriber|member'), SOMEONE, /^uid$/);
    const channel = bestColumn(names, /^channel(?:name)?$/, /^channelid$/);
    const closed = closedColumn(names);
    return Number.isNaN(closed) ? undefined : clear([user, channel])?.concat(closed);
  },
};

const listMembers: Shape = {
  fields: ['owner', 'name', 'member', 'mode', 'description', 'namesake'],
  ids: 1,
  required: 2,
  unnamed: 5,
  timed: true,
  extraColumns: true,
  match(names) {
    const roles = [bestColumn(names, OWNER), bestColumn(names, ...idNames('member|memberuser'))];
    if (Math.max(...roles) === -1) return undefined;
    // Beside one named role, `user_id` takes the other.
    const someone = bestColumn(names, ...idNames('user|account'));
    const [owner = -1, member = -1] = roles.map((column) => (column === -1 ? someone : column));
    const name = bestColumn(names, /^list(?:name|title)$/, /^(?:name|title)$/, /^list$/);
    const others = [
      member,
      bestColumn(names, /^(?:list)?mode$/, /^(?:list)?(?:visibility|privacy)$/),
      bestColumn(names, /^(?:list)?description$/),
      names.indexOf('namesake'),
    ];
    return others.includes(NaN) ? undefined : clear([owner, name])?.concat(others);
  },
};

/** Posts have a reader of their own. */
const SHAPES = {
  users,
  'post-reactions': reactions,
  'channel-follows': channelFollows,
  'list-members': listMembers,
};

export function shapeOf({ kind, owner }: ImportOptions): Shape {
  if (!isPairs(kind)) return SHAPES[kind as keyof typeof SHAPES];
  if (!isIdList(kind)) return edgeShape(kind);
  if (owner !== undefined) return listOfOneOwner;
  return pairShape(kind, (names) =>
    clear([bestColumn(names, OWNER), bestColumn(names, MEMBER, ID)]),
  );
}
