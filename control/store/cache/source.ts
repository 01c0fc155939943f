import type { CacheKey } from '../../base/addon.js';
import type { SqlPool } from '../sql/pool.js';

/** A family of cached values, and how they are made from SQL. */
export interface Source {
  /** How many values to load together. */
  batchSize: number;
  ttlSeconds?: number;
  /** Whether others append to a value, and to its placeholder while it is being filled. */
  appendable?: boolean;
  /** Undefined unless the bytes are a valid value for the key. */
  versionOf(key: CacheKey, bytes: Buffer): number | undefined;
  /** Reads afresh. Undefined for a key that has no value. */
  load(pool: SqlPool, keys: readonly CacheKey[]): Promise<(Buffer | undefined)[]>;
}

export const keyName = ({ kind, owner, block }: CacheKey): string =>
  `${kind}:${owner}:${String(block ?? '')}`;
