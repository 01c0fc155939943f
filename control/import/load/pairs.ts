import { commitWrites, type Write } from '../../changes/commit.js';
import { followEntries } from '../../graph/follows.js';
import type { SqlPool } from '../../sql/pool.js';
import type { Observer } from '../report.js';
import type { Pair, PairSpool } from '../spool/pairs.js';

/** Adds the pairs in order, and gives how many were new. */
export type AddPairs = (pairs: Pair[], createdMs: (pair: Pair) => number) => Write<number>;

// Large chunks visit each list less often, but a write to one of their lists must wait for them.
const CHUNK_MS = { alone: 2000, amongWriters: 250 };
const SMALLEST_CHUNK = 2000;
const LARGEST_CHUNK = 100_000;

export const addFollows: AddPairs = (pairs, createdMs) => {
  const follows = pairs.map((pair) => {
    const [friend, follower] = followEntries(pair.from, pair.to);
    return { friend, follower, at: createdMs(pair) };
  });
  return {
    // The two sides of a follow commit together, so one probe answers for both.
    probes: follows.map(({ friend }) => friend),
    locks: follows.map(({ follower }) => follower),
    apply(drafts) {
      let added = 0;
      for (const { friend, follower, at } of follows) {
        if (!drafts.list(friend).add(friend.id, at)) continue;
        drafts.list(follower).append(follower.id, at);
        added++;
      }
      return added;
    },
  };
};

export const addToLists =
  (kind: string): AddPairs =>
  (pairs, createdMs) => {
    const entries = pairs.map((pair) => ({
      kind,
      owner: pair.from,
      id: pair.to,
      at: createdMs(pair),
    }));
    return {
      probes: entries,
      apply: (drafts) =>
        entries.filter((entry) => drafts.list(entry).add(entry.id, entry.at)).length,
    };
  };

/**
 * Commits the pairs oldest first, a chunk at a time. What an interrupted run leaves is thus a
 * prefix, which the next run passes over, ending in the same order. Gives how many were new.
 */
export async function loadPairs(
  pool: SqlPool,
  spool: PairSpool,
  write: (pairs: Pair[]) => Write<number>,
  observer: Observer,
): Promise<number> {
  let [done, added, size] = [0, 0, SMALLEST_CHUNK];
  let lastSeq: number | undefined;
  let chunk: Pair[] = [];
  observer.progress({ phase: 'loading', done, total: spool.count });
  for (const pair of spool.sorted()) {
    chunk.push(pair);
    if (chunk.length < size && done + chunk.length < spool.count) continue;

    const started = performance.now();
    const { outcomes, seq, entry } = await commitWrites(pool, [write(chunk)]);
    const alone = lastSeq === undefined || seq === lastSeq + (entry ? 1 : 0);
    const allowed = alone ? CHUNK_MS.alone : CHUNK_MS.amongWriters;
    const fitting = (size * allowed) / (performance.now() - started);
    size = Math.max(SMALLEST_CHUNK, Math.min(fitting, size * 4, LARGEST_CHUNK));
    lastSeq = seq;
    for (const outcome of outcomes) {
      if ('refusal' in outcome) throw outcome.refusal;
      added += outcome.value;
    }
    done += chunk.length;
    chunk = [];
    observer.progress({ phase: 'loading', done, total: spool.count });
    await observer.committed(seq);
  }
  return added;
}
