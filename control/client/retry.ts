import { SkeinError } from './error.js';

export interface RetryOptions {
  /** Ends the iteration, which throws the signal's reason. */
  signal?: AbortSignal;
  /** Told of each temporary failure before it is retried. Throw to give up. */
  onRetry?: (error: SkeinError) => void;
}

const FIRST_BACKOFF_MS = 250;
const LONGEST_BACKOFF_MS = 30_000;

/** Ends early on an abort. */
export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(end, signal?.aborted ? 0 : ms);
    signal?.addEventListener('abort', end);
    function end() {
      clearTimeout(timer);
      signal?.removeEventListener('abort', end);
      resolve();
    }
  });
}

/** Repeats the read through temporary failures. */
export async function persist<T>(
  read: () => Promise<T>,
  { signal, onRetry }: RetryOptions,
): Promise<T> {
  for (let backoff = FIRST_BACKOFF_MS; ; backoff = Math.min(2 * backoff, LONGEST_BACKOFF_MS)) {
    try {
      return await read();
    } catch (error) {
      if (!(error instanceof SkeinError && error.temporary)) throw error;
      onRetry?.(error);
      // At random, so that pollers which failed together do not return together.
      await pause((error.retryAfter ?? 0) * 1000 + (backoff * (1 + Math.random())) / 2, signal);
    }
  }
}
