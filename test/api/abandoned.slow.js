// A frozen service wakes up to an operator's and a subscriber's requests that were given up on.
import t from 'tap';
import { succeeded } from '../harness/graph.js';
import { abandon, sendForm } from '../harness/hang-up.js';
import { startStack, until } from '../harness/stack.js';

const stack = await startStack(t, { set: { 'hub.allowAddresses': '127.0.0.1' } });
const { admin, direct } = stack;
const read = async (path) => succeeded(await admin.get(path)).json;
const stateOf = async (user) => (await read(`/admin/users/${user}`)).state;
const weights = async () => (await read('/admin/cache/nodes')).nodes.map(({ weight }) => weight);
const modes = async () => (await read('/admin/hub/requests')).requests.map(({ mode }) => mode);
const shed = async (feature) => (await read('/admin/shedding'))[feature];

await stack.job('/admin/users/2/suspend');
const [{ address }] = (await read('/admin/cache/nodes')).nodes;
const subscription = {
  'hub.mode': 'unsubscribe',
  'hub.topic': `${stack.url}/feeds/9.atom`,
  'hub.callback': `${stack.url}/hello`,
};

/** Changes nothing, and queues up behind what the service has taken in. */
async function caughtUp() {
  for (let round = 0; round < 3; round++) {
    await stack.job('/admin/users/8/restore');
    await until(async () => (await admin.get('/admin/cache')).status === 200, 'the cache');
  }
}

for (const [client, method, path, form, look] of [
  [admin, 'POST', '/admin/users/1/suspend', {}, () => stateOf(1)],
  [admin, 'POST', '/admin/users/2/restore', {}, () => stateOf(2)],
  [admin, 'POST', '/admin/users/3/erase', {}, () => stateOf(3)],
  [admin, 'PUT', '/admin/cache/nodes', { nodes: `${address} weight=2` }, weights],
  [direct, 'POST', '/hub', subscription, modes],
  [admin, 'PUT', '/admin/shedding', { fullPosts: true }, () => shed('fullPosts')],
  [admin, 'POST', '/admin/queue/pause', {}, () => shed('fanout')],
  [admin, 'POST', '/admin/queue/resume', {}, () => shed('fanout')],
]) {
  t.test(`${method} ${path} acts only for a caller who waits`, async (t) => {
    const before = await look();
    await abandon(stack.pids.control, () => [
      sendForm(client.url, `${method} ${path}`, client.token, form),
    ]);
    await caughtUp();
    t.strictSame(await look(), before);
    const { status, text } = await client.request(method, path, { form });
    t.ok(status < 300, text);
    t.strictNotSame(await look(), before);
  });
}
