// What a kind's edges need besides their two sides. A kind that needs nothing has no rule.
import { applyEdge, sidesOf, type Edge, type EdgeChange } from '../../store/lists/edges.js';
import { KIND_ROWS, KINDS, type KindName, type KindRow } from '../../store/lists/kinds.js';
import { EMPTY_LIST, Kind, type EntryRef } from '../../store/lists/list.js';
import { GUARDED_KINDS } from '../../store/lists/queries.js';
import { endReposts, guardOutboxes, thinReposts } from '../posts/blocks.js';
import type { Transaction } from '../writes/write.js';

interface Rule {
  /** The act, as messages name it. */
  verb?: string;
  /** The error code that refuses an edge from a user to themselves. */
  selfCode?: number;
  /** A block ends such edges both ways, and refuses new ones. */
  partedByBlock?: boolean;
  /** Work on the edges to be made that is too long for their transaction, and so goes before it. */
  clearWay?: typeof thinReposts;
  /** The entries that `accompany` asks about or changes. */
  probes?: (edge: Edge) => EntryRef[];
  /** Further edits, made just before the edge's own. It may call `defer`. */
  accompany?(transaction: Transaction, change: EdgeChange, now: number): void;
}

const bothWays = ({ source, target }: Edge): Edge[] => [
  { source, target },
  { source: target, target: source },
];

const blockInReturn = ({ source, target }: Edge): EntryRef => ({
  kind: Kind.blocks,
  owner: target,
  id: source,
});

/**
 * A block bars the two users from each other until neither blocks the other. It locks the lists
 * that it parts, so a write to one of those needs no lock to see the bar.
 */
const blocks: Rule = {
  verb: 'block',
  // Blocking oneself would hide one's own home.
  selfCode: 147,
  clearWay: thinReposts,
  probes: (block) => [
    blockInReturn(block),
    ...sidesOf(KINDS.bars, block),
    ...PARTED_KINDS.flatMap((kind) => bothWays(block).flatMap((edge) => sidesOf(kind, edge))),
  ],
  accompany({ drafts, defer }, block, now) {
    const { action, source, target } = block;
    const own = drafts.list({ kind: Kind.blocks, owner: source });
    // The target's cached blockers follow its bars, which a block in return leaves as they are.
    if (own.has(target) === (action === 'destroy'))
      drafts.list({ kind: Kind.bars, owner: target }).touch();
    if (action === 'destroy') {
      if (!drafts.holds(blockInReturn(block))) applyEdge(drafts, KINDS.bars, block, now);
      return;
    }
    for (const kind of PARTED_KINDS) {
      for (const edge of bothWays(block))
        applyEdge(drafts, kind, { ...edge, action: 'destroy' }, now);
    }
    applyEdge(drafts, KINDS.bars, block, now);
    defer(endReposts, block);
    if (own.summary.next > EMPTY_LIST.next) return;
    // From a user's first block on, the module asks who reads that user's pages.
    for (const kind of GUARDED_KINDS) drafts.list({ kind, owner: source }).touch();
    defer(guardOutboxes, source);
  },
};

const RULES: Partial<Record<KindName, Rule>> = {
  friends: { verb: 'follow', selfCode: 158, partedByBlock: true },
  'outgoing-requests': { verb: 'request', partedByBlock: true },
  blocks,
  mutes: { verb: 'mute', selfCode: 271 },
};

export const ruleOf = ({ name }: KindRow): Rule => RULES[name as KindName] ?? {};

export const PARTED_KINDS = KIND_ROWS.filter((kind) => ruleOf(kind).partedByBlock);
