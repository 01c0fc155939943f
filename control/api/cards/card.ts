// A card's bytes. native/sk_card.h has the format, and what each kind keeps in its words and parts.
import { addon, type CacheKey } from '../../base/addon.js';

export const CardKind = {
  post: 'Cp',
  user: 'Cu',
  viewer: 'Cv',
  circle: 'Cc',
  name: 'Cn',
  channel: 'Ch',
  mentions: 'Cm',
  unread: 'Cb',
} as const;
export const Bit = { gone: 1, protected: 2, crowded: 4, reactions: 8, marked: 16 } as const;
export const PostWord = { basis: 0, author: 1, original: 2, closedIn: 3 } as const;

const At = { bits: 2, layout: 4, version: 16, words: 32, ends: 64, parts: 80 } as const;
const FIELDS = 4;
const NONE = 2n ** 64n - 1n;

export interface Card {
  bits?: number;
  words?: (bigint | undefined)[];
  parts?: (string | ArrayBufferView)[];
  /** If it is not that of the reading. */
  version?: number;
}

export const keysOf = (kind: string, owners: Iterable<bigint>): CacheKey[] =>
  Array.from(owners, (owner) => ({ kind, owner }));

const bytesOf = (part: string | ArrayBufferView = ''): Buffer =>
  typeof part === 'string'
    ? Buffer.from(part)
    : Buffer.from(part.buffer, part.byteOffset, part.byteLength);

export function packCard(key: CacheKey, layout: number, version: number, card: Card): Buffer {
  const header = Buffer.alloc(At.parts);
  header.write('\x01C');
  header[At.bits] = card.bits ?? 0;
  header.writeUInt32LE(layout, At.layout);
  header.writeUIntLE(card.version ?? version, At.version, 6);
  const parts: Buffer[] = [];
  for (let field = 0, end = 0; field < FIELDS; field++) {
    const part = bytesOf(card.parts?.[field]);
    parts.push(part);
    header.writeBigUInt64LE(card.words?.[field] ?? NONE, At.words + 8 * field);
    header.writeUInt32LE((end += part.length), At.ends + 4 * field);
  }
  const bytes = Buffer.concat([header, ...parts]);
  addon.sealCard(key, bytes);
  return bytes;
}

export const versionOf = (key: CacheKey, layout: number, bytes: Buffer): number | undefined =>
  addon.isCard(key, bytes) && bytes.readUInt32LE(At.layout) === layout
    ? bytes.readUIntLE(At.version, 6)
    : undefined;

export const hasBit = (card: Buffer, bit: number): boolean => (card.readUInt8(At.bits) & bit) !== 0;

/** Undefined for a card that is absent, or of what is gone. */
export const live = (card?: Buffer): Buffer | undefined =>
  card && !hasBit(card, Bit.gone) ? card : undefined;

export function wordOf(card: Buffer, word: number): bigint | undefined {
  const value = card.readBigUInt64LE(At.words + 8 * word);
  return value === NONE ? undefined : value;
}

export function partOf(card: Buffer, part: number): Buffer {
  const endOf = (index: number) =>
    At.parts + (index < 0 ? 0 : card.readUInt32LE(At.ends + 4 * index));
  return card.subarray(endOf(part - 1), endOf(part));
}

/** A part that is an array of u64. */
export const idsIn = (card: Buffer, part: number): BigUint64Array =>
  new BigUint64Array(Uint8Array.from(partOf(card, part)).buffer);

/** All but the checksum and the version. */
export const sameContent = (one: Buffer, other: Buffer): boolean =>
  one.subarray(At.version + 8).equals(other.subarray(At.version + 8));
