// The database goes back to a backup, and nobody flushes the cache.
import t from 'tap';
import { follow, followersOf, whenWarm } from '../../harness/graph.js';
import { evictKeys } from '../../harness/memcached.js';
import { drained } from '../../harness/posts.js';
import { startStack, until } from '../../harness/stack.js';

const TABLES = ['lists', 'entries', 'log_head', 'change_log', 'site_state'];
const stack = await startStack(t, { set: { 'cache.warmRate': 0 } });
const warmIds = async (user_id) =>
  (await whenWarm(stack, '/1.1/followers/ids.json', { query: { user_id } })).json.ids;
const cacheState = async () =>
  JSON.parse((await stack.sql('SELECT cache FROM site_state'))[0].cache);
const generation = async () => (await cacheState()).nodes[0].generation;

/** Caches a follow by 11 that the database then lacks. The service is left frozen. */
async function loseFollowOf(user) {
  await follow(stack, 10, user);
  await until(async () => !(await cacheState()).fence, 'the fence to pass');
  t.strictSame(await warmIds(user), [10]);
  // The tables are copied one by one, so the notifier must have nothing left to write.
  await drained(stack);
  for (const table of TABLES) await stack.sql(`CREATE TABLE ${table}_b SELECT * FROM ${table}`);
  await follow(stack, 11, user);
  stack.freeze('control');
  for (const table of TABLES) {
    await stack.sql(`DELETE FROM ${table}`);
    await stack.sql(`INSERT INTO ${table} SELECT * FROM ${table}_b`);
    await stack.sql(`DROP TABLE ${table}_b`);
  }
}

async function expectForgotten(t, user) {
  t.strictSame(await followersOf(stack.direct, user), ['10'], 'from the first answer on');
  await follow(stack, 12, user);
  t.strictSame(await warmIds(user), [12, 10]);
}

t.test('a restart alone keeps the cache', async (t) => {
  await follow(stack, 10, 9);
  const before = await generation();
  await stack.kill('control');
  await stack.kill('mysql');
  await until(() => follow(stack, 11, 9).then(() => true), 'a write');
  t.equal(await generation(), before);
});

t.test('the mark has the last write that was answered', async (t) => {
  await loseFollowOf(1);
  await stack.kill('control');
  await expectForgotten(t, 1);
});

t.test('a node whose mark was evicted is not trusted', async (t) => {
  await loseFollowOf(2);
  t.ok((await evictKeys(stack.memcached[0], (key) => key.includes(':log:'))) > 0);
  await stack.kill('control');
  await expectForgotten(t, 2);
});

t.test('nor is one whose mark names an entry that another has replaced', async (t) => {
  await loseFollowOf(3);
  await stack.sql('UPDATE log_head SET seq = seq + 1');
  await stack.sql(
    `INSERT INTO change_log (seq, created_ms, body) SELECT seq, ?, '{"lists":[]}' FROM log_head`,
    [Date.now()],
  );
  await stack.kill('control');
  await expectForgotten(t, 3);
});

t.test('nor one that does not answer as the service starts', async (t) => {
  await loseFollowOf(4);
  await evictKeys(stack.memcached[0], (key) => key.includes(':log:'));
  stack.freeze('memcached');
  await stack.kill('control');
  stack.thaw('memcached');
  await expectForgotten(t, 4);
});
