import type { Write } from '../writes/write.js';
import { forbidden } from '../../base/errors.js';
import { Kind, type EntryRef } from '../../store/lists/list.js';

export interface GraphChange {
  action: 'create' | 'destroy';
  source: bigint;
  target: bigint;
  createdMs?: number;
}

/** A follow is an entry in each of two lists. */
export const followEntries = (source: bigint, target: bigint): [EntryRef, EntryRef] => [
  { kind: Kind.friends, owner: source, id: target },
  { kind: Kind.followers, owner: target, id: source },
];

/** Present while a block stands between the two, whoever made it. */
export const barEntry = (source: bigint, target: bigint): EntryRef => ({
  kind: Kind.bars,
  owner: source,
  id: target,
});

/** Applies all the changes in order, or none. Gives whether each changed anything. */
export function changeFollows(changes: readonly GraphChange[]): Write<boolean[]> {
  const creations = changes.filter(({ action }) => action === 'create');
  const probes = changes.flatMap(({ source, target }) => followEntries(source, target));
  return {
    probes,
    peeks: creations.map(({ source, target }) => barEntry(source, target)),
    apply({ drafts }) {
      drafts.refuseWithheld(probes);
      for (const { source, target } of creations) {
        if (source === target) throw forbidden(`User ${source} cannot follow themselves.`, 158);
        if (drafts.holds(barEntry(source, target))) {
          throw forbidden(`A block stands between users ${source} and ${target}.`, 162);
        }
      }
      const now = Date.now();
      return changes.map(({ action, source, target, createdMs = now }) =>
        followEntries(source, target)
          .map((entry) => {
            const list = drafts.list(entry);
            return action === 'create' ? list.add(entry.id, createdMs) : list.remove(entry.id);
          })
          .some(Boolean),
      );
    },
  };
}
