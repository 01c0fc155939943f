import t from 'tap';
import { fits } from '../../harness/assert.js';
import {
  changeFollows,
  follow,
  followersOf,
  fromModule,
  range,
  succeeded,
  whenWarm,
} from '../../harness/graph.js';
import { memcachedKeys, memcachedStats, startMemcached } from '../../harness/memcached.js';
import { drained, HOME, post } from '../../harness/posts.js';
import { rowsRead } from '../../harness/sql-counters.js';
import { freePort, startStack, until } from '../../harness/stack.js';

const stack = await startStack(t, {
  cacheNodes: 3,
  set: { 'nginx.workers': 2, 'cache.warmRate': 0 },
});
const PATH = '/1.1/followers/ids.json';
const owners = range(1, 300);
const read = (user_id) => stack.get(PATH, { query: { user_id } });
const putNodes = (nodes, replicas) =>
  stack.admin.put('/admin/cache/nodes', { json: { nodes, replicas } });
const readAll = () => Promise.all(owners.map(read));
const warmAll = () =>
  until(async () => (await readAll()).every(fromModule), 'every list to be warm');
await changeFollows(
  stack,
  owners.map((owner) => [1000, owner]),
);

/** Runs `change` while lists are written and read, and gives what went wrong. */
async function underTraffic(change) {
  let running = true;
  const faults = [];
  const traffic = range(2000, 4).map(async (owner) => {
    while (running) {
      const follower = 10_000 + underTraffic.follows++;
      await follow(stack, follower, owner);
      const reply = await read(owner);
      if (reply.json.ids?.[0] !== follower) faults.push(reply.text);
    }
  });
  await change().finally(() => (running = false));
  await Promise.all(traffic);
  return faults;
}
underTraffic.follows = 0;

t.test('a node is added and removed under traffic, and no old value comes back', async (t) => {
  const four = [...stack.memcached, await startMemcached(t)];
  await warmAll();
  t.strictSame(await underTraffic(async () => succeeded(await putNodes(four))), []);
  const moved = (await readAll()).filter((reply) => !fromModule(reply)).length / owners.length;
  t.ok(moved > 0.12 && moved < 0.4, `about a quarter moved: ${moved}`);

  const expected = [1000];
  for (const nodes of [stack.memcached, four, stack.memcached]) {
    expected.unshift(expected[0] + 1);
    await warmAll();
    await changeFollows(
      stack,
      owners.map((owner) => [expected[0], owner]),
    );
    t.strictSame(await underTraffic(async () => succeeded(await putNodes(nodes))), []);
    t.strictSame(
      new Set((await readAll()).map(({ json }) => json.ids.join())),
      new Set([expected.join()]),
    );
  }
  await stack.kill('control');
  t.equal((await stack.admin.get('/admin/cache')).json.nodes.length, 3);
});

t.test('a bad list of nodes changes nothing', async (t) => {
  const [first] = stack.memcached;
  const cases = [
    [[], /no cache node/],
    [[`${first} pool=graph`], /timelines pool/],
    [[first, first], /twice/],
    [[{ address: first, weight: 0 }], /weight=1\.\.100/],
    [[`${first}\nnode x`], /HOST:PORT/],
    [[first, `127.0.0.1:${await freePort()}`], /does not answer/],
  ];
  for (const [nodes, text] of cases) fits(t, await putNodes(nodes), { status: 400, text });
  t.equal((await stack.admin.get('/admin/cache')).json.nodes.length, 3);
});

t.test(
  'with two replicas, hot lists are spread and a dead node costs no visit to SQL',
  async (t) => {
    succeeded(await putNodes(stack.memcached, 2));
    await warmAll();
    const gets = () =>
      Promise.all(stack.memcached.map(async (node) => (await memcachedStats(node)).cmd_get));
    const before = await gets();
    for (let i = 0; i < 400; i++) await read(1);
    const asked = (await gets()).filter((count, node) => count - before[node] > 100);
    t.equal(asked.length, 2, 'both replicas of a hot list take a share');

    stack.freeze('memcached', { node: 1 });
    const rows = await rowsRead(stack);
    t.ok((await readAll()).every(fromModule), 'before the service has noticed');
    await until(async () => (await stack.admin.get('/admin/status')).text.includes('"out"'));
    t.ok((await readAll()).every(fromModule), 'and after');
    t.ok((await rowsRead(stack)) - rows < owners.length * 2, 'only the polls read SQL');

    await follow(stack, 77, 1);
    stack.thaw('memcached', { node: 1 });
    await until(async () => !(await stack.admin.get('/admin/status')).text.includes('"out"'));
    for (let i = 0; i < 10; i++) t.equal((await followersOf(stack, 1))[0], '77');
  },
);

t.test('a node that keeps no CAS values is never used', async (t) => {
  const port = await freePort();
  const address = `127.0.0.1:${port}`;
  const status = async () => (await stack.admin.get('/admin/cache')).json.nodes[0].status;

  await t.test('it cannot be added', async (t) => {
    await startMemcached(t, { port, flags: ['-C'] });
    fits(t, await putNodes([address], 1), { status: 400, text: /without -C/ });
  });
  await t.test('a sound one can', async (t) => {
    await startMemcached(t, { port });
    succeeded(await putNodes([address], 1));
    await whenWarm(stack, PATH, { query: { user_id: 1 } });
    t.equal(await status(), 'in');
  });
  await t.test('restarted with -C, it stays out, and the doctor says why', async (t) => {
    await startMemcached(t, { port, flags: ['-C'] });
    await follow(stack, 78, 1);
    // Each look at the counter is a connection too.
    let looks = 0;
    const connections = async () => (await memcachedStats(address)).total_connections - ++looks;
    const before = await connections();
    await until(async () => (await connections()) > before + 2, 'the service to try it again');
    t.equal(await status(), 'out');
    t.equal((await followersOf(stack, 1))[0], '78');
    const { checks } = (await stack.admin.get('/admin/doctor')).json;
    fits(
      t,
      checks.find(({ name }) => name === `cache-node ${address}`),
      { status: 'failed', detail: /without -C/ },
    );
    t.match((await stack.admin.get('/admin/cache')).json.advice[0], /without -C/);
  });
  await t.test('restarted without, it returns', async (t) => {
    await startMemcached(t, { port });
    const page = await whenWarm(stack, PATH, { query: { user_id: 1 } });
    t.equal(page.json.ids[0], 78);
  });
});

t.test('pools on separate nodes, and the report on them', async (t) => {
  const [graph, timelines] = [await startMemcached(t), await startMemcached(t)];
  succeeded(
    await putNodes(
      [{ address: graph, pool: 'graph', weight: 2 }, `${timelines} pool=timelines`],
      1,
    ),
  );
  const input = range(0, 40_000)
    .map((index) => `${BigInt(index) * 2n ** 47n}\n`)
    .join('');
  fits(t, await stack.cli(['import', '-', '--kind', 'likes', '--owner', '1'], { input }), {
    code: 0,
  });
  await post(stack, 1);
  await drained(stack);
  await whenWarm(stack, HOME, { as: 1000 });
  succeeded(await stack.get('/1.1/statuses/home_timeline.json', { as: 1000 }));
  // The service judges a page of ids by its owner's profile.
  succeeded(await stack.direct.get('/1.1/followers/ids.json?user_id=1', { as: 1000 }));
  await stack.job('/admin/cache/warm', { json: { top: 100_000, depth: 1e6, rate: 1e6 } });

  const kinds = async (node) =>
    new Set(
      (await memcachedKeys(node))
        .map((key) => key.split(':')[2])
        .filter((kind) => /^(.|C[^j])$/.test(kind)),
    );
  t.strictSame([...(await kinds(graph))].sort(), ['F', 'G']);
  t.strictSame([...(await kinds(timelines))].sort(), ['Cp', 'Cu', 'Cv', 'I', 'P', 'U', 'V']);

  const { nodes, pools, advice } = (await stack.admin.get('/admin/cache')).json;
  fits(t, nodes, [
    { address: graph, status: 'in', weight: 2, pool: 'graph', evictions: 0 },
    { pool: 'timelines' },
  ]);
  fits(t, pools, { graph: { nodes: [graph], shared: false, limitBytes: 64 * 2 ** 20 } });
  t.ok(pools.graph.hitRate > 0 && pools.graph.hitRate < 1);
  const ratio = pools.graph.neededBytes / pools.graph.usedBytes;
  t.ok(
    ratio > 1 && ratio < 1.6,
    `with all cached, the estimate is a little above the use: ${ratio}`,
  );
  t.strictSame(advice, []);
});
