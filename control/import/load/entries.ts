import { commitWrites, type Write } from '../../changes/commit.js';
import { Kind, type EntryRef } from '../../lists/list.js';
import type { SqlPool } from '../../sql/pool.js';
import type { Observer } from '../report.js';

export interface NewEntry extends EntryRef {
  createdMs: number;
}

/** Adds the entries in order, and gives how many were new. */
export type AddEntries = (entries: NewEntry[]) => Write<number>;

// Large chunks visit each list less often, but a write to one of their lists must wait for them.
const CHUNK_MS = { alone: 2000, amongWriters: 250 };
const SMALLEST_CHUNK = 2000;
const LARGEST_CHUNK = 80_000;
/** Memory goes with the lists that a chunk changes, here and in whoever settles it. */
const LISTS_PER_CHUNK = 40_000;

/** Takes the friends' side. The two sides commit together, so its probe answers for both. */
export const addFollows: AddEntries = (friends) => ({
  probes: friends,
  locks: Array.from(new Set(friends.map(({ id }) => id)), (owner) => ({
    kind: Kind.followers,
    owner,
  })),
  apply(drafts) {
    let added = 0;
    for (const friend of friends) {
      const { owner, id, createdMs } = friend;
      if (!drafts.list(friend).add(id, createdMs)) continue;
      drafts.list({ kind: Kind.followers, owner: id }).append(owner, createdMs);
      added++;
    }
    return added;
  },
});

export const addToLists: AddEntries = (entries) => ({
  probes: entries,
  apply: (drafts) =>
    entries.filter((entry) => drafts.list(entry).add(entry.id, entry.createdMs)).length,
});

/**
 * Commits the entries oldest first, a chunk at a time. What an interrupted run leaves is thus a
 * prefix, which the next run passes over, ending in the same order. Gives how many were new.
 */
export async function loadEntries(
  pool: SqlPool,
  entries: Iterable<NewEntry>,
  total: number,
  write: AddEntries,
  observer: Observer,
): Promise<number> {
  let [done, added, size] = [0, 0, SMALLEST_CHUNK];
  let lastSeq: number | undefined;
  let chunk: NewEntry[] = [];
  observer.progress({ phase: 'loading', done, total });
  for (const next of entries) {
    chunk.push(next);
    if (chunk.length < size && done + chunk.length < total) continue;

    const started = performance.now();
    const { outcomes, seq, entry } = await commitWrites(pool, [write(chunk)]);
    const alone = lastSeq === undefined || seq === lastSeq + (entry ? 1 : 0);
    const allowed = alone ? CHUNK_MS.alone : CHUNK_MS.amongWriters;
    const fitting = (size * allowed) / (performance.now() - started);
    const roomy = (size * LISTS_PER_CHUNK) / (entry?.change.lists.length ?? 1);
    size = Math.max(SMALLEST_CHUNK, Math.min(fitting, roomy, size * 4, LARGEST_CHUNK));
    lastSeq = seq;
    for (const outcome of outcomes) {
      if ('refusal' in outcome) throw outcome.refusal;
      added += outcome.value;
    }
    done += chunk.length;
    chunk = [];
    observer.progress({ phase: 'loading', done, total });
    await observer.committed(seq);
  }
  return added;
}
