// Whoever gave up on a write may since have repeated it through another process, and undone it.
// So a write is made only if its asker still waits once its locks are held.
import { setImmediate } from 'node:timers/promises';
import { unavailable, type ApiError } from '../../base/errors.js';
import type { Write } from './write.js';

export interface Asker {
  readonly hasLeft: boolean;
}

export const abandoned = (): ApiError => unavailable('Nobody waits for this write any more.');

/** Waits for a whole new poll of the sockets: the one under way may be from before a freeze. */
export async function hearHangUps(): Promise<void> {
  await setImmediate();
  await setImmediate();
}

export async function mustBeAwaited(asker: Asker): Promise<void> {
  await hearHangUps();
  if (asker.hasLeft) throw abandoned();
}

export function whileAwaited<T>(write: Write<T>, asker: Asker): Write<T> {
  let dropped = false;
  // Not a copy: some writes know their wants only after `prepare`, and give them by getters.
  const guarded = Object.create(write) as Write<T>;
  guarded.apply = (transaction) => {
    if ((dropped = asker.hasLeft)) throw abandoned();
    return write.apply(transaction);
  };
  if (write.finish) {
    guarded.finish = async (sql, transaction) => {
      if (!dropped) await write.finish?.(sql, transaction);
    };
  }
  return guarded;
}
