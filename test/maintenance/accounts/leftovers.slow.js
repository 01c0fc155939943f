import t from 'tap';
import { range, succeeded, whenWarm } from '../../harness/graph.js';
import { memcachedCommand, memcachedKeys, startMemcached } from '../../harness/memcached.js';
import { act, post } from '../../harness/posts.js';
import { repost } from '../../harness/social.js';
import { startStack, until } from '../../harness/stack.js';
import { change } from './actions.js';

const stack = await startStack(t);
const [first] = stack.memcached;
const second = await startMemcached(t);
const flush = async () => succeeded(await stack.admin.post('/admin/cache/flush'));
const useNodes = async (...nodes) =>
  succeeded(await stack.admin.put('/admin/cache/nodes', { json: { nodes } }));

/** Every secret in the nodes' values, under whichever key. */
async function secretsOf(user, nodes = [first, second]) {
  const found = [];
  for (const node of nodes) {
    const gets = (await memcachedKeys(node)).map((key) => `get ${key}\r\n`);
    const values = await memcachedCommand(node, gets.join('') || 'version');
    found.push(...(values.match(new RegExp(`secret \\w+ of ${user}`, 'g')) ?? []));
  }
  return [...new Set(found)].sort();
}

async function cacheSecrets(t, user, nodes) {
  await act(stack, user, 'account/update_profile', { name: `secret name of ${user}` });
  for (const n of range(0, 12)) await post(stack, user, { status: `secret ${n} of ${user}` });
  const query = { user_id: user };
  succeeded(await stack.get('/1.1/statuses/user_timeline.json', { query }));
  succeeded(await stack.get(`/feeds/${user}.atom`));
  t.equal((await secretsOf(user, nodes)).length, 13, 'the posts and the name are cached');
}

t.test('an erasure after flushes leaves no text, and the keys of others', async (t) => {
  const neighbours = 'sk1:0123456789abcdef:S:7';
  await memcachedCommand(first, `set ${neighbours} 0 0 1\r\nx`);
  await cacheSecrets(t, 1);
  await flush();
  await cacheSecrets(t, 1);
  await flush();
  await change(stack, 'erase', 1);
  t.strictSame(await secretsOf(1), []);
  t.ok((await memcachedKeys(first)).includes(neighbours));
});

t.test("nor in the card of another's repost, which quotes the text", async (t) => {
  const id = await post(stack, 8, { status: 'secret post of 8' });
  const echo = await repost(stack, 9, id);
  await whenWarm(stack, '/1.1/statuses/show.json', { query: { id: echo } });
  await change(stack, 'erase', 8);
  t.strictSame(await secretsOf(8), []);
});

t.test('nor after a node is added, which keeps the values that did not move', async (t) => {
  await cacheSecrets(t, 2);
  await cacheSecrets(t, 3);
  await cacheSecrets(t, 4);
  await useNodes(first, second);
  await change(stack, 'erase', 2);
  t.strictSame(await secretsOf(2), []);
  t.not([...(await secretsOf(3)), ...(await secretsOf(4))].length, 0);
});

t.test('nor on a node that was removed', async (t) => {
  await cacheSecrets(t, 5);
  await useNodes(first);
  await change(stack, 'erase', 5);
  t.strictSame(await secretsOf(5), []);
});

t.test('nor on a node that missed the erasure, once it is back', async (t) => {
  await cacheSecrets(t, 6);
  stack.freeze('memcached');
  try {
    await change(stack, 'erase', 6);
  } finally {
    stack.thaw('memcached');
  }
  await until(async () => (await secretsOf(6)).length === 0, 'the sweep');
});

t.test('a node that will not list its keys is reported, and holds no erasure up', async (t) => {
  await useNodes(await startMemcached(t, { flags: ['-X'] }));
  await flush();
  await change(stack, 'erase', 7);
  t.ok(await until(() => stack.log('control').includes('did not list its keys')));
});
