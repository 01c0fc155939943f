// What the driver's errors mean to a caller.
import { setTimeout as sleep } from 'node:timers/promises';
import type { QueryError } from 'mysql2';
import { messageOf, unavailable, type ApiError } from '../../base/errors.js';

export const NO_SUCH_TABLE = 1146;
/** Also how Galera says that a commit on another node came first. */
const DEADLOCK = 1213;
const RECORD_CHANGED = 1020;
export const DUPLICATE_KEY = 1062;
const LOCK_WAIT_TIMEOUT = 1205;
const INTERRUPTED = 1317;
const NO_DEFAULT = 1364;
const TABLE_DENIED = 1142;
/** From a Galera node that lost its cluster in mid-commit. The others may have the write. */
const ERROR_DURING_COMMIT = 1180;
/** MySQL gives a bad string and a failed CHECK no SQLSTATE of their class. */
const BAD_ROW_ERRORS = [1366, 3819];
/** The disk is full, or a table is. */
const FULL = new Set([1021, 1114]);
/** How other errors quote the system's ENOSPC. */
const NO_SPACE = /\b(?:errno|errcode|error):? 28\b/i;
/** Read-only, shutting down, killed, too slow or out of connections: not the request's fault. */
const OUTAGES = new Set([
  1040,
  1047,
  1053,
  1290,
  1836,
  1927,
  1969,
  3024,
  INTERRUPTED,
  LOCK_WAIT_TIMEOUT,
  ERROR_DURING_COMMIT,
]);
const LONGEST_BACKOFF_MS = 128;
/** Galera's nodes do not queue for each other's locks, so a busy one can win many times in a row. */
export const GALERA_ATTEMPTS = 60;

/** Starts the names of a restore's tables, and of the columns with which it keeps writers out. */
export const RESTORE_PREFIX = 'restore_';

export const errnoOf = (error: unknown): number => (error as { errno?: number }).errno ?? 0;

export const isOutOfSpace = (error: unknown): boolean =>
  FULL.has(errnoOf(error)) ||
  // The messages of other states can quote a user's text.
  ((error as QueryError).sqlState === 'HY000' && NO_SPACE.test(messageOf(error)));

export const isOutage = (error: QueryError): boolean =>
  error.sqlState === undefined || error.fatal || OUTAGES.has(errnoOf(error)) || isOutOfSpace(error);

/** The server has undone the whole transaction, which is therefore safe to repeat. */
export const isConflict = (error: unknown): boolean =>
  [DEADLOCK, RECORD_CHANGED].includes(errnoOf(error));

/** LOAD DATA LOCAL turns a duplicate key, or a bad value, into a mere warning. */
export class RowsNotTaken extends Error {}

export const mayBeDuplicate = (error: unknown): boolean =>
  error instanceof RowsNotTaken || errnoOf(error) === DUPLICATE_KEY;

/** Whether SQL refused a row for what it holds: a bad value, a constraint or a trigger's signal. */
export function isBadRow(error: unknown): boolean {
  const { sqlState = '', errno = 0 } = error as { sqlState?: string; errno?: number };
  return /^(?:22|23|45)/.test(sqlState) || BAD_ROW_ERRORS.includes(errno);
}

export const isClosedByRestore = (error: unknown): boolean =>
  errnoOf(error) === NO_DEFAULT && messageOf(error).includes(`'${RESTORE_PREFIX}`);

export const isDenied = (error: unknown): boolean => errnoOf(error) === TABLE_DENIED;

export const waitedForLock = (error: unknown): boolean =>
  errnoOf((error as Error).cause ?? error) === LOCK_WAIT_TIMEOUT;

export const wasInterrupted = (error: unknown): boolean =>
  errnoOf((error as Error).cause ?? error) === INTERRUPTED;

/** The driver's own message names options that Skein does not have. */
export const reasonOf = (error: unknown): string =>
  (error as { code?: string }).code === 'PUBLIC_KEY_RETRIEVAL_NOT_ALLOWED'
    ? 'the server takes a password only over TLS or under its RSA key. Set mysql.tls to true, ' +
      "or name a copy of the server's public_key.pem in mysql.publicKeyFile"
    : // A name with several addresses fails with an AggregateError, whose message is empty.
      messageOf(error instanceof AggregateError ? error.errors[0] : error);

export const outage = (cause: unknown): ApiError =>
  unavailable(`The database is unavailable: ${reasonOf(cause)}`, cause);

/** Waits before the attempt after `attempt`, or gives up if that was the last. */
export async function backOff(conflict: unknown, attempt: number, attempts: number): Promise<void> {
  if (attempt >= attempts) throw outage(conflict);
  await sleep(Math.random() * Math.min(2 ** attempt, LONGEST_BACKOFF_MS));
}
