import { gzipSync } from 'node:zlib';
import t from 'tap';
import { AddressPolicy, classOf, parseRange } from '../../../dist/base/outbound/addresses.js';
import { OutboundClient } from '../../../dist/base/outbound/client.js';
import { download } from '../../../dist/base/outbound/download.js';
import { contains, fits } from '../../harness/assert.js';
import { until } from '../../harness/until.js';
import {
  feedOf,
  quiet,
  serve,
  startHub,
  startSubscriber,
  subscribed,
  subscriptionsTo,
} from './subscribers.js';

function clientOf(t, allowed, timeoutMs = 10_000) {
  const client = new OutboundClient(new AddressPolicy(allowed), timeoutMs);
  t.teardown(() => client.close());
  return client;
}

t.test('addresses are classed without connecting', async (t) => {
  const classes = {
    public: ['8.8.8.8', '172.32.0.1', '2606:4700::1', '::ffff:8.8.8.8', '64:ff9b::808:808'],
    loopback: ['127.0.0.1', '127.255.0.9', '::1', '::ffff:7f00:1', '64:ff9b::7f00:1'],
    private: ['10.0.0.1', '172.31.255.255', '192.168.1.1', '::ffff:10.0.0.1'],
    linkLocal: ['169.254.1.1', 'fe80::1', 'fe80::1%eth0'],
    unspecified: ['0.0.0.0', '::'],
    carrierGradeNat: ['100.64.0.1'],
    uniqueLocal: ['fd00::1'],
    multicast: ['224.0.0.1', 'ff02::1'],
    '6to4': ['2002:7f00:1::'],
    reserved: ['240.0.0.1', '::7f00:1'],
  };
  for (const [kind, addresses] of Object.entries(classes)) {
    for (const address of addresses) t.equal(classOf(address), kind, address);
  }
  const policy = new AddressPolicy(['10.1.0.0/16', '::1', '::ffff:192.168.0.0/120']);
  const passes = (address) => !policy.refusal(address);
  t.ok(['10.1.2.3', '::ffff:10.1.2.3', '::1', '192.168.0.7', '8.8.8.8'].every(passes));
  t.notOk(['10.2.0.1', '127.0.0.1', '192.168.1.7', 'fd00::1'].some(passes));
  t.notOk(['localhost', '10.0.0.0/33', '10.1', '::/129', ''].some(parseRange));
});

t.test('loopback is refused under every spelling, unless it is listed', async (t) => {
  let reached = 0;
  const { port } = new URL(await serve(t, (_request, response) => response.end(String(++reached))));
  const [closed, open] = [clientOf(t, []), clientOf(t, ['127.0.0.1'])];
  for (const host of ['127.0.0.1', 'localhost', '2130706433', '0x7f.1', '[::ffff:127.0.0.1]']) {
    await t.rejects(closed.send(new URL(`http://${host}:${port}`)), /hub\.allowAddresses/, host);
  }
  t.equal(reached, 0);
  t.equal((await open.send(new URL(`http://localhost:${port}`))).status, 200);
});

t.test('a download is bounded in redirects, size and time', async (t) => {
  let reached = 0;
  const unlisted = await serve(
    t,
    (_request, response) => response.end(String(++reached)),
    '127.0.0.2',
  );
  const redirect = (location) => (response) => response.writeHead(302, { location }).end();
  const zipped = (text) => (response) =>
    response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(text));
  const routes = {
    '/moved': redirect('/zipped'),
    '/zipped': zipped('hello'),
    '/away': redirect(unlisted),
    '/scheme': redirect('data:,hello'),
    '/loop': redirect('/loop'),
    '/large': (response) => response.write('x'.repeat(1001)),
    '/swelling': zipped('x'.repeat(100_000)),
    '/unfinished': (response) => response.write('x'),
  };
  const origin = await serve(t, ({ url }, response) => routes[url](response));
  const get = (path, ms) =>
    download(clientOf(t, ['127.0.0.1'], ms), new URL(path, origin), {}, 1000);
  t.equal((await get('/moved')).body.toString(), 'hello');
  await t.rejects(get('/away'), /127\.0\.0\.2.*hub\.allowAddresses/);
  t.equal(reached, 0);
  await t.rejects(get('/scheme'), /not HTTP/);
  await t.rejects(get('/loop'), /more than 5 redirects/);
  await t.rejects(get('/large'), /hub\.maxBodyBytes/);
  await t.rejects(get('/swelling'), /hub\.maxBodyBytes/);
  await t.rejects(get('/unfinished', 100), /hub\.timeoutMs/);
});

t.test('the hub names the setting behind each refusal', async (t) => {
  const stack = await startHub(t, {
    'hub.external': true,
    'hub.maxPerTopic': 2,
    'hub.maxPerHost': 3,
    'hub.maxUnverifiedPerHost': 2,
  });
  let reached = 0;
  const unlisted = await serve(
    t,
    (_request, response) => response.end(String(++reached)),
    '127.0.0.2',
  );
  const subscriber = await startSubscriber(t, stack, feedOf(stack, 1));
  for (const values of [{ callback: unlisted }, { topic: unlisted }]) {
    fits(t, await subscriber.ask(values), { status: 403, text: /hub\.allowAddresses/ });
  }
  const topic = await serve(t, (_request, response) =>
    response.writeHead(301, { location: unlisted }).end(),
  );
  const reason = ({ gets }) => gets.at(-1)['hub.reason'];
  contains(t, reason(await subscriber.subscribe({ topic })), 'hub.allowAddresses');
  t.equal(reached, 0);

  await subscriber.subscribe();
  await subscribed(t, stack, feedOf(stack, 1));
  contains(t, reason(await subscribed(t, stack, feedOf(stack, 1))), 'hub.maxPerTopic');
  t.equal((await subscriptionsTo(stack, feedOf(stack, 1))).length, 2);
  await subscribed(t, stack, feedOf(stack, 2));
  contains(t, reason(await subscribed(t, stack, feedOf(stack, 3))), 'hub.maxPerHost');
  t.equal(reason(await subscriber.subscribe()), undefined, 'a renewal passes at the limit');

  const held = [];
  subscriber.onGet = (response) => held.push(response);
  for (const user of [4, 5]) await subscriber.ask({ topic: feedOf(stack, user) });
  fits(t, await subscriber.ask(), {
    status: 429,
    text: /hub\.maxUnverifiedPerHost/,
    headers: { 'retry-after': '1' },
  });
  await until(() => held.length === 2);
  for (const response of held) response.end();
  await quiet(stack);
  t.equal((await subscriber.ask()).status, 202);
});
