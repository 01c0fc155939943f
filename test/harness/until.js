import { setTimeout as sleep } from 'node:timers/promises';

/**
 * Polls until `condition` gives something truthy, and returns that. A condition that throws is
 * not met yet. `what` names the wait in the error that a time-out throws.
 */
export async function until(condition, what = String(condition), { timeoutMs = 30_000 } = {}) {
  const began = Date.now();
  for (;;) {
    let cause;
    try {
      const result = await condition();
      if (result) return result;
    } catch (error) {
      cause = error;
    }
    const waitedMs = Date.now() - began;
    if (waitedMs > timeoutMs) throw new Error(`timed out waiting for ${what}`, { cause });
    // Asking often for long takes the processor from the servers that are waited for.
    await sleep(Math.min(10 + waitedMs / 20, 50));
  }
}
