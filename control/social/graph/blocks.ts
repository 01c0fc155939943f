import type { Write } from '../writes/write.js';
import { forbidden } from '../../base/errors.js';
import { Kind, type EntryRef } from '../../store/lists/list.js';
import { endReposts } from '../posts/blocks.js';
import { followEntries, type GraphChange } from './follows.js';

/** Blocking oneself would hide one's own home. */
function refuseSelf(changes: readonly GraphChange[], verb: string, code: number): void {
  for (const { action, source, target } of changes) {
    if (action === 'create' && source === target) {
      throw forbidden(`User ${source} cannot ${verb} themselves.`, code);
    }
  }
}

function blockEntries({ source, target }: GraphChange) {
  const both = (kind: string): [EntryRef, EntryRef] => [
    { kind, owner: source, id: target },
    { kind, owner: target, id: source },
  ];
  const [block, answer] = both(Kind.blocks);
  const follows = [...followEntries(source, target), ...followEntries(target, source)];
  return { block, answer, bars: both(Kind.bars), follows };
}

/**
 * A block ends the follows both ways, and bars the two users from each other until neither blocks
 * the other. It locks both their lists of friends, so a follow needs no lock to see the bar.
 */
export function changeBlocks(changes: readonly GraphChange[]): Write<boolean[]> {
  const probes = changes.flatMap((change) => Object.values(blockEntries(change)).flat());
  return {
    probes,
    defers: true,
    apply({ drafts, defer }) {
      drafts.refuseWithheld(probes);
      refuseSelf(changes, 'block', 147);
      const now = Date.now();
      return changes.map((change) => {
        const { block, answer, bars, follows } = blockEntries(change);
        const { action, createdMs = now } = change;
        if (action === 'destroy') {
          if (!drafts.holds(answer)) for (const bar of bars) drafts.list(bar).remove(bar.id);
          return drafts.list(block).remove(block.id);
        }
        defer(endReposts, change);
        for (const follow of follows) drafts.list(follow).remove(follow.id);
        for (const bar of bars) drafts.list(bar).add(bar.id, createdMs);
        return drafts.list(block).add(block.id, createdMs);
      });
    },
  };
}

export function changeMutes(changes: readonly GraphChange[]): Write<boolean[]> {
  const probes = changes.map(({ source, target }) => ({
    kind: Kind.mutes,
    owner: source,
    id: target,
  }));
  // The target's own list is locked only to hold off a suspension.
  const locks = changes.map(({ target }) => ({ kind: Kind.mutes, owner: target }));
  return {
    probes,
    locks,
    apply({ drafts }) {
      drafts.refuseWithheld([...probes, ...locks]);
      refuseSelf(changes, 'mute', 271);
      const now = Date.now();
      return changes.map(({ action, source, target, createdMs = now }) => {
        const mutes = drafts.list({ kind: Kind.mutes, owner: source });
        return action === 'create' ? mutes.add(target, createdMs) : mutes.remove(target);
      });
    },
  };
}
