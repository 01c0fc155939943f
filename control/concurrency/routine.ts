import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';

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
      await sleep(pauseMs, undefined, { signal: stopping.signal }).catch(() => undefined);
    }
  })();
  return {
    stop() {
      stopping.abort();
      return finished;
    },
  };
}
