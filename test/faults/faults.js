// Each fault takes {site, random, hold}, and resolves once its cause is gone. `hold()` lets traffic
// run against it for a while.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { succeeded } from '../harness/graph.js';
import { memcachedCommand, memcachedStats } from '../harness/memcached.js';
import { until } from '../harness/until.js';

const SET = 0x01;
const SLOW_STORE_MS = 200;
const SLAB_BYTES = 2 ** 20;

async function freeze(pid, hold) {
  process.kill(pid, 'SIGSTOP');
  await hold().finally(() => process.kill(pid, 'SIGCONT'));
}

/** The chosen peers' bytes are held back until the end, or their connections are reset. */
export async function cutOff(proxies, isChosen, { random, hold }) {
  const silent = random.chance(0.6);
  let heal;
  let struck = false;
  const healed = new Promise((resolve) => (heal = resolve));
  const meddle = (peer) => {
    if (!isChosen(peer)) return undefined;
    struck = true;
    return silent ? healed : peer.reset();
  };
  for (const proxy of proxies) proxy.meddle = meddle;
  try {
    await until(() => struck, 'the cut to meet some traffic');
    await hold();
  } finally {
    for (const proxy of proxies) proxy.meddle = undefined;
    heal();
  }
}

/** Lets the first service overtake the second's stores. `edit` may change each. */
export async function delayStores({ site, hold }, edit = () => {}) {
  const meddle = (peer, commands) => {
    if (peer.side !== 'service' || !peer.isFrom(site.second.pid)) return undefined;
    const stores = commands.filter((command) => command[1] === SET);
    stores.forEach(edit);
    return stores.length > 0 ? sleep(SLOW_STORE_MS) : undefined;
  };
  for (const { proxy } of site.nodes) proxy.meddle = meddle;
  await hold().finally(() => site.nodes.forEach(({ proxy }) => (proxy.meddle = undefined)));
}

/** memcached evicts within a size class, so this overfills each class that Skein uses. */
async function starve(address) {
  const before = await memcachedStats(address);
  for (let size = 5000; size > 30; size = Math.floor(size / 1.3)) {
    const rest = ` 0 0 ${size} noreply\r\n${'x'.repeat(size)}\r\n`;
    const length = Math.ceil((1.2 * SLAB_BYTES) / (size + 70));
    const junk = Array.from({ length }, (_, n) => `set junk:${before.total_items}:${size}:${n}`);
    await memcachedCommand(address, junk.join(rest) + rest);
  }
  assert.ok((await memcachedStats(address)).evictions > before.evictions, 'nothing was evicted');
}

async function setNodes({ stack }, nodes) {
  const json = { nodes: nodes.map(({ proxy }) => proxy.address) };
  succeeded(await stack.admin.put('/admin/cache/nodes', { json }));
}

const onNode = (fault) => (scene) => fault(scene.random.pick(scene.site.nodes), scene);
export const isService = ({ side }) => side === 'service';

export const FAULTS = {
  'node killed': onNode(async ({ child }) => {
    const { pid } = child;
    process.kill(pid, 'SIGKILL');
    await until(() => child.pid !== pid && child.spec.probe().then(() => true), 'a new memcached');
  }),
  'node frozen': onNode(({ child }, { hold }) => freeze(child.pid, hold)),
  'node flushed': onNode(async ({ address }) => {
    assert.equal(await memcachedCommand(address, 'flush_all'), 'OK\r\n');
  }),
  'node starved': onNode(({ address }) => starve(address)),
  'node cut off from nginx': onNode(({ proxy }, scene) =>
    cutOff([proxy], (peer) => !isService(peer), scene),
  ),
  'node cut off from both services': onNode(({ proxy }, scene) =>
    cutOff([proxy], isService, scene),
  ),
  'node cut off from one service': onNode(({ proxy }, scene) => {
    const pid = scene.random.pick([scene.site.stack.pids.control, scene.site.second.pid]);
    return cutOff([proxy], (peer) => isService(peer) && peer.isFrom(pid), scene);
  }),
  'node removed and added': onNode(async (node, { site, hold }) => {
    const others = site.nodes.filter((other) => other !== node);
    await setNodes(site, others);
    await hold();
    await setNodes(site, site.nodes);
  }),
  'stores delayed': delayStores,
  'nginx left with an old trust state': onNode(({ proxy }, scene) =>
    cutOff([scene.site.trustProxy], () => true, {
      ...scene,
      hold: () => cutOff([proxy], isService, scene),
    }),
  ),
  'worker killed': async ({ site, random }) => {
    const pid = random.pick(site.workers);
    site.stack.expectAlert(new RegExp(`worker process ${pid} exited on signal 9`));
    process.kill(pid, 'SIGKILL');
    await site.whenReplaced([pid]);
  },
  'worker frozen': ({ site, random, hold }) => freeze(random.pick(site.workers), hold),
  'nginx reloaded': ({ site }) => site.reload(),
  'first service killed': ({ site }) => site.stack.kill('control'),
  'first service frozen': ({ site, hold }) => freeze(site.stack.pids.control, hold),
  'second service killed': ({ site }) => site.restartSecond(),
  'second service frozen': ({ site, hold }) => freeze(site.second.pid, hold),
  'database killed': ({ site }) => site.stack.kill('mysql'),
  'database frozen': ({ site, hold }) => freeze(site.stack.pids.mysql, hold),
};
