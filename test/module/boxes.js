// Inboxes and outboxes, packed from the layout in native/sk_timeline.h without Skein's code.
const NONE = 2n ** 64n - 1n;
const [REPLY, REPOST] = [1, 2];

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

/** What an entry has besides its id. A reply to its own author has no link. */
export const repostOf = (link, origin) => ({ flags: REPOST, link, origin });
export const replyTo = (link) => ({ flags: REPLY, link });

/** A base. Ids go newest first, and users in ascending order. `about` maps ids to the rest. */
export function packBox(key, facts = {}) {
  const { ids = [], floor = 0, stamp = 0, guards = 0, about = {} } = facts;
  const { pulled = [], hidden = [], followed = [] } = facts;
  const [origins, links] = ['origin', 'link'].map((field) => {
    const column = ids.map((id) => about[id]?.[field] ?? NONE);
    return column.some((value) => value !== NONE) ? column : undefined;
  });
  const bits = [false, origins, facts.crowded, links, facts.sociable].reduce(
    (sum, isSet, bit) => sum + (isSet ? 2 ** bit : 0),
    0,
  );
  const header = words([0, 0, 1, floor, stamp, 0]);
  header.set([facts.format ?? 3, 'T'.charCodeAt(0), bits, guards]);
  header.writeUInt16LE(ids.length, 4);
  header.writeUInt16LE(followed.length, 6);
  header.writeUInt16LE(pulled.length, 40);
  header.writeUInt16LE(hidden.length, 42);
  const columns = words([ids, origins ?? [], links ?? [], pulled, hidden, followed].flat());
  const flags = Buffer.from(ids.map((id) => about[id]?.flags ?? 0));
  const bytes = Buffer.concat([header, columns, flags]);
  const keyHash = mix(hash(Buffer.from(key.kind), BigInt.asUintN(64, key.owner)), NONE);
  bytes.writeBigUInt64LE(hash(bytes.subarray(16), mix(keyHash, bytes.readBigUInt64LE())), 8);
  return bytes;
}

/** `event` is P (post), D (delete) or L (the source is pulled from now on). */
export function packRecord(event, id, source, { origin = NONE, link = NONE, flags = 0 } = {}) {
  const bytes = words([0, id, NONE, origin, link, source]);
  bytes.set([event.charCodeAt(0), flags], 4);
  const checksum = hash(bytes.subarray(8), BigInt(bytes.readUInt32LE(4)));
  bytes.writeUInt32LE(Number(BigInt.asUintN(32, checksum)));
  return bytes;
}
