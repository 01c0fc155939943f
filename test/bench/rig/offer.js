import { setTimeout as sleep } from 'node:timers/promises';

/**
 * Calls `act(due)` `rate` times a second, whether or not earlier calls have finished. `due` is when
 * the call should have begun: timing from it keeps a stall from hiding the requests it held up.
 */
export async function offer({ rate, seconds }, act) {
  const started = performance.now();
  const calls = [];
  let failure;
  for (let made = 0; made < rate * seconds && !failure; made++) {
    const due = started + (made * 1000) / rate;
    while (due > performance.now()) await sleep(1);
    calls.push(act(due).catch((error) => (failure ??= error)));
  }
  await Promise.all(calls);
  if (failure) throw failure;
}
