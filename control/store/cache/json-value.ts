import { createHash } from 'node:crypto';
import { crc32 } from 'node:zlib';
import type { CacheKey } from '../../base/addon.js';
import { keyName } from './source.js';

const FORMAT = 1;
const HEADER = 11;

const checksum = (key: CacheKey, bytes: Buffer): number =>
  crc32(bytes.subarray(4), crc32(keyName(key)));

/** A CRC-32 of the key and the rest, the format, a version of six bytes, and the value as JSON. */
export function packJson(key: CacheKey, version: number, value: unknown): Buffer {
  const bytes = Buffer.concat([Buffer.alloc(HEADER), Buffer.from(JSON.stringify(value))]);
  bytes[4] = FORMAT;
  bytes.writeUIntLE(version, 5, 6);
  bytes.writeUInt32LE(checksum(key, bytes));
  return bytes;
}

export const jsonVersionOf = (key: CacheKey, bytes: Buffer): number | undefined =>
  bytes.length > HEADER && bytes[4] === FORMAT && bytes.readUInt32LE() === checksum(key, bytes)
    ? bytes.readUIntLE(5, 6)
    : undefined;

/** The bytes must have passed `jsonVersionOf`. */
export const unpackJson = (bytes: Buffer): unknown => JSON.parse(bytes.toString('utf8', HEADER));

/** An owner for a value that goes by a text. Two texts may share one. */
export const ownerOfText = (text: string): bigint =>
  createHash('sha256').update(text).digest().readBigUInt64BE() >> 1n;
