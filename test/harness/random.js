import { createHash } from 'node:crypto';

/** A repeatable generator. SKEIN_TEST_SEED gives every test another sequence. */
export function seededRandom(seed) {
  const label = `${seed}/${process.env.SKEIN_TEST_SEED ?? ''}`;
  let pool = Buffer.alloc(0);
  let refills = 0;

  function take(count) {
    if (pool.length < count) {
      const hash = createHash('shake256', { outputLength: Math.max(count, 4096) });
      pool = hash.update(`${label}/${refills++}`).digest();
    }
    const taken = pool.subarray(0, count);
    pool = pool.subarray(count);
    return taken;
  }

  const fraction = () => take(6).readUIntBE(0, 6) / 2 ** 48;
  const below = (limit) => Math.floor(fraction() * limit);

  return {
    /** In [0, 1). */
    fraction,
    /** A whole number in [0, limit). */
    below,
    /** A whole number in [lowest, highest]. */
    between: (lowest, highest) => lowest + below(highest - lowest + 1),
    chance: (probability) => fraction() < probability,
    pick: (items) => items[below(items.length)],
    shuffled: (items) =>
      items
        .map((item) => [fraction(), item])
        .sort(([a], [b]) => a - b)
        .map(([, item]) => item),
    bytes: take,
    /** A 19-digit id, as a bigint. */
    id: () => 10n ** 18n + (take(8).readBigUInt64BE() % (8n * 10n ** 18n)),
  };
}
