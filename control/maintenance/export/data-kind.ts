// What one file holds, whether it is exported or imported.
import { shownAccountsSql } from '../../social/visibility/accounts.js';
import { isApplicationKind, KIND_ROWS, KINDS, type KindRow } from '../../store/lists/kinds.js';

/** The kind of the list in which a pair's first id keeps its second. */
export type PairKind = KindRow & Required<Pick<KindRow, 'file'>>;

const LATER_KINDS = ['posts', 'post-reactions', 'channel-follows', 'list-members'] as const;

export type DataKind = PairKind | 'users' | (typeof LATER_KINDS)[number];

export const PAIR_KINDS = KIND_ROWS.filter((row): row is PairKind => row.file !== undefined);

/** In the order that messages name them. */
export const DATA_KINDS = (PAIR_KINDS as DataKind[]).toSpliced(1, 0, 'users').concat(LATER_KINDS);

export const nameOf = (kind: DataKind): string => (isPairs(kind) ? kind.file.name : kind);

export const isPairs = (kind: DataKind): kind is PairKind => typeof kind === 'object';

export const isIdList = (kind: DataKind): boolean =>
  isPairs(kind) && isApplicationKind(kind.letter);

export const KIND_NAMES = DATA_KINDS.map(nameOf).join(', ');

/** What a file holds unless told otherwise, and what the formats for graphs describe. */
export const isFollows = (kind: DataKind): boolean => nameOf(kind) === KINDS.friends.file?.name;

/** Those of a pair's two that are users. */
export const usersAmong = <T>({ ownerIsUser, idsAreUsers }: KindRow, owner: T, id: T): T[] => [
  ...(ownerIsUser ? [owner] : []),
  ...(idsAreUsers ? [id] : []),
];

/** SQL: the pair in the row of this name has no user who is withheld. */
export const shownPairSql = (kind: KindRow, row: string): string =>
  shownAccountsSql(...usersAmong(kind, `${row}.owner`, `${row}.id`)) || 'TRUE';

export const FORMATS = ['csv', 'jsonl'] as const;
