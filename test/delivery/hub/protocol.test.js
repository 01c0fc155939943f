import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { parseFeed } from 'feedsmith';
import pubsubhubbub from 'pubsubhubbub';
import t from 'tap';
import { containing, contains, fits } from '../../harness/assert.js';
import { act, post } from '../../harness/posts.js';
import { until } from '../../harness/until.js';
import {
  feedOf,
  hubCounts,
  quiet,
  serve,
  startHub,
  startSubscriber,
  subscribed,
  subscriptionsTo,
} from './subscribers.js';

const stack = await startHub(t);
const signature = (method, secret, { body }) =>
  `${method}=${createHmac(method, secret).update(body).digest('hex')}`;

async function publish(user, status) {
  await post(stack, user, { status });
  await quiet(stack);
}

t.test('a subscriber without a secret gets the new entry, unsigned', async (t) => {
  await post(stack, 1, { status: '#old' });
  const topic = feedOf(stack, 1);
  const subscriber = await startSubscriber(t, stack, topic, '/cb?a=b%20c&hub.mode=mine');
  await subscriber.subscribe();
  fits(t, subscriber.gets, [
    {
      url: /^\/cb\?a=b%20c&hub\.mode=mine&hub\.mode=subscribe&/,
      'hub.topic': topic,
      'hub.lease_seconds': '864000',
      'hub.challenge': /^\w{40}$/,
    },
  ]);
  await publish(1, '#new 你好');
  const [{ url, headers, text }] = subscriber.posts;
  t.equal(url, '/cb?a=b%20c&hub.mode=mine');
  t.equal(headers['x-hub-signature'], undefined);
  t.equal(headers.link, `<${topic}>; rel="self", <${stack.url}/hub>; rel="hub"`);
  t.equal(headers['content-type'], (await stack.get('/feeds/1.atom')).headers['content-type']);
  t.equal(parseFeed(text).feed.entries.length, 1);
  contains(t, text, '#new 你好');
});

t.test('a secret signs each delivery, and a renewal replaces it', async (t) => {
  const subscriber = await subscribed(t, stack, feedOf(stack, 2, 'rss'), { secret: 'sécret' });
  await publish(2, 'one');
  await subscriber.subscribe({ secret: 'another' });
  await publish(2, 'two');
  await subscriber.subscribe();
  await publish(2, 'three');
  const { posts, gets } = subscriber;
  t.strictSame(
    posts.map(({ headers }) => headers['x-hub-signature']),
    [signature('sha256', 'sécret', posts[0]), signature('sha256', 'another', posts[1]), undefined],
  );
  t.equal(parseFeed(posts[0].text).format, 'rss');
  t.equal(new Set(gets.map((get) => get['hub.challenge'])).size, 3);
});

t.test('unknown parameters are ignored, and subscribing twice gives one delivery', async (t) => {
  await act(stack, 3, 'account/update_profile', { screen_name: 'José' });
  const subscriber = await subscribed(t, stack, feedOf(stack, 'José'), { foo: 'bar' });
  await subscriber.subscribe({ topic: feedOf(stack, '%4aos%c3%a9') });
  await publish(3, '#once');
  t.strictSame(subscriber.tags(), ['#once']);
});

t.test('unsubscribing ends deliveries, but only once it is confirmed', async (t) => {
  const subscriber = await subscribed(t, stack, feedOf(stack, 4));
  const { onGet } = subscriber;
  subscriber.onGet = (response) => response.writeHead(404).end();
  await subscriber.subscribe({ mode: 'unsubscribe' });
  await publish(4, '#kept');
  subscriber.onGet = onGet;
  await subscriber.subscribe({ mode: 'unsubscribe', lease_seconds: 'ignored' });
  await publish(4, '#gone');
  t.strictSame(subscriber.tags(), ['#kept']);
  t.equal(subscriber.gets.at(-1)['hub.mode'], 'unsubscribe');
});

t.test('a wrong challenge, an error and a redirect each subscribe nobody', async (t) => {
  const subscriber = await startSubscriber(t, stack, feedOf(stack, 5));
  const willing = await startSubscriber(t, stack, feedOf(stack, 5));
  for (const onGet of [
    (response) => response.end('wrong'),
    (response, query) => response.writeHead(500).end(query.get('hub.challenge')),
    (response, query) =>
      response.writeHead(302, { location: `${willing.callback}?${query}` }).end(),
  ]) {
    await Object.assign(subscriber, { onGet }).subscribe();
  }
  t.strictSame([await subscriptionsTo(stack, feedOf(stack, 5)), willing.gets], [[], []]);
  fits(t, (await stack.admin.get('/admin/hub/requests?count=3')).json.requests, [
    { state: 'failed', error: /302/ },
    { state: 'failed', error: /500/ },
    { state: 'failed', error: /hub.challenge/ },
  ]);
});

t.test('a post made while the callback is being asked is delivered', async (t) => {
  const earlier = await subscribed(t, stack, feedOf(stack, 6));
  const subscriber = await startSubscriber(t, stack, feedOf(stack, 6));
  subscriber.onGet = async (response, query) => {
    await post(stack, 6, { status: '#meanwhile' });
    await earlier.received(1);
    response.end(query.get('hub.challenge'));
  };
  await subscriber.subscribe();
  await quiet(stack);
  t.strictSame([earlier.tags(), subscriber.tags()], [['#meanwhile'], ['#meanwhile']]);
});

t.test('a renewal asked for in time loses nothing, however late it is confirmed', async (t) => {
  const subscriber = await subscribed(t, stack, feedOf(stack, 777));
  const { onGet } = subscriber;
  let confirm;
  subscriber.onGet = (...request) => (confirm = () => onGet(...request));
  await subscriber.ask();
  await until(() => confirm);
  await stack.sql(
    'UPDATE hub_subscriptions SET expires_ms = (SELECT MAX(created_ms) + 1 FROM hub_requests) ' +
      'WHERE author = 777',
  );
  await post(stack, 777, { status: '#between' });
  await until(async () => (await hubCounts(stack)).behind === 0);
  confirm();
  await subscriber.received(1);
  t.strictSame(subscriber.tags(), ['#between']);
});

t.test('a lease is bounded, can be renewed, and expires', async (t) => {
  const topic = feedOf(stack, 7);
  const renewing = await subscribed(t, stack, topic, { lease_seconds: 1 });
  await renewing.subscribe({ lease_seconds: '9'.repeat(30) });
  const lapsing = await subscribed(t, stack, topic, { lease_seconds: 1 });
  t.strictSame(
    renewing.gets.map((get) => get['hub.lease_seconds']),
    ['1', '2592000'],
  );
  await until(async () => (await subscriptionsTo(stack, topic)).length === 1);
  await publish(7, '#late');
  t.strictSame([renewing.tags(), lapsing.tags()], [['#late'], []]);
});

t.test('a feed of nobody is denied at the callback', async (t) => {
  const { gets } = await subscribed(t, stack, feedOf(stack, 'nobody'));
  t.equal(gets.length, 1);
  fits(t, gets[0], {
    'hub.mode': 'denied',
    'hub.topic': feedOf(stack, 'nobody'),
    'hub.reason': /no such user/,
  });
});

t.test('version 0.3 verifies synchronously, passes its token, and signs with SHA-1', async (t) => {
  const subscriber = await startSubscriber(t, stack, feedOf(stack, 8));
  const values = { verify: 'sync', verify_token: 'a&b', secret: 's' };
  t.equal((await subscriber.ask(values)).status, 204);
  t.equal(subscriber.gets[0]['hub.verify_token'], 'a&b');
  await publish(8, 'hello');
  const [delivery] = subscriber.posts;
  t.equal(delivery.headers['x-hub-signature'], signature('sha1', 's', delivery));
  subscriber.onGet = (response) => response.writeHead(404).end();
  fits(t, await subscriber.ask(values), { status: 409, text: /404/ });
});

t.test('the pubsubhubbub package receives a signed post', async (t) => {
  const topic = feedOf(stack, 9);
  const client = pubsubhubbub.createServer({ secret: 'plain' });
  const listener = client.listener();
  client.callbackUrl = await serve(t, (request, response) => listener(request, response));
  client.subscribe(topic, `${stack.url}/hub`);
  await once(client, 'subscribe');
  // It gives the hub a derived secret, but checks with the one it holds.
  client.secret = createHmac('sha1', 'plain').update(topic).digest('hex');
  const [[event]] = await Promise.all([
    once(client, 'feed'),
    post(stack, 9, { status: '#signed' }),
  ]);
  t.equal(event.topic, topic);
  contains(t, event.feed.toString(), '#signed');
});

t.test('a bad request gets its cause in plain text, and the callback is left alone', async (t) => {
  const subscriber = await startSubscriber(t, stack, feedOf(stack, 10));
  for (const [values, status, text] of [
    [{ mode: undefined }, 400, 'hub.mode is missing'],
    [{ mode: 'watch' }, 400, 'hub.mode must be'],
    [{ topic: undefined }, 400, 'hub.topic is missing'],
    [{ callback: '/relative' }, 400, 'hub.callback must be'],
    [{ callback: 'ftp://127.0.0.1/' }, 400, 'hub.callback must be'],
    [{ callback: subscriber.callback + 'x'.repeat(2048) }, 400, 'longer than 2048'],
    [{ secret: 'é'.repeat(100) }, 400, 'shorter than 200 bytes'],
    [{ lease_seconds: '-5' }, 400, 'hub.lease_seconds'],
    [{ topic: subscriber.callback }, 403, 'hub.external'],
    [{ mode: 'publish', topic: subscriber.callback }, 403, 'hub.external'],
    [{ padding: 'x'.repeat(66_000) }, 413, 'larger than'],
  ]) {
    const headers = { 'content-type': 'text/plain; charset=utf-8' };
    fits(t, await subscriber.ask(values), { status, text: containing(text), headers }, text);
  }
  fits(t, await stack.get('/hub'), { status: 405, headers: { allow: 'POST' } });
  t.equal((await subscriber.ask({ mode: 'publish' })).status, 204);
  await quiet(stack);
  t.strictSame(subscriber.gets, []);
});
