import { setTimeout as sleep } from 'node:timers/promises';

export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;

interface Timer {
  signal?: AbortSignal;
  ref?: boolean;
}

/** `time` is on the clock of performance.now(), by which a timer can fire a little early. */
export async function sleepUntil(time: number, timer?: Timer): Promise<void> {
  while (performance.now() < time) await sleep(time - performance.now(), undefined, timer);
}

/** A sleep that the signal ends early, with no error. */
export const pause = (ms: number, signal: AbortSignal): Promise<void> =>
  sleep(ms, undefined, { signal }).catch(() => undefined);

/** Gives up waiting after `ms`, with undefined. The work goes on, and the timer holds up no exit. */
export const within = <T>(ms: number, work: Promise<T>): Promise<T | undefined> =>
  Promise.race([work, sleep(ms, undefined, { ref: false })]);
