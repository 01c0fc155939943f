import t from 'tap';
import { Cache } from '../../../dist/store/cache/cache.js';
import { Links } from '../../../dist/store/cache/memcached/link.js';
import { ReadThrough } from '../../../dist/store/cache/read-through.js';
import {
  describeCluster,
  withNodeOut,
  withSettings,
} from '../../../dist/store/cache/nodes/state.js';
import { Trust } from '../../../dist/store/cache/trust.js';
import { WriteThrough } from '../../../dist/store/cache/write-through.js';
import { ListCache } from '../../../dist/store/lists/list-cache.js';
import { addon } from '../../../dist/base/addon.js';
import { range } from '../../harness/graph.js';
import { memcachedCommand, startMemcached } from '../../harness/memcached.js';
import { until } from '../../harness/until.js';

const address = await startMemcached(t);
const spec = { name: address, address, weight: 1, pools: 3 };
const state = withSettings(undefined, [spec], { replicas: 1, leaseMs: 1000 });
const viewOf = (state) => ({ state, ring: new addon.Ring(describeCluster(state)) });
const view = viewOf(state);
let owners = 0n;

/** One value, whose reads of "SQL" can be held between reading and storing. */
function scene(t) {
  const key = { kind: 'F', owner: owners++ };
  const name = view.ring.place(key)[0].key;
  const truth = { version: 1, holding: false, held: [], loads: 0 };
  const source = {
    batchSize: 64,
    versionOf: (_key, bytes) => Number(bytes) || undefined,
    async load() {
      const value = Buffer.from(String(truth.version));
      truth.loads++;
      if (truth.holding) await new Promise((release) => truth.held.push(release));
      return [value];
    },
  };
  const process = () => {
    const links = new Links(5000);
    t.teardown(() => links.closeExcept());
    const reader = new ReadThrough({ current: async () => view }, links, undefined, source);
    const writer = new WriteThrough(links, undefined, source);
    return {
      read: async () => Number((await reader.get([key]))[0]),
      write: () => writer.settle(view, [{ key, version: ++truth.version }]),
    };
  };
  /** Starts the action, and returns the means to let it go on from its read of SQL. */
  const hold = async (action) => {
    truth.holding = true;
    const done = action();
    await until(() => truth.held.length > 0);
    truth.holding = false;
    const release = truth.held.pop();
    return () => (release(), done);
  };
  const cached = async () => (await memcachedCommand(address, `get ${name}`)).split('\r\n')[1];
  const evict = () => memcachedCommand(address, `delete ${name}`);
  return { a: process(), b: process(), truth, hold, cached, evict };
}

t.test('a slow fill does not overwrite a later write', async (t) => {
  const { a, b, hold, cached } = scene(t);
  const finishFill = await hold(a.read);
  await b.write();
  t.equal(await finishFill(), 1);
  t.equal(await cached(), '2');
});

t.test('nor when its placeholder was evicted, so that the writer saw nothing', async (t) => {
  const { a, b, hold, evict } = scene(t);
  const finishFill = await hold(a.read);
  await evict();
  await b.write();
  await finishFill();
  t.equal(await b.read(), 2);
});

t.test('a writer that loses to an older fill removes it', async (t) => {
  const { a, b, hold } = scene(t);
  const finishFill = await hold(a.read);
  const finishWrite = await hold(b.write);
  await finishFill();
  await finishWrite();
  t.equal(await a.read(), 2);
});

t.test('a slow writer does not overwrite a later one', async (t) => {
  const { a, b, hold, cached } = scene(t);
  await a.read();
  const finishWrite = await hold(a.write);
  await b.write();
  await finishWrite();
  t.equal(await cached(), '3');
});

t.test('a miss does not join a fill that began before a write', async (t) => {
  const { a, b, hold, evict } = scene(t);
  const finishFill = await hold(a.read);
  await b.write();
  await evict();
  const later = a.read();
  await finishFill();
  t.equal(await later, 2);
});

t.test('a stampede on one key is one query', async (t) => {
  const { a, truth, hold } = scene(t);
  const finishFill = await hold(a.read);
  const crowd = range(0, 200).map(() => a.read());
  await finishFill();
  t.strictSame(new Set(await Promise.all(crowd)), new Set([1]));
  t.equal(truth.loads, 1);
});

t.test(
  'a head is renewed on a node that came back while its block was being settled',
  async (t) => {
    const links = new Links(5000);
    t.teardown(() => links.closeExcept());
    const trust = Object.assign(new Trust(), { refresh: async () => view });
    const cache = new Cache(trust, undefined, links, {});
    new ListCache({}, cache);
    const viewAtCommit = viewOf(withNodeOut(state, state.nodes[0], 'it failed'));

    // Filled after the commit, so fresh. But it may vouch for another node's block, which was not.
    const owner = owners++;
    const name = view.ring.place({ kind: 'F', owner })[0].key;
    await memcachedCommand(address, `set ${name} 0 0 4\r\nhead\r\n`);
    const cas = () => memcachedCommand(address, `mg ${name} c`);
    const before = await cas();
    t.match(before, /^HD c\d+/);
    await cache.settle(viewAtCommit, [{ change: { lists: [['F', String(owner), 2, 0]] } }]);
    t.not(await cas(), before);
  },
);
