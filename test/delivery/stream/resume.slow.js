import { EventSource } from 'eventsource';
import t from 'tap';
import { fits } from '../../harness/assert.js';
import { changeFollows, follow, range, succeeded } from '../../harness/graph.js';
import { act, homeOf, pauseQueue, post, postMany, resumeQueue } from '../../harness/posts.js';
import { seededRandom, startStack, until } from '../../harness/stack.js';
import { listen, STREAM } from './listener.js';

const stack = await startStack(t, {
  set: { 'timeline.window': 20, 'stream.heartbeatSeconds': 1, 'log.level': 'debug' },
});

t.test('a long replay meets the live posts with no gap or repeat', async (t) => {
  const random = seededRandom('replay');
  const authors = range(1000, 250);
  await changeFollows(
    stack,
    authors.map((author) => [1, author]),
  );
  const someone = () => (random.chance(0.5) ? 1000 : random.between(1000, 1300));
  await postMany(stack, range(0, 2000).map(someone));
  const stream = await listen(t, stack, 1, { since: '0' });
  for (let round = 0; round < 20; round++) await postMany(stack, range(0, 5).map(someone));
  await stream.receives(await post(stack, 1));
  const home = await until(async () => {
    const ids = await homeOf(stack, 1, { count: 200 });
    return ids.length >= stream.posts.length && ids;
  });
  t.strictSame(stream.posts, home.toReversed());
});

t.test('posts that pruning took from the log are not skipped', async (t) => {
  const stream = await listen(t, stack, 9000);
  await pauseQueue(stack);
  const ids = [await post(stack, 9000), await post(stack, 9000)];
  await stack.sql('DELETE FROM change_log WHERE seq < (SELECT seq FROM log_head)');
  await resumeQueue(stack);
  await until(() => stream.closed);
  await stream.connect();
  await stream.receives(ids[1]);
  t.strictSame(stream.posts, ids);
});

t.test('a drop before the first post loses nothing, and missed deletes come', async (t) => {
  await follow(stack, 2, 3);
  const [early, old] = [await post(stack, 3), await post(stack, 3)];
  await act(stack, 3, `statuses/destroy/${early}`);
  const strangers = await post(stack, 4);
  const stream = await listen(t, stack, 2);
  stream.drop();
  await act(stack, 3, `statuses/destroy/${old}`);
  await act(stack, 4, `statuses/destroy/${strangers}`);
  const brief = await post(stack, 3);
  await act(stack, 3, `statuses/destroy/${brief}`);
  const id = await post(stack, 3);
  await (await stream.connect()).receives(id);
  t.strictSame([stream.posts, stream.deletes], [[id], [old, brief]]);
});

t.test('a client that stops reading is cut off, and resumes with no loss', async (t) => {
  await follow(stack, 5, 6);
  const slow = await listen(t, stack.direct, 5, { stalled: true });
  const quick = await listen(t, stack, 5);
  // 15 MB, which is more than the sockets in between will hold.
  const posts = range(0, 50).map(() => ({ user_id: 6, status: '好'.repeat(5000) }));
  const ids = [];
  while (ids.length < 1000) {
    const reply = await stack.post('/1.1/statuses/batch.json', { as: 'service', json: { posts } });
    ids.push(...succeeded(reply).json.results.map(({ id_str }) => id_str));
  }
  await quick.receives(ids.at(-1));
  t.strictSame(quick.posts, ids, 'the burst does not cut off a client that reads');
  const { heartbeats } = quick;
  await until(() => quick.heartbeats >= heartbeats + 2);
  slow.response.resume();
  await until(() => slow.closed, 'the slow stream to end');
  t.ok(slow.posts.length < ids.length);
  await (await slow.connect()).receives(ids.at(-1));
  t.strictSame(slow.posts, ids);
});

t.test('an EventSource rides out a killed service, and its token is not logged', async (t) => {
  await follow(stack, 7, 8);
  const query = { access_token: stack.token(7), since_id: await post(stack, 8) };
  const source = new EventSource(`${stack.url}${STREAM}?${new URLSearchParams(query)}`);
  t.teardown(() => source.close());
  const seen = [];
  source.onmessage = ({ lastEventId, data }) => seen.push([lastEventId, JSON.parse(data).id_str]);
  source.addEventListener('delete', ({ data }) => seen.push(['delete', JSON.parse(data).id_str]));
  const first = await post(stack, 8);
  await until(() => seen.length === 1);

  const restarted = stack.kill('control');
  const headers = { accept: 'text/event-stream' };
  const [plain, retry] = await Promise.all([
    stack.get(STREAM, { query }),
    stack.get(STREAM, { query, headers }),
  ]);
  fits(t, plain, { status: 503, text: /"code":130/ });
  fits(t, retry, {
    status: 200,
    text: 'retry: 1000\n\n',
    headers: { 'content-type': headers.accept },
  });
  await restarted;
  await act(stack, 8, `statuses/destroy/${first}`);
  const second = await post(stack, 8);
  await until(() => seen.length === 3);
  t.strictSame(seen, [
    [first, first],
    ['delete', first],
    [second, second],
  ]);
  for (const name of ['nginx', 'control']) t.notOk(stack.log(name).includes(query.access_token));
});
