import t from 'tap';
import { follow, succeeded, unfollow, whenWarm } from '../../harness/graph.js';
import { rowsRead } from '../../harness/sql-counters.js';
import { startStack } from '../../harness/stack.js';
import { costOf, createDigits, keysRead, numbersSql } from './costs.js';

// With a long lease nginx seldom polls, so little besides the work measured is counted.
const stack = await startStack(t, { set: { 'trust.leaseMs': 60_000, 'cache.localMb': 0 } });
const PATH = '/1.1/followers/ids.json';
const SMALL = { owner: 1, size: 10_240 };
const LARGE = { owner: 2, size: 512_000 };
/** The service's own polls read a few rows and keys a second. */
const SLACK = 60;

await createDigits(stack);
for (const { owner, size } of [SMALL, LARGE]) {
  await stack.sql(
    `INSERT INTO entries (owner, kind, pos, id, created_ms)
     SELECT ${owner}, 'F', n + 2, n + 1000, 0 FROM ${numbersSql(size)}`,
  );
  await stack.sql(
    `INSERT INTO lists (owner, kind, version, total, oldest_pos, newest_pos, next_pos)
     VALUES (${owner}, 'F', 1, ${size}, 2, ${size + 1}, ${size + 2})`,
  );
}

const counters = async (options) => ({
  rows: await rowsRead(stack, options),
  keys: await keysRead(stack),
});

async function sameCost(t, mostRows, work) {
  const small = await costOf(counters, () => work(SMALL));
  const large = await costOf(counters, () => work(LARGE));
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
