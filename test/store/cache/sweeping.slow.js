// The removal of values under old keys, where there is much of it or it cannot be done.
import t from 'tap';
import { Link } from '../../../dist/store/cache/memcached/link.js';
import {
  describeCluster,
  regenerated,
  withLayoutNoted,
} from '../../../dist/store/cache/nodes/state.js';
import { addon } from '../../../dist/base/addon.js';
import { change } from '../../maintenance/accounts/actions.js';
import { lacks } from '../../harness/assert.js';
import { range, succeeded } from '../../harness/graph.js';
import {
  memcachedCommand,
  memcachedKeys,
  memcachedStats,
  startMemcached,
} from '../../harness/memcached.js';
import { startSecondService } from '../../harness/more-processes.js';
import { startStack } from '../../harness/stack.js';

const node = await startMemcached(t, { memoryMb: 256 });
const stack = await startStack(t, { set: { 'cache.nodes': node } });
await startSecondService(t, stack);
const flush = async () => succeeded(await stack.admin.post('/admin/cache/flush'));

async function readState() {
  const [{ cache }] = await stack.sql('SELECT cache FROM site_state');
  return JSON.parse(cache.toString());
}

/** Gives the keys. */
async function cachePosts(count) {
  const ring = new addon.Ring(describeCluster(await readState()));
  const keys = range(1, count).map((id) => ring.place({ kind: 'S', owner: BigInt(id) })[0].key);
  await memcachedCommand(node, keys.map((key) => `set ${key} 0 0 1 noreply\r\nx\r\n`).join(''));
  return keys;
}

t.test('a node with many old keys goes on answering while they are removed', async (t) => {
  const { length } = await cachePosts(400_000);
  t.ok((await memcachedStats(node)).curr_items >= length);
  await flush();
  await change(stack, 'erase', 1);
  t.strictSame((await memcachedKeys(node)).filter((key) => key.includes(':S:')).slice(0, 3), []);
  lacks(t, stack.log('control'), 'timed out');
});

t.test('layouts that change faster than they are swept take bounded room', async (t) => {
  const [key] = await cachePosts(1);
  let state = await readState();
  for (let flushes = 0; flushes < 1000; flushes++) state = regenerated(withLayoutNoted(state));
  const stored = JSON.stringify(state);
  t.ok(stored.length < 10_000, `${stored.length} bytes`);

  await stack.sql('UPDATE site_state SET cache = ?, revision = revision + 1', [stored]);
  await change(stack, 'erase', 2);
  t.notOk((await memcachedKeys(node)).includes(key), 'the oldest is swept all the same');
  t.equal((await readState()).layouts.length, 1);
});

t.test('a node that speaks only the binary protocol holds no erasure up', async (t) => {
  const probe = (address) => new Link(address, 2000).send([]);
  const binary = await startMemcached(t, { flags: ['-B', 'binary'], probe });
  succeeded(await stack.admin.put('/admin/cache/nodes', { json: { nodes: [binary] } }));
  await flush();
  await change(stack, 'erase', 3);
  t.equal((await readState()).layouts.length, 1);
});
