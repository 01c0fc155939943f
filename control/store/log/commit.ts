import { ApiError } from '../../base/errors.js';

export type Outcome<T> = { value: T } | { refusal: ApiError };

/** MySQL gives a bad string and a failed CHECK no SQLSTATE of their class. */
const BAD_ROW_ERRORS = [1366, 3819];

/** Whether SQL refused a row for what it holds: a bad value, a constraint or a trigger's signal. */
export function isBadRow(error: unknown): boolean {
  const { sqlState = '', errno = 0 } = error as { sqlState?: string; errno?: number };
  return /^(?:22|23|45)/.test(sqlState) || BAD_ROW_ERRORS.includes(errno);
}

export function attempt<T>(apply: () => T): Outcome<T> {
  try {
    return { value: apply() };
  } catch (error) {
    if (error instanceof ApiError) return { refusal: error };
    throw error;
  }
}

export function valueOf<T>(outcome: Outcome<T>): T {
  if ('refusal' in outcome) throw outcome.refusal;
  return outcome.value;
}
