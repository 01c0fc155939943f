import type { CacheKey } from '../../base/addon.js';
import type { LogEntry } from '../log/log.js';
import type { SqlPool } from '../sql/pool.js';

/** For values that expire. After it an unread inbox is gone, and costs fan-out next to nothing. */
export const TTL_SECONDS = 3 * 86_400;

/** A family of cached values, and how they are made from SQL. */
export interface Source {
  /** How many values to load together. */
  batchSize: number;
  ttlSeconds?: number;
  /** Whether others append to a value, and to its placeholder while it is being filled. */
  appendable?: boolean;
  /** Whether nginx keeps the values for as long as no journal names them. */
  journaled?: boolean;
  /** Undefined unless the bytes are a valid value for the key. */
  versionOf(key: CacheKey, bytes: Buffer): number | undefined;
  /** Reads afresh, but for what it takes over from `held`. Undefined for a key that has no value. */
  load(
    pool: SqlPool,
    keys: readonly CacheKey[],
    held?: readonly (Held | undefined)[],
  ): Promise<(Buffer | undefined)[]>;
}

/** A valid value that is only `partly` outdated, and the version that it is to have. */
export interface Held {
  bytes: Buffer;
  version: number;
}

/** A value is stale unless it was read at this version or later. */
export interface Outdated {
  key: CacheKey;
  version: number;
  /** The part that never changes but by another kind of entry still holds. */
  partly?: boolean;
  /** As `Settling.drops`, for this value alone. */
  drops?: boolean;
  /** Brings a valid value of an earlier version up to this one with no query, if it can. */
  patch?: (bytes: Buffer, version: number) => Buffer | undefined;
}

export interface Rewritten {
  key: CacheKey;
  before: Buffer;
  after: Buffer;
}

/** How a source's values follow the log. A writer waits for all of this. */
export interface Settling {
  outdatedBy(entries: readonly LogEntry[]): Outdated[];
  /** For values too slow to load while a writer waits: stale ones are deleted instead. */
  drops?: boolean;
  afterwards?(entries: readonly LogEntry[], rewritten: Rewritten[]): Promise<void>;
}

export const keyName = ({ kind, owner, block }: CacheKey): string =>
  `${kind}:${owner}:${String(block ?? '')}`;
