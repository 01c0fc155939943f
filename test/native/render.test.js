// Pages from blocks take the vector code where the processor has it; pages from rows never do.
import t from 'tap';
import { addon } from '../../dist/base/addon.js';
import { seededRandom } from '../harness/random.js';

const MAX_ID = 2n ** 63n - 1n;
const key = { kind: 'F', owner: 1n };
const random = seededRandom('render');
const items = {
  numbers: (ids) => `[${ids.join(',')}]`,
  strings: (ids) => JSON.stringify(ids.map(String)),
  xml: (ids) => `<ids>${ids.map((id) => `<id>${id}</id>`).join('')}</ids>`,
};

/** The styles and orders in which the two ways differ from each other, or from JavaScript's. */
function faultsFor(ids) {
  const { length } = ids;
  const summary = { version: 1, count: length, oldest: 2, newest: length + 1, next: length + 2 };
  const entries = BigUint64Array.from(ids.flatMap((id, index) => [BigInt(index + 2), id]));
  const head = addon.packBlock(key, summary, entries);
  return Object.keys(items).flatMap((style) =>
    [true, false].flatMap((oldestFirst) => {
      const query = { cursor: -1n, count: length, oldestFirst, style };
      const { body } = addon.seekPage(key, query, head, new Map());
      const right =
        body.equals(addon.renderEntries(query, summary, entries).body) &&
        body.includes(items[style](oldestFirst ? ids : ids.toReversed()));
      return right ? [] : [{ style, oldestFirst, ids }];
    }),
  );
}

const idsOf = (length, make) => Array.from({ length }, make);
const bits = (count) => random.bytes(8).readBigUInt64BE() >> BigInt(64 - count);

t.test('ids beside every power of ten, and beside multiples of the divisors', async (t) => {
  const around = (id) => [id - 1n, id, id + 1n];
  const powers = idsOf(19, (_, exponent) => 10n ** BigInt(exponent));
  t.strictSame(faultsFor([MAX_ID, ...powers.flatMap(around), ...idsOf(8, () => 0n), MAX_ID]), []);
  for (const divisor of [10n ** 4n, 10n ** 8n, 10n ** 16n]) {
    const multiples = idsOf(160, () => (random.id() / divisor) * divisor);
    t.strictSame(faultsFor(multiples.flatMap(around)), []);
  }
});

t.test('every group of four digits, at every place in an id', async (t) => {
  for (const place of idsOf(5, (_, index) => 10n ** BigInt(4 * index))) {
    const ids = idsOf(10_000, (_, group) => BigInt(group) * place).filter((id) => id <= MAX_ID);
    const lists = idsOf(Math.ceil(ids.length / 400), (_, n) => ids.slice(n * 400, (n + 1) * 400));
    t.strictSame(lists.flatMap(faultsFor), []);
  }
});

t.test('every packed width, on a small base and a large one, in runs of any length', async (t) => {
  const lists = idsOf(63, (_, spread) => spread).flatMap((spread) =>
    [0n, 2n ** 62n].map((base) => idsOf(random.between(1, 70), () => base + bits(spread))),
  );
  t.strictSame(lists.flatMap(faultsFor), []);
});
