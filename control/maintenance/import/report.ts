import { nameOf, type DataKind } from '../export/data-kind.js';

/** The message of a failed import ends in one of these. */
export const NOTHING_WRITTEN = 'Nothing was written.';
export const RUN_AGAIN = 'Run the import again to finish it: nothing is added twice.';

/** Nothing is written before `loading`. */
export type Progress =
  | { phase: 'waiting' }
  | { phase: 'checking'; rows: number }
  | { phase: 'loading'; done: number; total: number };

/** How the file was understood. Columns count from 1. */
export interface Reading {
  encoding: string;
  /** Empty for JSON, whose keys stand in `header`. */
  separator: string;
  header: string[] | null;
  columns: Record<string, number>;
  /** The names of the columns that play no part, or their numbers where there is no header. */
  unread: string[];
  mirrored: boolean;
}

/** Rows of the file that are not imported, by the reason. */
export type Skipped = Partial<Record<'deleted' | 'private' | 'unnamed', number>>;

/** What a reader notes of a file. It is complete once the rows have been read. */
export interface Notes {
  reading: Reading;
  skipped: Skipped;
}

export interface Counts {
  /** Rows of data in the file. A mirrored row, or one that brings an original, counts twice below. */
  rows: number;
  added: number;
  existing: number;
  self_loops: number;
  /** Follows, reposts or reactions that were skipped, because a block stands between the two. */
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
  /** Users whom this run made protected. */
  protected?: number;
  /** Users who stay protected, though the file has them as public. */
  kept_protected?: number;
  /** Reactions that were skipped, because their post is not there. */
  missing_posts?: number;
  /** Replies and reposts that were skipped, because they might have shown what is in a closed channel. */
  closed?: number;
  /** Of the existing posts, those that stay plain, because what they answer is in a closed channel. */
  unlinked_replies?: number;
  /** Rows that were skipped, because the list is full or its owner has the most lists. */
  over_limit?: number;
  /** Members that were skipped, because their list is private in the file and public in Skein. */
  private_members?: number;
}

/** `counts` knows only of the rows that the reader handed on. */
export function summarize<T extends { rows: number }>(kind: DataKind, notes: Notes, counts: T) {
  const rows = Object.values(notes.skipped).reduce((sum, count) => sum + count, counts.rows);
  return { kind: nameOf(kind), ...counts, rows, ...notes.skipped, read_as: notes.reading };
}

export type Summary = ReturnType<typeof summarize<Counts>>;

export interface Restored {
  kind: 'snapshot';
  rows: number;
  tables: Record<string, number>;
}

export type Result = Summary | Restored;

/**
 * Whether it surely changed nothing. A user who was there may still have gained details, and a
 * row that was skipped may still have made its list or its channel.
 */
export const foundAllThere = (result: Result): boolean =>
  'existing' in result &&
  result.added + (result.linked_replies ?? 0) === 0 &&
  (!['list-members', 'channel-follows'].includes(result.kind) || result.existing === result.rows) &&
  (result.kind !== 'users' || result.rows === 0);

/** `missing` pairs are in the file alone, and `extra` ones in Skein alone. */
type DiffSummary = Omit<Summary, 'added' | 'existing'> &
  Record<'same' | 'missing' | 'extra' | 'withheld', number>;

/** A pair's two ids, or a reaction's user, external id, kind and Skein id. */
export type Difference = (string | null)[];

export type ReportDiff = (side: 'missing' | 'extra', found: Difference[]) => Promise<void>;

export type DiffLine = { missing: Difference } | { extra: Difference } | { summary: DiffSummary };

export interface Observer {
  progress(progress: Progress): void;
  /** A chunk is durable under this log number. The next one waits for the promise. */
  committed(seq: number): Promise<void>;
}
