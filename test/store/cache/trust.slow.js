import t from 'tap';
import { fits } from '../../harness/assert.js';
import { follow, followersOf, range, succeeded, whenWarm } from '../../harness/graph.js';
import { memcachedKeys } from '../../harness/memcached.js';
import { drained } from '../../harness/posts.js';
import { startStack, until } from '../../harness/stack.js';

const stack = await startStack(t, { set: { 'nginx.workers': 2 } });
const PATH = '/1.1/followers/ids.json';
const warmIds = async (user_id) => (await whenWarm(stack, PATH, { query: { user_id } })).json.ids;

t.test('a node that missed a write is never read with its old contents', async (t) => {
  await follow(stack, 10, 1);
  t.strictSame(await warmIds(1), [10]);
  const [staleKey] = (await memcachedKeys(stack.memcached[0])).filter((key) => /:F:1$/.test(key));

  stack.freeze('memcached');
  await follow(stack, 11, 1);
  t.strictSame(await followersOf(stack, 1), ['11', '10'], 'SQL answers meanwhile');
  fits(t, (await stack.admin.get('/admin/status')).json.cache.nodes, [{ status: 'out' }]);
  stack.thaw('memcached');

  const seen = await Promise.all(range(0, 50).map(() => followersOf(stack, 1)));
  t.strictSame(new Set(seen.map(String)), new Set(['11,10']));
  t.strictSame(await warmIds(1), [11, 10]);
  t.match(await stack.cache(`get ${staleKey}`), /^VALUE/, 'the old value was still there');
});

t.test('a flush drops every value at once', async (t) => {
  await follow(stack, 10, 2);
  await warmIds(2);
  await stack.sql("UPDATE entries SET id = 12 WHERE owner = 2 AND kind = 'F'");
  t.strictSame(await followersOf(stack, 2), ['10']);
  succeeded(await stack.admin.post('/admin/cache/flush'));
  t.strictSame(await followersOf(stack, 2), ['12']);
  t.strictSame(await warmIds(2), [12]);
});

t.test('a restored backup makes the cache forget what came after it', async (t) => {
  const tables = ['lists', 'entries', 'log_head', 'change_log', 'site_state'];
  await until(
    async () => !/fence/.test((await stack.sql('SELECT cache FROM site_state'))[0].cache),
  );
  await drained(stack);
  for (const table of tables) await stack.sql(`CREATE TABLE ${table}_b SELECT * FROM ${table}`);
  await follow(stack, 10, 3);
  t.strictSame(await warmIds(3), [10]);
  await drained(stack);
  const { head } = (await stack.admin.get('/admin/status')).json.log;
  await until(async () => {
    const marks = (await memcachedKeys(stack.memcached[0])).filter((key) => key.includes(':log:'));
    return (await stack.cache(`get ${marks.join(' ')}`)).includes(`\r\n${head} `);
  });

  stack.freeze('control');
  for (const table of tables) {
    await stack.sql(`DELETE FROM ${table}`);
    await stack.sql(`INSERT INTO ${table} SELECT * FROM ${table}_b`);
  }
  await stack.kill('control');
  await follow(stack, 20, 3);
  t.strictSame(await followersOf(stack, 3), ['20']);
  t.strictSame(await warmIds(3), [20]);
});

t.test('commits lost under a running service are forgotten too', async (t) => {
  await follow(stack, 10, 6);
  await drained(stack);
  const [{ seq }] = await stack.sql('SELECT seq FROM log_head');
  await follow(stack, 11, 6);
  await drained(stack);
  t.strictSame(await warmIds(6), [11, 10]);
  stack.freeze('control');
  await stack.sql('DELETE FROM entries WHERE owner = 6 AND id = 11');
  await stack.sql(
    'UPDATE lists SET version = 1, total = 1, newest_pos = 2, next_pos = 3 WHERE owner = 6',
  );
  await stack.sql('DELETE FROM change_log WHERE seq > ?', [seq]);
  await stack.sql('UPDATE log_head SET seq = ?', [seq]);
  const written = follow(stack, 12, 6);
  stack.thaw('control');
  await written;
  t.strictSame(await followersOf(stack, 6), ['12', '10']);
  t.strictSame(await warmIds(6), [12, 10]);
});

t.test('old settled entries leave the log', async (t) => {
  const size = async () => Number((await stack.sql('SELECT COUNT(*) n FROM change_log'))[0].n);
  await drained(stack);
  await stack.sql('UPDATE change_log SET created_ms = 0');
  await follow(stack, 10, 7);
  await drained(stack);
  // The follow's entry, and that of its notification.
  await until(async () => (await size()) === 2);
  t.strictSame(await warmIds(7), [10]);
});
