import t from 'tap';
import { fits, lacks } from '../../harness/assert.js';
import { allIds, follow, succeeded } from '../../harness/graph.js';
import { act, post } from '../../harness/posts.js';
import { until } from '../../harness/stack.js';
import {
  feedOf,
  quiet,
  startHub,
  subscribed,
  subscriptionsTo,
} from '../../delivery/hub/subscribers.js';
import { listen, STREAM } from '../../delivery/stream/listener.js';
import { change } from './actions.js';

const stack = await startHub(t);
const [ANN, BOB, CY] = [1, 2, 3];
const statusOf = async (path, options) => (await stack.get(path, options)).status;
const likes = () =>
  allIds(stack, '/1.1/idlists/likes/ids.json', { as: 'service', query: { owner_id: ANN } });

await act(stack, ANN, 'account/update_profile', { screen_name: 'ann', name: 'Ann Private' });
await act(stack, BOB, 'account/update_profile', { screen_name: 'bob' });
for (const [source, target] of [
  [ANN, BOB],
  [BOB, ANN],
  [CY, BOB],
])
  await follow(stack, source, target);
await act(stack, ANN, 'blocks/create', { user_id: 8 });
await act(stack, 9, 'mutes/users/create', { user_id: ANN });
const { json: first } = await stack.post('/1.1/statuses/update.json', {
  as: ANN,
  form: { status: 'Private words for @bob', data: '"Private data"', external_id: 70 },
  headers: { 'idempotency-key': 'one' },
});
await post(stack, BOB, { status: 'hello @ann' });
await act(stack, BOB, `statuses/retweet/${first.id_str}`);
await act(stack, 'service', 'idlists/likes/add', { owner_id: ANN, id: ANN });
const subscriber = await subscribed(t, stack, feedOf(stack, 'ann'));

t.test('a suspension reaches feeds, relationships, the hub and streams', async (t) => {
  t.match((await stack.get('/feeds/bob.atom')).text, /Private words/);
  const feed = succeeded(await stack.get('/feeds/ann.atom'));
  const own = await listen(t, stack.http, ANN);
  await change(stack, 'suspend', ANN);

  await until(() => own.closed, 'its stream to end');
  const headers = { accept: 'text/event-stream', 'if-none-match': feed.headers.etag };
  for (const path of [
    STREAM,
    '/feeds/ann.atom',
    '/feeds/1.rss',
    '/followers/ids/ann.xml',
    '/1.1/statuses/show.json?external_id=70',
    '/1.1/friendships/show.json?source_id=2&target_id=1',
    '/1.1/friendships/lookup.json?user_id=2',
    '/1.1/followers/known_ids.json?user_id=2',
  ]) {
    t.equal(await statusOf(path, { as: ANN, headers }), 404, path);
  }
  lacks(t, (await stack.get('/feeds/bob.atom')).text, /Private words/);
  const lookup = await stack.get('/1.1/friendships/lookup.json?user_id=1,3', { as: BOB });
  t.strictSame(
    lookup.json.map(({ id }) => id),
    [CY],
  );

  const resumed = await listen(t, stack.http, CY, { since: '1' });
  await resumed.receives(await post(stack, BOB));
  t.strictSame(
    resumed.statuses.map(({ text }) => text),
    ['hello @ann', 'hello'],
  );

  const late = await subscribed(t, stack, feedOf(stack, ANN));
  await quiet(stack);
  fits(t, late.gets, [{ 'hub.mode': 'denied' }]);
});

t.test('writes that name it are refused whole, and its name stays taken', async (t) => {
  const refused = async (as, route, json) =>
    (await stack.post(`/1.1/${route}.json`, { as, json })).status;
  t.equal(await refused(ANN, 'account/update_profile', { name: 'New' }), 403);
  t.equal(await refused(CY, 'account/update_profile', { screen_name: 'ann' }), 409);
  t.equal(await refused(CY, 'friendships/create', { screen_name: 'ann' }), 403);
  const changes = [5, ANN].map((target_id) => ({ action: 'create', source_id: 4, target_id }));
  t.equal(await refused('service', 'friendships/batch', { changes }), 403);
  const posts = [4, ANN].map((user_id) => ({ user_id, status: 'hi' }));
  t.equal(await refused('service', 'statuses/batch', { posts }), 403);
  fits(t, (await stack.get('/1.1/users/show.json?user_id=4')).json, {
    friends_count: 0,
    statuses_count: 0,
  });
  t.strictSame(await likes(), ['1'], "the application's lists are left alone");
});

t.test('a restoration brings the feed and its subscribers back', async (t) => {
  await change(stack, 'restore', ANN);
  await post(stack, ANN, { status: 'Private #again' });
  await subscriber.received(1);
  t.strictSame(subscriber.tags(), ['#again']);
  t.match((await stack.get('/feeds/ann.atom')).text, /Private words/);
  t.match((await stack.get('/feeds/bob.atom')).text, /Private words/);
});

t.test('an erasure leaves nothing but the id', async (t) => {
  await change(stack, 'erase', ANN);
  for (const rows of [
    'users WHERE id = 1',
    "entries WHERE 1 IN (owner, id) AND kind <> 'likes'",
    'hidden_entries',
    'timelines WHERE 1 IN (owner, origin)',
    "posts WHERE text LIKE '%Private%' OR COALESCE(data, external_id, original_id) IS NOT NULL",
    'idempotency_keys',
    "change_log WHERE body LIKE '%Private%'",
  ]) {
    t.strictSame(await stack.sql(`SELECT * FROM ${rows}`), [], rows);
  }
  t.strictSame(await subscriptionsTo(stack, feedOf(stack, 'ann')), []);
  t.strictSame(await likes(), ['1']);
  t.equal(await statusOf('/feeds/ann.atom'), 404);

  await act(stack, CY, 'account/update_profile', { screen_name: 'ann' });
  await post(stack, CY, { status: 'mine now', external_id: 70 });
  t.match((await stack.get('/feeds/ann.atom')).text, /mine now/);
});
