import type { Summary } from '../../base/addon.js';
import { isApplicationKind, KIND_ROWS, rowOfKind, type KindName } from './kinds.js';

export interface ListRef {
  kind: string;
  owner: bigint;
}

export interface EntryRef extends ListRef {
  id: bigint;
}

/** The letter of each built-in kind of list. */
export const Kind = Object.fromEntries(
  KIND_ROWS.map(({ name, letter }) => [name, letter]),
) as Readonly<Record<KindName, string>>;

/** Cached values that are no lists of ids. native/sk_key.h has the same letters, all but `curatedList`. */
export const InnerKind = {
  outbox: 'P',
  inbox: 'I',
  status: 'S',
  profile: 'U',
  nameHolder: 'N',
  feedDate: 'D',
  blockers: 'V',
  hidden: 'W',
  text: 'X',
  curatedList: 'Z',
} as const;

/** Whether the owner of a list or a timeline is one of the application's ids, and not Skein's own. */
export function hasAppOwner({ kind, owner }: ListRef): boolean {
  // A channel's timeline is under its negated id.
  if (kind === InnerKind.outbox) return owner >= 0n;
  return (
    kind === InnerKind.inbox || isApplicationKind(kind) || rowOfKind(kind)?.ownerIsUser === true
  );
}

export const isPagedKind = (kind: string): boolean =>
  (rowOfKind(kind)?.readers ?? 'nobody') !== 'nobody';

/** A post's row in `lists` that counts its replies. They are in `timelines`, as an outbox's posts are. */
export const REPLY_COUNT = 'R';

/** SQL for `isPagedKind` of the column `kind`. */
export const PAGED_KIND_SQL = `LEFT(kind, 1) NOT IN ('${[
  InnerKind.outbox,
  REPLY_COUNT,
  ...Object.values(Kind),
]
  .filter((kind) => !isPagedKind(kind))
  .join("', '")}')`;

export const MAX_ID = 2n ** 63n - 1n;

export const EMPTY_LIST: Readonly<Summary> = {
  version: 0,
  count: 0,
  oldest: 0,
  newest: 0,
  next: 2,
};

export function parseId(text: string): bigint | undefined {
  if (!/^\d{1,19}$/.test(text)) return undefined;
  const id = BigInt(text);
  return id <= MAX_ID ? id : undefined;
}

export const listName = (list: ListRef): string => `${list.kind}:${list.owner}`;

export const isKind = (text: string): boolean =>
  /^(?:[A-Z][a-z\d_]{0,31}|[a-z_]{1,32})$/.test(text);

export function quotedKind(kind: string): string {
  if (!isKind(kind)) throw new Error(`Not a list kind: ${kind}`);
  return `'${kind}'`;
}

/** SQL text. Statements about thousands of lists are too costly to build from placeholders. */
export const listValues = (list: ListRef): string => `${list.owner},${quotedKind(list.kind)}`;

export const listCondition = (list: ListRef): string =>
  `owner=${list.owner} AND kind=${quotedKind(list.kind)}`;
