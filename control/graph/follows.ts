import type { Write } from '../changes/commit.js';
import { forbidden } from '../errors.js';
import { Kind, type EntryRef } from '../lists/list.js';

export interface FollowChange {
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

/** Applies all the changes in order, or none. Gives whether each changed anything. */
export function changeFollows(changes: readonly FollowChange[]): Write<boolean[]> {
  return {
    probes: changes.flatMap(({ source, target }) => followEntries(source, target)),
    apply(drafts) {
      for (const { action, source, target } of changes) {
        if (action === 'create' && source === target) {
          throw forbidden(`User ${String(source)} cannot follow themselves.`, 158);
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
