import { crc32 } from 'node:zlib';
import { compressSync, uncompressSync } from 'lz4-napi';
import { TTL_SECONDS, type Source } from '../../store/cache/source.js';
import { InnerKind } from '../../store/lists/list.js';
import type { CacheKey } from '../../base/addon.js';
import { postFromRow, type PostRow } from './columns.js';
import type { Post } from './post.js';
import { readCacheableRows } from './queries.js';

/** Any other change, such as an edit, lists the post in `hiddenPosts`, which outdates every live value. */
export const PostVersion = { live: 1, deleted: 2 } as const;

const FORMAT = 4;
const HEADER = 7;
const Codec = { none: 0, lz4: 1 } as const;
/** Shorter text seldom shrinks, and less than a size class of memcached saves no memory. */
const COMPRESSION = { fromBytes: 400, mostShare: 0.85 };

export const postKey = (id: bigint): CacheKey => ({ kind: InnerKind.status, owner: id });

const checksum = (key: CacheKey, bytes: Buffer): number =>
  crc32(bytes.subarray(4), crc32(String(key.owner)));

function encode(row: PostRow | undefined): [codec: number, body: Buffer] {
  const plain = Buffer.from(row ? JSON.stringify(row) : '');
  const packed = plain.length >= COMPRESSION.fromBytes ? compressSync(plain) : plain;
  return packed.length < plain.length * COMPRESSION.mostShare
    ? [Codec.lz4, packed]
    : [Codec.none, plain];
}

/** A CRC-32 of the id and the rest, the format, the version, the codec, and the row as JSON. */
function pack(key: CacheKey, row: PostRow | undefined): Buffer {
  const [codec, body] = encode(row);
  const bytes = Buffer.concat([Buffer.alloc(HEADER), body]);
  bytes[6] = codec;
  bytes[4] = FORMAT;
  bytes[5] = row ? PostVersion.live : PostVersion.deleted;
  bytes.writeUInt32LE(checksum(key, bytes));
  return bytes;
}

/** The bytes must have passed `versionOf`. */
export function unpackPost(bytes: Buffer): Post | undefined {
  if (bytes[5] !== PostVersion.live) return undefined;
  const body = bytes.subarray(HEADER);
  const json = bytes[6] === Codec.lz4 ? uncompressSync(body) : body;
  return postFromRow(JSON.parse(json.toString()) as PostRow);
}

export const postSource: Source = {
  ttlSeconds: TTL_SECONDS,
  batchSize: 400,

  versionOf: (key, bytes) =>
    bytes.length >= HEADER && bytes[4] === FORMAT && bytes.readUInt32LE() === checksum(key, bytes)
      ? bytes[5]
      : undefined,

  async load(pool, keys) {
    const rows = await readCacheableRows(
      pool,
      keys.map((key) => key.owner),
    );
    const found = new Map(rows.map((row) => [BigInt(row[1]), row]));
    return keys.map((key) => {
      const [deleted, ...row] = found.get(key.owner) ?? [];
      return deleted === undefined ? undefined : pack(key, deleted ? undefined : (row as PostRow));
    });
  },
};
