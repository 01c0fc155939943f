import { setTimeout as sleep } from 'node:timers/promises';
import type { JobControl } from '../jobs/jobs.js';
import type { ListCache } from './list-cache.js';
import type { ListRef } from './list.js';

export interface Warming {
  lists: readonly ListRef[];
  /** How many positions of each list, from the newest. */
  depth: number;
  valuesPerSecond: number;
}

export async function warmLists(
  cache: ListCache,
  { lists, depth, valuesPerSecond }: Warming,
  { report, signal }: JobControl,
): Promise<{ lists: number; values: number }> {
  const done = { lists: 0, values: 0 };
  const startedAt = performance.now();
  for (const list of lists) {
    for await (const values of cache.warm(list, depth)) {
      done.values += values;
      report({ ...done, of: lists.length });
      const ahead = startedAt + (done.values * 1000) / valuesPerSecond - performance.now();
      if (ahead > 1) await sleep(ahead, undefined, { signal });
      signal.throwIfAborted();
    }
    done.lists++;
  }
  return done;
}
