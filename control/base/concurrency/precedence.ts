import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';

/** Long work waits for this much of the time that it has had, and so always goes on. */
const WAITING_SHARE = 0.5;
const LONGEST_WAIT_MS = 50;

/**
 * Lets short work go ahead of long work. Taking turns is too little: short work is dozens of round
 * trips, and each would wait for a slice of the long.
 */
export class Precedence {
  private ahead = 0;
  private creditMs = 0;
  private resumedAt = -Infinity;

  async goAhead<T>(work: () => Promise<T>): Promise<T> {
    this.ahead++;
    try {
      return await work();
    } finally {
      this.ahead--;
    }
  }

  /** For long work to call between its slices. */
  readonly giveWay = async (): Promise<void> => {
    await nextTurn();
    const now = performance.now();
    const earnedMs = (now - this.resumedAt) * WAITING_SHARE;
    const until = now + Math.min(this.creditMs + earnedMs, LONGEST_WAIT_MS);
    while (this.ahead > 0 && until - performance.now() >= 1) await sleep(1);
    this.resumedAt = performance.now();
    this.creditMs = Math.max(0, until - this.resumedAt);
  };
}
