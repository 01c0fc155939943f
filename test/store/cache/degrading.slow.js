import t from 'tap';
import { contains, fits } from '../../harness/assert.js';
import { addFollowers, follow, range, whenWarm } from '../../harness/graph.js';
import { drained, HOME, post } from '../../harness/posts.js';
import { snapshotsTaken } from '../../harness/sql-counters.js';
import { startStack, until } from '../../harness/stack.js';

const stack = await startStack(t, {
  set: { 'cache.warmRate': 0, 'cache.maxStaleSeconds': 600, 'mysql.readConnections': 3 },
});
const PATH = '/1.1/followers/ids.json';
const read = (user_id) => stack.get(PATH, { query: { user_id } });
const UNAVAILABLE = {
  status: 503,
  headers: { 'retry-after': '1' },
  json: { errors: [{ code: 130 }] },
};
await follow(stack, 2, 1);
const id = await post(stack, 1);
await drained(stack);

for (const [index, victim] of ['mysql', 'control'].entries()) {
  t.test(`with ${victim} frozen, warm pages are served and the rest gets 503`, async (t) => {
    await whenWarm(stack, PATH, { query: { user_id: 1 } });
    await whenWarm(stack, HOME, { as: 2 });
    stack.freeze(victim);
    const refused = await Promise.all([
      read(50 + index),
      stack.post('/1.1/friendships/create.json', { as: 8, form: { user_id: 9 } }),
    ]);
    fits(t, refused, [UNAVAILABLE, UNAVAILABLE]);
    contains(t, refused[1].text, victim === 'mysql' ? 'database' : 'control service');
    const stale = { status: 200, headers: { 'x-skein-cache': 'stale' } };
    fits(t, await read(1), { ...stale, json: { ids: [2] } });
    fits(t, await stack.get(HOME, { as: 2 }), { ...stale, json: { ids: [id] } });
    stack.thaw(victim);
    await whenWarm(stack, PATH, { query: { user_id: 50 + index } });
  });
}

t.test('a stampede on one cold list is one query', async (t) => {
  await addFollowers(stack, 20, range(100, 300));
  const before = await snapshotsTaken(stack);
  const replies = await Promise.all(range(0, 200).map(() => read(20)));
  t.equal(new Set(replies.map(({ text }) => text)).size, 1);
  t.equal((await snapshotsTaken(stack)) - before, 1);
});

t.test('with the whole cache down, SQL gets a bounded load and the excess a 503', async (t) => {
  stack.freeze('memcached');
  await until(async () => (await stack.admin.get('/admin/status')).text.includes('"out"'));
  fits(t, await read(1), { status: 200, json: { ids: [2] } });

  const before = await snapshotsTaken(stack);
  const stampede = await Promise.all(range(0, 200).map(() => read(20)));
  t.strictSame(new Set(stampede.map(({ status }) => status)), new Set([200]));
  t.ok((await snapshotsTaken(stack)) - before < 100, 'identical reads still share queries');

  // A lock stands in for a database that has become slow.
  const connection = await stack.sqlConnection();
  await connection.query('LOCK TABLES entries WRITE');
  const statuses = [];
  const crowd = range(1, 600).map(async (count) =>
    statuses.push((await stack.get(PATH, { query: { user_id: 20, count } })).status),
  );
  await until(() => statuses.length > 0);
  const waiting = await stack.sql(
    "SELECT 1 FROM information_schema.PROCESSLIST WHERE STATE LIKE '%metadata lock%'",
  );
  t.equal(statuses[0], 503);
  await connection.query('UNLOCK TABLES');
  connection.release();
  await Promise.all(crowd);
  t.ok(waiting.length >= 1 && waiting.length <= 3, `${waiting.length} queries at once`);
  t.strictSame([...new Set(statuses)].sort(), [200, 503]);
  stack.thaw('memcached');
});
