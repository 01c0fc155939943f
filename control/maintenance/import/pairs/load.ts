import type { LogEntry } from '../../../store/log/log.js';
import { importEdges } from '../../../social/graph/edges.js';
import type { EdgeChange } from '../../../store/lists/edges.js';
import type { KindRow } from '../../../store/lists/kinds.js';
import type { SqlPool } from '../../../store/sql/pool.js';
import type { Observer } from '../report.js';
import type { Pair, PairSpool } from '../spool.js';
import type { Chunk } from './chunk.js';
import type { Pace } from '../pace.js';

export interface ChunkResult {
  added: number;
  blocked: number;
  withheld: number;
  seq: number;
  entry?: LogEntry;
}

/** Commits a chunk. `alone` says that no other writer has been seen of late. */
export type WriteChunk = (chunk: Chunk, alone: boolean) => Promise<ChunkResult>;

/** Writes each pair as the API would. */
export function changeWith(pool: SqlPool, kind: KindRow): WriteChunk {
  return ({ from, to, createdMs }) => {
    const changes = Array.from(from, (source, row): EdgeChange => {
      return { action: 'create', source, target: to[row] as bigint, createdMs: createdMs[row] };
    });
    return importEdges(pool, kind, changes);
  };
}

/** Memory goes with the lists that a chunk changes, here and in whoever settles it. */
const LISTS_PER_CHUNK = 70_000;

function take(pairs: Iterator<Pair>, count: number, fixedMs: number | undefined): Chunk {
  const [from, to] = [new BigUint64Array(count), new BigUint64Array(count)];
  const createdMs = new Float64Array(count);
  const owners = [new Set<bigint>(), new Set<bigint>()] as const;
  let row = 0;
  for (; row < count && owners[0].size + owners[1].size < LISTS_PER_CHUNK; row++) {
    const pair = pairs.next().value as Pair;
    from[row] = pair.from;
    to[row] = pair.to;
    owners[0].add(pair.from);
    owners[1].add(pair.to);
    createdMs[row] = fixedMs ?? Math.floor(pair.time / 1000);
  }
  return {
    from: from.subarray(0, row),
    to: to.subarray(0, row),
    createdMs: createdMs.subarray(0, row),
  };
}

/**
 * Commits the pairs oldest first, a chunk at a time. What an interrupted run leaves is thus a
 * prefix, which the next run passes over, ending in the same order.
 */
export async function loadPairs(
  spool: PairSpool,
  { timed, write, pace }: { timed: boolean; write: WriteChunk; pace: Pace },
  observer: Observer,
): Promise<Omit<ChunkResult, 'seq'>> {
  const pairs = spool.sorted()[Symbol.iterator]();
  const fixedMs = timed ? undefined : Date.now();
  const total = spool.count;
  const counts = { added: 0, blocked: 0, withheld: 0 };
  observer.progress({ phase: 'loading', done: 0, total });
  for (let done = 0; done < total;) {
    const chunk = take(pairs, Math.min(pace.size, total - done), fixedMs);
    const { added, blocked, withheld, seq } = await pace.time(() => write(chunk, pace.alone));
    counts.added += added;
    counts.blocked += blocked;
    counts.withheld += withheld;
    done += chunk.from.length;
    observer.progress({ phase: 'loading', done, total });
    await observer.committed(seq);
  }
  return counts;
}
