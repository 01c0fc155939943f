// Inboxes and outboxes, packed from the layout in native/sk_timeline.h without Skein's code.
const NONE = 2n ** 64n - 1n;
const [ORIGINS, CROWDED] = [2, 4];
const REPOST = 2;

const words = (values) => Buffer.from(BigUint64Array.from(values, BigInt).buffer);

function mix(left, right) {
  const [a, b] = [left ^ 0x9e3779b97f4a7c15n, right ^ 0xd6e8feb86659fd93n];
  return BigInt.asUintN(64, ((a * b) ^ ((a * b) >> 64n)) + (a ^ (b << 1n)));
}

function hash(bytes, seed) {
  const padded = Buffer.concat([bytes], Math.ceil(bytes.length / 32) * 32);
  const word = (at) => padded.readBigUInt64LE(at);
  let [left, right] = [seed, BigInt(bytes.length)];
  for (let at = 0; at < padded.length; at += 32) {
    left = mix(word(at) ^ left, word(at + 8));
    right = mix(word(at + 16) ^ right, word(at + 24));
  }
  return mix(mix(left, right), seed);
}

export const inboxOf = (owner) => ({ kind: 'I', owner: BigInt(owner) });
export const blockersOf = (owner) => ({ kind: 'V', owner: BigInt(owner) });
export const outboxOf = (owner) => ({ kind: 'P', owner: BigInt(owner) });

/** A base. Ids go newest first, and users in ascending order. `reposts` maps ids to origins. */
export function packBox(key, facts = {}) {
  const { ids = [], floor = 0, pulled = [], hidden = [], crowded, guards = 0, reposts } = facts;
  const header = words([0, 0, 1, floor, 0, 0]);
  header.set([3, 'T'.charCodeAt(0), (crowded ? CROWDED : 0) | (reposts ? ORIGINS : 0), guards]);
  header.writeUInt16LE(ids.length, 4);
  header.writeUInt16LE(pulled.length, 40);
  header.writeUInt16LE(hidden.length, 42);
  const origins = reposts ? ids.map((id) => reposts[id] ?? NONE) : [];
  const flags = ids.map((id) => (reposts?.[id] === undefined ? 0 : REPOST));
  const columns = words([...ids, ...origins, ...pulled, ...hidden]);
  const bytes = Buffer.concat([header, columns, Buffer.from(flags)]);
  const keyHash = mix(hash(Buffer.from(key.kind), key.owner), NONE);
  bytes.writeBigUInt64LE(hash(bytes.subarray(16), mix(keyHash, bytes.readBigUInt64LE())), 8);
  return bytes;
}

/** `event` is P (post), D (delete) or L (the author is pulled from now on). */
export function packRecord(event, id, author) {
  const bytes = words([0, id, NONE, NONE, NONE, author]);
  bytes.write(event, 4);
  const checksum = hash(bytes.subarray(8), BigInt(bytes.readUInt32LE(4)));
  bytes.writeUInt32LE(Number(BigInt.asUintN(32, checksum)));
  return bytes;
}
