import { ApiError } from '../errors.js';
import type { LogEntry } from './log.js';

export type Outcome<T> = { value: T } | { refusal: ApiError };

export interface Commit<T> {
  outcomes: Outcome<T>[];
  /** The outcomes hold in the cache once it is settled through this log number. */
  seq: number;
  /** Absent when nothing changed. */
  entry?: LogEntry;
}

export function attempt<T>(apply: () => T): Outcome<T> {
  try {
    return { value: apply() };
  } catch (error) {
    if (error instanceof ApiError) return { refusal: error };
    throw error;
  }
}
