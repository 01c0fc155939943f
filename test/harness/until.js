import { setTimeout as sleep } from 'node:timers/promises';

/**
 * Polls until `condition` gives something truthy, and returns that. A condition that throws is
 * not met yet. `what` names the wait in the error that a time-out throws.
 */
export async function until(condition, what = String(condition), { timeoutMs = 30_000 } = {}) {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    let cause;
    try {
      const result = await condition();
      if (result) return result;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > deadline) throw new Error(`timed out waiting for ${what}`, { cause });
    await sleep(10);
  }
}
