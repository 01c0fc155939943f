import t from 'tap';
import { fetchTopic } from '../../../dist/delivery/hub/fetch-topic.js';
import { nextPollMs } from '../../../dist/delivery/hub/topics.js';
import { AddressPolicy } from '../../../dist/base/outbound/addresses.js';
import { OutboundClient } from '../../../dist/base/outbound/client.js';
import { contains } from '../../harness/assert.js';
import { until } from '../../harness/until.js';
import { ATOM, atomOf, startPublisher } from './publisher.js';
import { quiet, serve, startHub, subscribed, subscriptionsTo } from './subscribers.js';

t.test('with pings', async (t) => {
  const stack = await startHub(t, { 'hub.external': true });

  await t.test('only new and changed entries are sent, fetched once for all', async (t) => {
    const publisher = await startPublisher(t, stack, ATOM, atomOf('b', 'a'));
    t.equal((await publisher.ping()).status, 204);
    const both = [
      await subscribed(t, stack, publisher.url),
      await subscribed(t, stack, publisher.url),
    ];
    publisher.body = atomOf('c', 'b', ['a', '#edited']);
    await publisher.ping();
    await until(() => both.every(({ posts }) => posts.length > 0));
    await publisher.ping('hub.topic');
    await until(() => publisher.answers.length === 3);
    await quiet(stack);
    t.strictSame(publisher.answers, [200, 200, 304]);
    for (const { tags } of both) t.strictSame(tags(), ['#c', '#edited']);
    contains(t, both[0].posts[0].headers.link, `<${publisher.url}>; rel="self"`);
  });

  const latin1 = (...entries) =>
    Buffer.from(`<?xml version="1.0" encoding="ISO-8859-1"?>${atomOf(...entries)}`, 'latin1');
  const utf16 = (...entries) => Buffer.from(`\ufeff${atomOf(...entries)}`, 'utf16le');
  for (const [type, before, after, sent = after] of [
    ['text/plain', 'one', 'one\ntwo'],
    ['application/json; charset=UTF-8', '{"items":[1]}', '{"items":[2,1]}'],
    ['image/png', Buffer.from([0, 255]), Buffer.from([0, 255, 39, 92, 128])],
    ['text/xml', latin1('a'), latin1(['b', 'café'], 'a'), latin1(['b', 'café'])],
    [ATOM, utf16('a'), utf16(['b', '你好'], 'a'), utf16(['b', '你好'])],
  ]) {
    await t.test(`${type} arrives byte for byte`, async (t) => {
      const publisher = await startPublisher(t, stack, type, before);
      const subscriber = await subscribed(t, stack, publisher.url);
      publisher.body = after;
      await publisher.ping();
      const { headers, body } = await subscriber.received(1);
      t.strictSame([headers['content-type'], body], [type, Buffer.from(sent)]);
    });
  }
});

t.test('a publisher who never pings is polled, less often while nothing changes', async (t) => {
  const stack = await startHub(t, {
    'hub.external': true,
    'hub.minPollSeconds': 0.1,
    'hub.maxBodyBytes': 1000,
  });
  const publisher = await startPublisher(t, stack, ATOM, atomOf('a'));
  const subscriber = await subscribed(t, stack, publisher.url);
  const [{ id }] = await subscriptionsTo(stack, publisher.url);
  const poll = async () => (await stack.admin.get(`/admin/hub/subscriptions/${id}`)).json.poll;
  await until(async () => (await poll()).intervalSeconds > 0.2);
  t.strictSame(publisher.answers.slice(0, 3), [200, 304, 304]);

  publisher.body = atomOf(['big', 'x'.repeat(1000)]);
  contains(t, await until(async () => (await poll()).error), 'hub.maxBodyBytes');
  publisher.body = atomOf('b', 'a');
  await subscriber.received(1);
  t.strictSame(subscriber.tags(), ['#b']);
});

t.test('a date makes a poll conditional, but cannot overrule a ping', async (t) => {
  const modified = new Date(1e12).toUTCString();
  let body = 'one';
  const url = await serve(t, ({ headers }, response) => {
    const status = headers['if-modified-since'] === modified ? 304 : 200;
    response.writeHead(status, { 'last-modified': modified }).end(body);
  });
  const client = new OutboundClient(new AddressPolicy(['127.0.0.1']), 10_000);
  t.teardown(() => client.close());
  const context = { client, settings: { hub: { maxBodyBytes: 100 } } };
  const { version } = await fetchTopic(context, url);
  t.equal((await fetchTopic(context, url, version, true)).news, undefined);
  body = 'two';
  t.strictSame(await fetchTopic(context, url, version), {});
  t.equal((await fetchTopic(context, url, version, true)).news.body.toString(), 'two');
});

t.test('the interval halves and grows within its bounds', async (t) => {
  const next = (ms, changed) => nextPollMs({ minPollSeconds: 1, maxPollSeconds: 10 }, ms, changed);
  t.strictSame(
    [next(4000, true), next(1500, true), next(4000, false), next(9000, false)],
    [2000, 1000, 6000, 10_000],
  );
});
