import t from 'tap';
import { addon } from '../../dist/base/addon.js';
import { contains, fits } from '../harness/assert.js';
import { seededRandom } from '../harness/random.js';
import { ModelList } from '../harness/model/list.js';

const list = { kind: 'F', owner: 7n };
const SIZE = addon.blockPositions;

const flat = (entries) =>
  BigUint64Array.from(entries.flatMap(({ position, id }) => [BigInt(position), id]));

const summaryOf = ({ entries, next }) => ({
  version: 1,
  count: entries.length,
  oldest: entries[0]?.position ?? 0,
  newest: entries.at(-1)?.position ?? 0,
  next,
});

function pack(model, block) {
  const number = block ?? Math.floor(model.next / SIZE);
  const inside = model.entries.filter(({ position }) => Math.floor(position / SIZE) === number);
  return addon.packBlock({ ...list, block }, summaryOf(model), flat(inside));
}

function seek(model, query, head = pack(model)) {
  const blocks = new Map();
  for (;;) {
    const outcome = addon.seekPage(list, query, head, blocks);
    if (!outcome || outcome.body) return outcome;
    for (let i = 0; i < outcome.count; i++) {
      blocks.set(outcome.first + i, pack(model, outcome.first + i));
    }
  }
}

function modelOf(positions, keep, drawId) {
  const model = new ModelList();
  for (; model.next < positions + 2; model.next++) {
    if (keep(model.next)) model.entries.push({ position: model.next, id: drawId(model.next) });
  }
  return model;
}

const queryOf = (cursor, count, oldestFirst = false, style = 'strings') => ({
  cursor: BigInt(cursor),
  count,
  oldestFirst,
  style,
});

t.test('pages from blocks, and from rows, equal the model', async (t) => {
  const random = seededRandom('pages');
  const faults = [];
  for (let round = 0; round < 150; round++) {
    const positions = random.pick([0, 1, 509, 510, 511, 1022, random.below(4000)]);
    const density = random.pick([1, 1, 0.9, 0.1, 0.002]);
    const bits = BigInt(random.between(0, 63));
    const drawId = () => random.bytes(8).readBigUInt64LE() >> (64n - bits);
    const model = modelOf(positions, () => random.chance(density), drawId);

    for (let i = 0; i < 20; i++) {
      const reach = random.between(2, positions + 5);
      const cursor = random.pick([-1, 0, reach, reach, -reach, -reach, SIZE, -SIZE]);
      const count = random.pick([1, 2, 20, 511, 512, 513, 5000]);
      const oldestFirst = random.chance(0.3);
      const query = queryOf(cursor, count, oldestFirst, random.pick(['strings', 'numbers', 'xml']));
      const { entries } = model.page(cursor, count, oldestFirst);
      const rows = flat(oldestFirst ? entries : entries.toReversed());
      const page = seek(model, query);
      const rendered = addon.renderEntries(query, summaryOf(model), rows);
      if (!page.body.equals(rendered.body) || page.etag !== rendered.etag) faults.push(query);
      if (query.style !== 'strings') continue;
      faults.push(model.fault(JSON.parse(page.body), cursor, count, oldestFirst) ?? []);
    }
  }
  t.strictSame(faults.flat().slice(0, 1), []);
});

t.test('numbers of every length are rendered exactly', async (t) => {
  const ids = [2n ** 53n, 2n ** 53n + 1n, 2n ** 63n - 1n];
  for (let power = 1n; power < 2n ** 63n; power *= 10n) ids.push(power - 1n, power, power + 1n);
  const model = modelOf(
    ids.length,
    () => true,
    (position) => ids[position - 2],
  );
  contains(
    t,
    String(seek(model, queryOf(-1, 100, true, 'numbers')).body),
    `{"ids":[${ids.join()}],`,
  );
});

t.test('a cursor past either end leads back to the list', async (t) => {
  const model = modelOf(100, (position) => position >= 40 && position < 50, BigInt);
  const page = (...query) => JSON.parse(seek(model, queryOf(...query)).body);
  fits(t, page(40, 3), { ids: [], next_cursor: 0 });
  t.strictSame(page(page(40, 3).previous_cursor, 3).ids, ['42', '41', '40']);
  fits(t, page(-60, 3), { ids: [], previous_cursor: 0 });
  t.strictSame(page(page(-60, 3).next_cursor, 3).ids, ['49', '48', '47']);
  t.strictSame(page(page(60, 3, true).previous_cursor, 3, true).ids, ['47', '48', '49']);
  t.strictSame(page(page(-30, 3, true).next_cursor, 3, true).ids, ['40', '41', '42']);
  t.strictSame(page(2n ** 63n - 1n, 1).ids, ['49']);
  fits(t, page(-(2n ** 63n), 1), { ids: [], next_cursor: 50 });
});

t.test('SQL is asked when blocks are too sparse, or at odds with the head', async (t) => {
  const sparse = modelOf(70 * SIZE, (position) => position % SIZE === 9, BigInt);
  t.ok(seek(sparse, queryOf(-1, 64)));
  t.equal(seek(sparse, queryOf(-1, 65)), undefined);

  const model = modelOf(2 * SIZE, () => true, BigInt);
  const earlierHead = pack(model);
  model.remove(2n);
  t.equal(seek(model, queryOf(10, 20), earlierHead), undefined);
});

t.test("damaged, cut and other keys' values are refused", async (t) => {
  const model = modelOf(SIZE + 40, (position) => position % 9 === 0, BigInt);
  for (const block of [undefined, 0]) {
    const key = { ...list, block };
    const value = pack(model, block);
    t.ok(addon.openBlock(key, value));
    const forgeries = [...value.keys()].flatMap((at) => [
      value.subarray(0, at),
      Buffer.from(value.map((byte, index) => (index === at ? byte ^ (1 << (at % 8)) : byte))),
    ]);
    t.equal(forgeries.filter((bytes) => addon.openBlock(key, bytes)).length, 0);
    for (const other of [{ owner: 8n }, { kind: 'G' }, { block: 1 }]) {
      t.equal(addon.openBlock({ ...key, ...other }, value), undefined);
    }
  }
});

t.test('the ETag follows the order of the ids', async (t) => {
  const etag = (ids) =>
    seek(
      modelOf(
        2,
        () => true,
        (position) => ids[position - 2],
      ),
      queryOf(-1, 5),
    ).etag;
  t.not(etag([1n, 2n]), etag([2n, 1n]));
});
