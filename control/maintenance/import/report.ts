import type { Skipped } from './columns/hidden.js';
import type { Reading } from './columns/reading.js';

/** The message of a failed import ends in one of these. */
export const NOTHING_WRITTEN = 'Nothing was written.';
export const RUN_AGAIN = 'Run the import again to finish it: nothing is added twice.';

/** Nothing is written before `loading`. */
export type Progress =
  | { phase: 'waiting' }
  | { phase: 'checking'; rows: number }
  | { phase: 'loading'; done: number; total: number };

export interface Counts {
  /** Rows of data in the file. A mirrored row, or one that brings an original, counts twice below. */
  rows: number;
  added: number;
  existing: number;
  self_loops: number;
  /** Follows or reposts that were skipped, because a block stands between the two. */
  blocked?: number;
  /** Rows that were skipped, because they name a suspended or erased user. */
  withheld?: number;
  /** Replies that were added as plain posts, because what they answer is not there. */
  missing_parents?: number;
  /** Of the existing posts, replies that were plain until this run found what they answer. */
  linked_replies?: number;
  /** Reposts that were skipped, because what they repeat is not there. */
  missing_originals?: number;
  /** Of the existing users, those who kept a screen name other than the file's. */
  kept_names?: number;
}

export interface Summary extends Counts, Skipped {
  kind: string;
  read_as: Reading;
}

export interface Restored {
  kind: 'snapshot';
  rows: number;
  tables: Record<string, number>;
}

export interface DiffSummary extends Pick<
  Summary,
  'kind' | 'rows' | 'self_loops' | 'deleted' | 'read_as'
> {
  same: number;
  /** In the file alone. */
  missing: number;
  /** In Skein alone. */
  extra: number;
  withheld: number;
}

export type DiffLine = { missing: string[] } | { extra: string[] } | { summary: DiffSummary };

export interface Observer {
  progress(progress: Progress): void;
  /** A chunk is durable under this log number. The next one waits for the promise. */
  committed(seq: number): Promise<void>;
}
