import t from 'tap';
import { addon } from '../../dist/base/addon.js';
import { contains, fits } from '../harness/assert.js';
import { memcachedCommand } from '../harness/memcached.js';
import { until } from '../harness/until.js';
import { ModelList, range } from './model.js';
import { holdReplies } from './peers.js';
import { startRig } from './rig.js';

const list = new ModelList(1, range(1500));
const page = list.page();
const SERVED = /^(hit|local)$/;

t.test('trust runs from when the poll was sent', async (t) => {
  const rig = await startRig(t, { leaseMs: 200 });
  const [control] = rig.controls;
  await rig.store(list);
  const answers = [];
  control.reply = (text) => new Promise((resolve) => answers.push(() => resolve(text)));
  await until(() => answers.length === 1, 'a poll');
  const asked = performance.now();
  await until(() => performance.now() > asked + rig.leaseMs, 'its lease to pass');
  answers[0]();
  await until(() => answers.length === 2, 'the next poll');
  t.equal(await rig.read(page), 'service');
});

t.test('a worker that was never trusted, or cannot read the state, hands over', async (t) => {
  const rig = await startRig(t, { leaseMs: 500 });
  await rig.store(list);
  const [old] = rig.nginx.workers();
  rig.controls[0].reply = (text) => text.replace('skein 3', 'skein 4');
  rig.nginx.signal('SIGHUP');
  await until(() => !rig.nginx.workers().includes(old), 'the reload');
  rig.http.close();
  await rig.whenPolled();
  t.equal(await rig.read(page), 'service');
  t.match(rig.nginx.log(), /no usable trust state/);
});

for (const [name, fault] of Object.entries({ silent: holdReplies, dead: (c) => c.close() })) {
  t.test(`a second control address takes over from a ${name} one`, async (t) => {
    const rig = await startRig(t, { controls: 2, leaseMs: 500 });
    await rig.store(list);
    // A late reply on a busy machine may have sent the module to the second already.
    const due = rig.controls.map(({ polls }) => polls + 2);
    const used = await until(() => rig.controls.find(({ polls }, at) => polls >= due[at]), 'polls');
    fault(used);
    const other = rig.controls.find((control) => control !== used);
    for (let i = 0; i < 3; i++) await rig.whenPolled(other);
    await t.resolves(rig.whenServed(page));
  });
}

t.test('the control addresses that are not polled are greeted', async (t) => {
  const rig = await startRig(t, { controls: 3 });
  const greeted = () => rig.controls.filter(({ greetings }) => greetings.length >= 2);
  await until(() => greeted().length >= 2, 'greetings');
  t.strictSame(
    new Set(rig.controls.flatMap(({ greetings }) => greetings)),
    new Set([`skein:standby/${addon.format}`]),
  );
});

t.test('a node that is out is not read, and returns without its old values', async (t) => {
  const rig = await startRig(t, { leaseMs: 200 });
  const [node] = rig.nodes;
  await rig.store(list);

  node.commands = [];
  const release = holdReplies(node);
  const inFlight = rig.read(page);
  await until(() => node.commands.length > 0, 'the get');
  node.status = 'out';
  await rig.whenPolled();
  t.equal(await rig.read(page), 'service');
  release();
  fits(t, await inFlight, SERVED, 'a request keeps the state that it started with');
  await until(() => node.sockets.size === 0, 'the link to close');

  Object.assign(node, { status: 'in', generation: 77 });
  await rig.whenPolled();
  t.equal(await rig.read(page), 'service');
  await rig.whenServed((await rig.store(new ModelList(1, [4, 5]))).page());
});

t.test('replicas share a hot list, and stand in for one another', async (t) => {
  const rig = await startRig(t, { nodes: 3, replicas: 2 });
  const hot = await rig.store(new ModelList(2, range(100)));
  const [first, second] = rig.place(hot.key).map(({ node }) => node);
  const answers = async () => {
    const seen = new Set();
    for (let i = 0; i < 40; i++) seen.add(await rig.read(hot.page()));
    return [...seen].filter((each) => !SERVED.test(each));
  };
  for (const node of rig.nodes) node.commands = [];
  t.strictSame(await answers(), []);
  t.strictSame(new Set(rig.nodes.filter((n) => n.commands.length > 10)), new Set([first, second]));

  await memcachedCommand(first.target, 'flush_all');
  t.strictSame(
    await answers(),
    ['service'],
    'the service is left to refill one that lost the value',
  );
  await rig.store(hot);
  second.reply = (_text, { socket }) => void socket.destroy();
  t.strictSame(await answers(), [], 'when one fails in mid-request');
  first.close();
  t.equal(await rig.read(hot.page()), 'service');
});

t.test('a poll has room for the longest name of a list beside its counts', async (t) => {
  const rig = await startRig(t, { leaseMs: 200 });
  const longest = await rig.store(new ModelList(2n ** 63n - 1n, [1], 'k'.repeat(32)));
  await rig.whenServed(longest.page(), { as: 'service' });
  await rig.whenPolled();
  contains(t, rig.controls[0].keys.join(), `/${longest.key.kind}:${longest.key.owner}`);
});
