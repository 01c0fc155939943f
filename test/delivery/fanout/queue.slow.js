import t from 'tap';
import { containing, contains, fits } from '../../harness/assert.js';
import { follow, range, succeeded, whenWarm } from '../../harness/graph.js';
import { startSecondService, startWorker } from '../../harness/more-processes.js';
import {
  drained,
  HOME,
  homeOf,
  pauseQueue,
  post,
  postMany,
  queueOf,
  resumeQueue,
} from '../../harness/posts.js';
import { startStack, until } from '../../harness/stack.js';

const stack = await startStack(t, { set: { 'fanout.enabled': false, 'timeline.maxBacklog': 500 } });
await follow(stack, 1, 2);
await whenWarm(stack, HOME, { as: 1 });
const newest = async () => (await stack.get(HOME, { as: 1 })).json.ids[0];

t.test('workers run as separate processes, and one takes over from another', async (t) => {
  const first = await post(stack, 2);
  await until(async () => (await queueOf(stack)).lagSeconds > 0);
  fits(t, await queueOf(stack), { pending: 2, notifications: 1, paused: false, worker: null });
  t.equal(await newest(), undefined);

  const worker = await startWorker(t, stack);
  await drained(stack);
  t.equal(await newest(), first);
  contains(t, (await queueOf(stack)).worker, `:${worker.pid}:`);
  const other = await startWorker(t, stack);
  await until(async () => (await queueOf(stack)).workers.length === 2, 'both to share');

  await worker.stop();
  const second = await post(stack, 2);
  await drained(stack);
  t.equal(await newest(), second);
  fits(t, await queueOf(stack), {
    worker: containing(`:${other.pid}:`),
    watermark: second,
    lagSeconds: 0,
  });
  t.equal((await other.stop('SIGTERM')).code, 0);
  t.equal((await queueOf(stack)).worker, null);
});

t.test('with a second service', async (t) => {
  const other = await startSecondService(t, stack, { 'fanout.enabled': true });

  await t.test('ids are unique, and rise, across processes', async (t) => {
    const streams = await Promise.all(
      range(0, 8).map(async (stream) => {
        const ids = [];
        for (let i = 0; i < 25; i++) ids.push(await post(i % 2 ? stack : other.http, 10 + stream));
        return ids;
      }),
    );
    t.equal(new Set(streams.flat()).size, 200);
    t.strictSame(
      streams,
      streams.map((ids) => ids.toSorted()),
    );
  });

  await t.test('past the backlog, posts get 503 and other writes go on', async (t) => {
    await drained(stack);
    await pauseQueue(stack);
    const ids = await postMany(stack, Array(500).fill(2));
    fits(t, await stack.post('/1.1/statuses/update.json', { as: 2, form: { status: 'x' } }), {
      status: 503,
      headers: { 'retry-after': '1' },
      text: /timeline\.maxBacklog/,
    });
    await follow(stack, 3, 2);
    await resumeQueue(stack);
    await drained(stack);
    ids.push(await post(stack, 2));
    await drained(stack);
    t.strictSame((await homeOf(stack, 1, { count: 200 })).slice(0, 501), ids.reverse());
  });

  await t.test('a failing fan-out is reported, and retried', async (t) => {
    await pauseQueue(stack);
    const id = await post(stack, 2);
    await stack.sql('RENAME TABLE entries TO elsewhere');
    await resumeQueue(stack);
    await until(async () => (await queueOf(stack)).error);
    fits(t, await queueOf(stack), { pending: 1, error: /entries/ });
    await stack.sql('RENAME TABLE elsewhere TO entries');
    succeeded(await stack.admin.post('/admin/queue/retry'));
    await drained(stack);
    t.equal(await newest(), id);
    t.equal((await queueOf(stack)).error, null);
  });
});
