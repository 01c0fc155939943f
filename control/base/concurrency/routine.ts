import type { Logger } from 'pino';
import { pause } from './time.js';

const FAILING_PAUSE_MS = 50;

export interface Routine {
  stop(): Promise<void>;
}

/** Repeats `step` with a pause in between. A run of failures is logged once, as is its end. */
export function startRoutine(
  name: string,
  pauseMs: number,
  log: Logger,
  step: () => Promise<unknown>,
): Routine {
  const stopping = new AbortController();
  const finished = (async () => {
    let failing = false;
    while (!stopping.signal.aborted) {
      try {
        await step();
        if (failing) log.info(`${name} works again`);
        failing = false;
      } catch (error) {
        if (!failing) log.warn({ err: error }, `${name} is failing`);
        failing = true;
      }
      const wait = failing ? Math.max(pauseMs, FAILING_PAUSE_MS) : pauseMs;
      if (wait > 0) await pause(wait, stopping.signal);
    }
  })();
  return {
    stop() {
      stopping.abort();
      return finished;
    },
  };
}
