// What one file holds, whether it is exported or imported.
import { Kind } from '../../store/lists/list.js';

const LIST_KINDS = { follows: Kind.friends, blocks: Kind.blocks, mutes: Kind.mutes };

export type PairKind = { type: keyof typeof LIST_KINDS } | { type: 'list'; name: string };
export type DataKind = PairKind | { type: 'users' } | { type: 'posts' };

export const nameOf = (kind: DataKind): string =>
  kind.type === 'list' ? `list:${kind.name}` : kind.type;

/** The kind of the list in which a pair's first id keeps its second. */
export const listKindOf = (kind: PairKind): string =>
  kind.type === 'list' ? kind.name : LIST_KINDS[kind.type];
