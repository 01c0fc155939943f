// A merge of many timelines in SQL, against a sort of all their entries.
import { chunk } from 'es-toolkit/array/chunk';
import t from 'tap';
import { seekEntries } from '../../../dist/social/timelines/seek.js';
import { readHome } from '../../../dist/social/visibility/home.js';
import { MAX_ID } from '../../../dist/store/lists/list.js';
import { Database } from '../../../dist/store/sql/database.js';
import { range } from '../../harness/graph.js';
import { seededRandom, startStack } from '../../harness/stack.js';

const stack = await startStack(null);
const database = new Database(stack.settings);
t.teardown(() => database.close().finally(() => stack.stop()));

const random = seededRandom('many timelines');
const [READER, LAST_ID] = [1, 1_000_000];
const [authors, channels] = [range(100, 1000), range(100, 500)];
const sources = [...authors, ...channels.map((id) => -id)];

/** Some are silent, most are not, a few are prolific, and a few post in one burst. */
function idsOfOne() {
  const count = random.chance(0.02) ? 1000 : random.below(8);
  const [last, span] = [random.between(1, LAST_ID), random.pick([2000, LAST_ID])];
  return new Set(range(0, count).map(() => Math.max(1, last - random.below(span))));
}

// A post that comes by several ways is alike in all.
const flagsOf = (id) => id % 3;
const rows = sources.flatMap((owner) => [...idsOfOne()].map((id) => [owner, 'P', id, flagsOf(id)]));
const all = [...new Set(rows.map(([, , id]) => id))].sort((a, b) => b - a);
for (const some of chunk(rows, 5000))
  await stack.sql('INSERT INTO timelines (owner, kind, id, flags) VALUES ?', [some]);
await stack.sql('INSERT INTO entries (owner, kind, pos, id, created_ms) VALUES ?', [
  sources.map((id, at) => [READER, id > 0 ? 'G' : 'H', at + 2, Math.abs(id), 0]),
]);

async function handlerReads(sql) {
  const counters = await sql.rows("SHOW SESSION STATUS LIKE 'Handler\\_read\\_%'");
  return counters.reduce((sum, [, value]) => sum + Number(value), 0);
}

const search = (seek, change = {}) =>
  database.reads.snapshot(async (sql) => {
    const before = await handlerReads(sql);
    const home = { ...(await readHome(sql, BigInt(READER))), ...change };
    const ids = (await seekEntries(sql, home, seek)).map(({ id }) => Number(id));
    return { ids, reads: (await handlerReads(sql)) - before };
  });

t.test('any range, from either end, with any filter', async (t) => {
  for (const round of range(0, 60)) {
    const maxId = random.pick([LAST_ID, random.below(LAST_ID)]);
    const sinceId = random.pick([0, random.below(maxId), Math.max(0, maxId - 3000)]);
    const [limit, without] = [random.pick([1, 21, 201, 801]), random.pick([0, 0, 1, 3])];
    const [oldestFirst, oneIn] = [random.chance(0.3), random.pick([1, 1, 2, 50])];
    const keeps = ({ id }) => Number(id) % oneIn === 0;
    const seek = { sinceId: BigInt(sinceId), maxId: BigInt(maxId), limit, without, oldestFirst };
    const { ids } = await search(
      seek,
      random.chance(0.2) ? { keeps, newest: undefined } : { keeps },
    );
    const due = all.filter(
      (id) => id > sinceId && id <= maxId && !(flagsOf(id) & without) && keeps({ id }),
    );
    t.strictSame(ids, (oldestFirst ? due.reverse() : due).slice(0, limit), `round ${round}`);
  }
});

t.test('a page reads a few rows for each timeline, however long they are', async (t) => {
  t.ok(rows.length > 12 * sources.length);
  for (const maxId of [MAX_ID, BigInt(LAST_ID / 2), BigInt(LAST_ID / 10)]) {
    const { ids, reads } = await search({ sinceId: 0n, maxId, limit: 21 });
    t.equal(ids.length, 21);
    t.ok(reads < 7 * sources.length, `${reads} reads up to ${maxId}`);
  }
});
