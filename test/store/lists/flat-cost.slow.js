import t from 'tap';
import { follow, succeeded, unfollow, whenWarm } from '../../harness/graph.js';
import { memcachedStats } from '../../harness/memcached.js';
import { rowsRead } from '../../harness/sql-counters.js';
import { startStack } from '../../harness/stack.js';

// With a long lease nginx seldom polls, so little besides the work measured is counted.
const stack = await startStack(t, { set: { 'trust.leaseMs': 60_000, 'cache.localMb': 0 } });
const PATH = '/1.1/followers/ids.json';
const SMALL = { owner: 1, size: 10_240 };
const LARGE = { owner: 2, size: 512_000 };
/** The service's own polls read a few rows and keys a second. */
const SLACK = 60;

await stack.sql(
  'CREATE TABLE digits SELECT 0 d UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 ' +
    'UNION SELECT 5 UNION SELECT 6 UNION SELECT 7 UNION SELECT 8 UNION SELECT 9',
);
for (const { owner, size } of [SMALL, LARGE]) {
  await stack.sql(
    `INSERT INTO entries (owner, kind, pos, id, created_ms)
     SELECT ${owner}, 'F', n + 2, n + 1000, 0 FROM (
       SELECT a.d + 10 * b.d + 100 * c.d + 1000 * d.d + 10000 * e.d + 100000 * f.d AS n
       FROM digits a, digits b, digits c, digits d, digits e, digits f) numbers
     WHERE n < ${size} ORDER BY n`,
  );
  await stack.sql(
    `INSERT INTO lists (owner, kind, version, total, oldest_pos, newest_pos, next_pos)
     VALUES (${owner}, 'F', 1, ${size}, 2, ${size + 1}, ${size + 2})`,
  );
}

async function counters() {
  return {
    rows: await rowsRead(stack),
    keys: (await memcachedStats(stack.memcached[0])).cmd_get,
  };
}

async function costOf(work) {
  // On MySQL, reading the counters moves them.
  const [earlier, before] = [await counters(), await counters()];
  await work();
  const after = await counters();
  return {
    rows: after.rows - before.rows - (before.rows - earlier.rows),
    keys: after.keys - before.keys,
  };
}

async function sameCost(t, mostRows, work) {
  const small = await costOf(() => work(SMALL));
  const large = await costOf(() => work(LARGE));
  t.ok(large.rows <= small.rows + SLACK, `rows: ${large.rows} against ${small.rows}`);
  t.ok(large.keys <= small.keys + SLACK / 6, `keys: ${large.keys} against ${small.keys}`);
  t.ok(large.rows <= mostRows, `at most ${mostRows} rows`);
  return large;
}

const depths = { first: () => -1, middle: ({ size }) => size / 2, deepest: () => 202 };

for (const [name, cursorOf] of Object.entries(depths)) {
  const options = (list) => ({
    query: { user_id: list.owner, count: 200, cursor: cursorOf(list) },
  });

  t.test(`the ${name} page, cold`, async (t) => {
    await stack.cache('flush_all');
    const cost = await sameCost(t, 1200, async (list) => {
      t.equal(succeeded(await stack.get(PATH, options(list))).json.ids.length, 200);
    });
    t.ok(cost.rows >= 200, 'the rows are counted');
  });

  t.test(`the ${name} page, warm`, async (t) => {
    const cost = await sameCost(t, SLACK, (list) => whenWarm(stack, PATH, options(list)));
    t.ok(cost.keys >= 2, 'the keys are counted');
  });
}

t.test('a follow', (t) => sameCost(t, 150, ({ owner }) => follow(stack, 5, owner)));

t.test('an unfollow by the oldest follower', (t) =>
  sameCost(t, 700, ({ owner }) => unfollow(stack, 1000, owner)),
);
