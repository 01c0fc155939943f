import { once } from 'node:events';
import { createServer } from 'node:http';
import t from 'tap';
import { fits } from '../../harness/assert.js';
import { startStack, until } from '../../harness/stack.js';

const stack = await startStack(t, { set: { 'hub.allowAddresses': '127.0.0.1' } });
const NONE = { fanout: false, fullPosts: false, hub: false, writes: false, onlyHere: [] };
const shed = async (json) => (await stack.admin.put('/admin/shedding', { json })).json;
const post = (status) => stack.post('/1.1/statuses/update.json', { as: 1, form: { status } });
const follow = (as) => stack.post('/1.1/friendships/create.json', { as, form: { user_id: 1 } });
const refusal = (text) => ({ status: 503, headers: { 'retry-after': '1' }, text });

await follow(2);
const { id_str: id } = (await post('First')).json;
t.afterEach(() => shed(NONE));

t.test('the switches', async (t) => {
  t.strictSame((await stack.admin.get('/admin/shedding')).json, NONE);
  await shed({ hub: true });
  for (const json of [{}, { wirtes: true }, { writes: true, hub: 'perhaps' }]) {
    t.equal((await stack.admin.put('/admin/shedding', { json })).status, 400);
  }
  t.strictSame(await shed({ fullPosts: true }), { ...NONE, hub: true, fullPosts: true });
});

t.test('writes', async (t) => {
  await shed({ writes: true });
  fits(t, await follow(3), refusal(/"code":130.*Writes are switched off/));
  t.strictSame((await stack.get('/1.1/followers/ids.json?user_id=1')).json.ids, [2]);
  t.equal((await stack.post('/1.1/users/lookup.json', { form: { user_id: 1 } })).status, 200);
  await shed({ writes: false });
  t.equal((await follow(3)).status, 200);
});

t.test('full posts', async (t) => {
  const paths = [
    ...['home', 'user', 'mentions'].map((type) => `/1.1/statuses/${type}_timeline.json`),
    ...[`show/${id}.json`, `show.json?id=${id}`, `lookup.json?id=${id}`].map(
      (route) => `/1.1/statuses/${route}`,
    ),
    '/feeds/1.atom',
  ];
  await shed({ fullPosts: true });
  for (const path of paths) fits(t, await stack.get(path, { as: 1 }), refusal(/Full posts/), path);
  fits(t, await stack.direct.get('/1.1/statuses/user_timeline/ids.json?user_id=1'), {
    json: { ids: [id] },
  });
  await shed({ fullPosts: false });
  for (const path of paths) t.equal((await stack.get(path, { as: 1 })).status, 200, path);
});

t.test('fan-out', async (t) => {
  t.strictSame(await shed({ fanout: true }), { ...NONE, fanout: true });
  const { id_str: later } = (await post('Later')).json;
  t.equal((await stack.admin.get('/admin/queue')).json.paused, true);
  await shed({ fanout: false });
  const home = () => stack.get('/1.1/statuses/home_timeline/ids.json', { as: 2 });
  await until(async () => (await home()).text.includes(later));
});

t.test('the hub', async (t) => {
  let deliveries = 0;
  const subscriber = createServer((request, response) => {
    if (request.method === 'POST') deliveries++;
    response.end(new URL(request.url, 'http://localhost').searchParams.get('hub.challenge'));
  }).listen(0, '127.0.0.1');
  await once(subscriber, 'listening');
  t.teardown(() => subscriber.close().closeAllConnections());
  const form = {
    'hub.mode': 'subscribe',
    'hub.topic': `${stack.url}/feeds/1.atom`,
    'hub.callback': `http://127.0.0.1:${subscriber.address().port}/`,
    'hub.verify': 'sync',
  };
  await until(async () => (await stack.post('/hub', { form })).status === 204);

  await shed({ hub: true });
  fits(t, await stack.post('/hub', { form }), refusal(/The hub is switched off/));
  await post('Held back');
  await until(async () => (await stack.sql('SELECT 1 FROM hub_jobs')).length > 0);
  t.equal(deliveries, 0);
  await shed({ hub: false });
  await until(() => deliveries > 0);
});
