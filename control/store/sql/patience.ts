import type { Logger } from 'pino';
import { pause } from '../../base/concurrency/time.js';
import { ApiError } from '../../base/errors.js';
import { errnoOf } from './failures.js';

const RETRY_MS = 500;
/** Access denied, or no such database: waiting would only hide a wrong setting. */
const MISCONFIGURED = new Set([1044, 1045, 1049, 1698]);

export const isUnavailable = (error: unknown): error is ApiError =>
  error instanceof ApiError &&
  error.status === 503 &&
  !MISCONFIGURED.has(errnoOf(error.cause ?? {}));

/** Repeats `work` for as long as the database is away. False if the signal ended that. */
export async function onceDatabaseAnswers(
  work: () => Promise<void>,
  log: Logger,
  signal: AbortSignal,
): Promise<boolean> {
  for (let reported; !signal.aborted;) {
    try {
      await work();
      return !signal.aborted;
    } catch (error) {
      if (!isUnavailable(error)) throw error;
      if (error.message !== reported) log.warn(`Waiting to start. ${error.message}`);
      reported = error.message;
    }
    await pause(RETRY_MS, signal);
  }
  return false;
}
