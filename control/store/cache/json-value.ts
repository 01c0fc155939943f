import { createHash } from 'node:crypto';
import { crc32 } from 'node:zlib';
import type { CacheKey } from '../../base/addon.js';
import type { SqlPool } from '../sql/pool.js';
import type { Cache } from './cache.js';
import { keyName, TTL_SECONDS, type Settling } from './source.js';

const FORMAT = 1;
const HEADER = 11;
const BATCH_SIZE = 400;

const checksum = (key: CacheKey, bytes: Buffer): number =>
  crc32(bytes.subarray(4), crc32(keyName(key)));

/** A CRC-32 of the key and the rest, the format, a version of six bytes, and the value as JSON. */
function pack(key: CacheKey, version: number, value: unknown): Buffer {
  const bytes = Buffer.concat([Buffer.alloc(HEADER), Buffer.from(JSON.stringify(value))]);
  bytes[4] = FORMAT;
  bytes.writeUIntLE(version, 5, 6);
  bytes.writeUInt32LE(checksum(key, bytes));
  return bytes;
}

const versionOf = (key: CacheKey, bytes: Buffer): number | undefined =>
  bytes.length > HEADER && bytes[4] === FORMAT && bytes.readUInt32LE() === checksum(key, bytes)
    ? bytes.readUIntLE(5, 6)
    : undefined;

const unpack = (bytes: Buffer): unknown => JSON.parse(bytes.toString('utf8', HEADER));

/** Undefined unless the bytes are a valid value for the key. */
export const openJson = (key: CacheKey, bytes: Buffer): unknown =>
  versionOf(key, bytes) === undefined ? undefined : unpack(bytes);

/** A value for each key, or undefined for none. `version` is of them all, and 0 unless given. */
type Load<Key, Value> = (
  pool: SqlPool,
  keys: readonly Key[],
) => Promise<{ values: Value[]; version?: number }>;

export interface CachedJson<Key, Value> {
  get(keys: readonly Key[]): Promise<Value[]>;
  forget(key: Key): Promise<void>;
}

/** Small values that only the service reads. */
export function cachedJson<Key extends CacheKey, Value>(
  cache: Cache,
  read: Load<Key, Value>,
  settling?: Settling,
): CachedJson<Key, Value> {
  async function load(pool: SqlPool, keys: readonly CacheKey[]) {
    const { values, version = 0 } = await read(pool, keys as Key[]);
    return keys.map((key, at) =>
      values[at] === undefined ? undefined : pack(key, version, values[at]),
    );
  }
  const source = { ttlSeconds: TTL_SECONDS, batchSize: BATCH_SIZE, versionOf, load };
  const cached = cache.of(source, settling);
  const valueOf = (bytes?: Buffer) => (bytes && unpack(bytes)) as Value;
  return { get: async (keys) => (await cached.get(keys)).map(valueOf), forget: cached.forget };
}

/** An owner for a value that goes by a text. Two texts may share one. */
export const ownerOfText = (text: string): bigint =>
  createHash('sha256').update(text).digest().readBigUInt64BE() >> 1n;
