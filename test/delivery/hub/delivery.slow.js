import t from 'tap';
import { fits } from '../../harness/assert.js';
import { inCrowds } from '../../harness/crowd.js';
import { act, pauseQueue, post, resumeQueue } from '../../harness/posts.js';
import { until } from '../../harness/until.js';
import {
  feedOf,
  hubCounts,
  quiet,
  startHub,
  startSubscriber,
  subscribed,
  subscriptionsTo,
} from './subscribers.js';

const stack = await startHub(t, {
  'hub.retryDelayMs': 20,
  'hub.attempts': 4,
  'hub.timeoutMs': 60_000,
});
const answer = (status, headers) => (response) => response.writeHead(status, headers).end();
const rows = async (table) => Number((await stack.sql(`SELECT COUNT(*) n FROM ${table}`))[0].n);

t.test('a failed delivery is retried, and later updates wait behind it', async (t) => {
  const subscriber = await subscribed(t, stack, feedOf(stack, 1));
  let held;
  subscriber.onPost = (response) => (held = response);
  await post(stack, 1, { status: '#first' });
  await subscriber.received(1);
  await post(stack, 1, { status: '#second' });
  await until(async () => (await hubCounts(stack)).pending === 2);
  const statuses = [503, 200, 202];
  subscriber.onPost = (response) => answer(statuses.shift())(response);
  held.destroy();
  await quiet(stack);
  t.strictSame(subscriber.tags(), ['#first', '#first', '#first', '#second']);
  fits(t, await subscriptionsTo(stack, feedOf(stack, 1)), [
    { delivered: 2, last: { status: 202, error: null } },
  ]);
});

t.test('a delivery dies, the subscription lives, and the dead can be retried', async (t) => {
  const subscriber = await subscribed(t, stack, feedOf(stack, 2));
  const elsewhere = await startSubscriber(t, stack);
  subscriber.onPost = answer(307, { location: elsewhere.callback });
  await post(stack, 2, { status: '#dead' });
  await quiet(stack);
  t.strictSame([subscriber.posts.length, elsewhere.posts.length], [4, 0]);
  fits(t, (await stack.admin.get('/admin/queue')).json, { dead: 1, hub: { dead: 1 } });
  const [{ id }] = await subscriptionsTo(stack, feedOf(stack, 2));
  fits(t, (await stack.admin.get(`/admin/hub/subscriptions/${id}`)).json, {
    failed: 4,
    jobs: [{ state: 'dead', attempts: 4, error: /307/ }],
  });

  subscriber.onPost = answer(204);
  await post(stack, 2, { status: '#alive' });
  await quiet(stack);
  t.equal((await stack.admin.post('/admin/queue/retry')).json.dead, 0);
  await quiet(stack);
  t.strictSame(subscriber.tags().slice(4), ['#alive', '#dead']);
});

t.test('an update that keeps failing is overtaken, and then tried again at once', async (t) => {
  const subscriber = await subscribed(t, stack, feedOf(stack, 7));
  await pauseQueue(stack);
  await post(stack, 7, { status: '#stuck' });
  await until(async () => (await hubCounts(stack)).pending === 1);
  await stack.sql('UPDATE hub_jobs SET attempts = 5, due_ms = ?', [Date.now() + 3_600_000]);
  await resumeQueue(stack);
  await until(
    async () => (await rows(`hub_subscriptions WHERE due_ms > ${Date.now() + 60_000}`)) === 1,
  );
  await post(stack, 7, { status: '#later' });
  await quiet(stack);
  t.strictSame(subscriber.tags(), ['#later', '#stuck']);
});

t.test('410 ends the subscription', async (t) => {
  const subscriber = await subscribed(t, stack, feedOf(stack, 3));
  subscriber.onPost = answer(410);
  await post(stack, 3);
  await quiet(stack);
  t.strictSame([subscriber.posts.length, await subscriptionsTo(stack, feedOf(stack, 3))], [1, []]);
});

t.test('a pause holds deliveries, of which deleted posts drop out', async (t) => {
  const both = [
    await subscribed(t, stack, feedOf(stack, 4)),
    await subscribed(t, stack, feedOf(stack, 4, 'rss')),
  ];
  await pauseQueue(stack);
  const id = await post(stack, 4, { status: '#regretted' });
  await until(async () => (await hubCounts(stack)).pending === 2);
  const [{ payloads }] = await stack.sql('SELECT COUNT(DISTINCT payload) payloads FROM hub_jobs');
  t.equal(Number(payloads), 1);
  await post(stack, 4, { status: '#meant' });
  await act(stack, 4, `statuses/destroy/${id}`);
  t.strictSame(
    both.flatMap(({ posts }) => posts),
    [],
  );
  await resumeQueue(stack);
  await quiet(stack);
  t.strictSame(
    both.map(({ tags }) => tags()),
    [['#meant'], ['#meant']],
  );
});

t.test('hundreds that hang hold up nobody on the same server', async (t) => {
  const server = await startSubscriber(t, stack, feedOf(stack, 5));
  const callbacks = Array.from({ length: 300 }, (_, number) => `${server.callback}/${number}`);
  await inCrowds(callbacks, (callback) => server.ask({ callback }));
  await quiet(stack);
  await server.subscribe();
  const hanging = [];
  server.onPost = (response) =>
    response.req.url === '/callback' ? response.end() : hanging.push(response);
  await post(stack, 5);
  await server.received(301);
  await post(stack, 5);
  t.equal((await server.received(302)).url, '/callback');
  t.equal(hanging.length, 300);
  server.onPost = answer(204);
  for (const response of hanging) response.end();
  await quiet(stack);
  t.equal(server.posts.length, 602);

  const ids = [];
  for (let before; before !== null;) {
    const query = { topic: feedOf(stack, 5), host: '127.0.0.1', before };
    const { json } = await stack.admin.get('/admin/hub/subscriptions', { query });
    ids.push(...json.subscriptions.map(({ id }) => id));
    before = json.next;
  }
  t.strictSame([ids.length, new Set(ids).size], [301, 301]);
});

t.test('the operator sees no secret, and can end a subscription', async (t) => {
  const subscriber = await startSubscriber(t, stack, feedOf(stack, 6));
  const callback = subscriber.callback.replace('//', '//me:hush@');
  await subscriber.subscribe({ callback, secret: 'hush', verify_token: 'hush' });
  const [{ id, signature }] = await subscriptionsTo(stack, feedOf(stack, 6));
  t.equal(signature, 'sha256');
  for (const path of ['subscriptions', `subscriptions/${id}`, 'requests']) {
    const { text } = await stack.admin.get(`/admin/hub/${path}`);
    t.ok(text.includes('me:***@') && !text.includes('hush'), path);
  }
  const remove = () => stack.admin.request('DELETE', `/admin/hub/subscriptions/${id}`);
  t.strictSame([(await remove()).status, (await remove()).status], [200, 404]);
  await post(stack, 6);
  await quiet(stack);
  t.strictSame([subscriber.gets.at(-1)['hub.mode'], subscriber.posts], ['denied', []]);
});

t.test('what has expired is pruned, and the hub then lets go of the log', async (t) => {
  await stack.sql('UPDATE hub_subscriptions SET expires_ms = 1');
  await stack.sql('UPDATE hub_requests SET created_ms = 1');
  await until(async () => (await rows('hub_state WHERE seq IS NULL')) === 1);
  const tables = ['hub_subscriptions', 'hub_requests', 'hub_jobs', 'hub_payloads'];
  t.strictSame(await Promise.all(tables.map(rows)), [0, 0, 0, 0]);
});
