import { get } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import t from 'tap';
import { failsWith } from '../harness/assert.js';
import { until } from '../harness/until.js';
import { ModelList, range } from './model.js';
import { holdReplies } from './peers.js';
import { HANDED_OVER, startRig } from './rig.js';

const list = new ModelList(1, range(3000));
const page = list.page();

t.test('reloads under traffic drop no request and leave no worker', async (t) => {
  const rig = await startRig(t, { direct: true });
  await rig.store(list);
  // A connection each, since nginx may close an idle one just as it is reused.
  const read = () =>
    new Promise((resolve, reject) => {
      get(`${rig.http.url}${page.path}`, { agent: false }, resolve).on('error', reject);
    });
  let running = true;
  let served = 0;
  const faults = [];
  const readers = range(8).map(async () => {
    while (running) {
      const reply = await read();
      if ((await readText(reply)) === page.text) served++;
      else if (reply.statusCode !== HANDED_OVER) faults.push(reply.statusCode);
    }
  });
  for (let i = 0; i < 4; i++) {
    const [old] = rig.nginx.workers();
    rig.nginx.signal('SIGHUP');
    await until(() => !rig.nginx.workers().includes(old), 'the old worker to exit');
    const due = served + 30;
    await until(() => served >= due, 'the new worker to serve');
  }
  running = false;
  await Promise.all(readers);
  t.strictSame(faults, []);
  t.equal(rig.nginx.workers().length, 1);
});

async function startWithRequestInFlight(t, options) {
  const rig = await startRig(t, options);
  const [node] = rig.nodes;
  await rig.store(list);
  node.commands = [];
  const release = holdReplies(node);
  const reading = rig.read(page);
  await until(() => node.commands.length > 0, 'the get');
  return { rig, release, reading };
}

t.test('a graceful stop finishes a request that waits for memcached', async (t) => {
  const { rig, release, reading } = await startWithRequestInFlight(t);
  const stopped = rig.nginx.stop();
  await until(() => rig.controls[0].sockets.size === 0, 'the worker to start exiting');
  release();
  t.equal(await reading, 'hit');
  await stopped;
});

t.test('worker_shutdown_timeout ends one that waits too long', async (t) => {
  const { rig, reading } = await startWithRequestInFlight(t, {
    cache: { timeoutMs: 1500 },
    edit: (config) => config.replace(/(worker_shutdown_timeout) .*/, '$1 100ms;'),
  });
  await Promise.all([failsWith(t, reading, { code: 'ECONNRESET' }), rig.nginx.stop()]);
});
