import t from 'tap';
import { CostlyReads } from '../../../dist/store/sql/costly-reads.js';
import { failsWith, fits } from '../../harness/assert.js';
import { changeFollows, followersOf, range } from '../../harness/graph.js';
import { drained } from '../../harness/posts.js';
import { startStack, until } from '../../harness/stack.js';

const stack = await startStack(t, { set: { 'cache.warmRate': 0 } });
const mutual = (as, user_id) =>
  stack.get('/1.1/friends/mutual_ids.json', { as, query: { user_id, count: 2 } });
const bothWays = (user, others) =>
  others.flatMap((other) => [
    [user, other],
    [other, user],
  ]);
await changeFollows(stack, [...bothWays(1, range(100, 5001)), ...bothWays(2, [3])]);

/** A lock stands in for lists that take long to read. */
async function whileEntriesAreLocked(work) {
  await drained(stack);
  const connection = await stack.sqlConnection();
  await connection.query('LOCK TABLES entries WRITE');
  try {
    return await work();
  } finally {
    await connection.query('UNLOCK TABLES');
    connection.release();
  }
}

const lockedQueries = async () =>
  (await stack.sql('SHOW PROCESSLIST')).filter(({ State }) => /metadata lock/.test(State)).length;

t.test('large and small lists give the same kind of page', async (t) => {
  const pages = await Promise.all([mutual(7, 1), mutual(7, 1), mutual(7, 2)]);
  const large = { json: { ids: [5100, 5099], total_count: 5001 } };
  fits(t, pages, [large, large, { json: { ids: [3], total_count: 1 } }]);
});

for (const [who, readers, running] of [
  ['many users', range(10, 10), 2],
  ['one user', Array(10).fill(10), 1],
]) {
  t.test(`the costly reads of ${who} take ${running} of the connections, and end`, async (t) => {
    // The total must then be counted again.
    await changeFollows(stack, [[1, 20 + running]]);
    const replies = await whileEntriesAreLocked(async () => {
      const asked = readers.map((reader) => mutual(reader, 1));
      await Promise.race(asked);
      t.equal(await lockedQueries(), running);
      const miss = await stack.get('/1.1/users/show.json', { as: 2, query: { screen_name: 'no' } });
      t.equal(miss.status, 404, 'SQL answers others meanwhile');
      return Promise.all(asked);
    });
    const count = (pattern) =>
      replies.filter(({ status, text }) => status === 503 && pattern.test(text)).length;
    t.strictSame([count(/did not finish/), count(/Too many costly/)], [running, 10 - running]);
    t.strictSame(await followersOf(stack, 2), ['3']);
    fits(t, await mutual(10, 1), { status: 200 });
  });
}

t.test('the server ends a statement that is past the deadline', async (t) => {
  const reads = new CostlyReads(stack.settings.mysql);
  t.teardown(() => reads.close());
  const endless = 'SELECT SUM(a.id ^ b.id ^ c.id) FROM entries a, entries b, entries c';
  const reading = reads.snapshot(1n, (sql) => sql.rows(endless));
  await failsWith(t, reading, { status: 503, message: /did not finish/ });
  await until(async () => (await stack.sql('SHOW PROCESSLIST')).every((p) => p.Info !== endless));
});
