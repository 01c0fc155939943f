import t from 'tap';
import { encodeMessage } from '../../../dist/delivery/broker/message.js';
import { issueTicket, TICKET_LIFE_MS } from '../../../dist/delivery/broker/ticket.js';
import { SkeinClient } from '../../../dist/client/index.js';
import { fits, lacks } from '../../harness/assert.js';
import { startStack, until } from '../../harness/stack.js';
import {
  askOutcome,
  brokerIs,
  brokerOf,
  countsOf,
  outcomeOf,
  queueBatch,
  queuePost,
  textsOf,
} from './queued.js';
import { PASSWORD, startRabbit } from './rabbit.js';

const rabbit = await startRabbit(t);
const stack = await startStack(t, {
  set: {
    writes: 'token',
    'nginx.prefix': '/social',
    'broker.url': rabbit.url,
    'broker.maxQueueMb': 1,
    'timeline.maxBacklog': 2000,
  },
});

const { queue: QUEUE } = await brokerOf(stack);
const database = QUEUE.split('.').at(-1);

const direct = (as, route, json, headers) =>
  stack.post(`/social/1.1/${route}.json`, { as, json, headers });
const stored = async (...args) => outcomeOf(stack, await queuePost(stack, ...args));
const emptied = () => until(async () => (await brokerOf(stack)).depth === 0, 'an empty queue');
const inject = (bodies) =>
  rabbit.withChannel((channel) => {
    for (const body of bodies) channel.sendToQueue(QUEUE, Buffer.from(body));
    return channel.waitForConfirms();
  });

t.test('a 202 leads to the status', async (t) => {
  await direct('2', 'account/update_profile', { screen_name: 'bo' });
  const data = '{"n":12345678901234567890}';
  const reply = await queuePost(stack, '1', { status: "@bo it's 🧶", data });
  fits(t, reply, { status: 202, headers: { 'preference-applied': 'respond-async' } });
  const { ticket } = reply.json;
  const url = `${stack.url}/social/1.1/statuses/outcome/${ticket}.json`;
  t.strictSame(reply.json, { ticket, url, state: 'pending' });
  t.equal(reply.headers.location, url);

  const { state, ids, status } = await outcomeOf(stack, reply, '1');
  t.strictSame([state, ids, status.text], ['posted', [status.id_str], "@bo it's 🧶"]);
  t.ok((await askOutcome(stack, reply)).text.includes(data));
  t.equal((await askOutcome(stack, reply, '2')).status, 403);
  const read = async (as, path) => (await stack.get(`/social/1.1/statuses/${path}`, { as })).json;
  t.strictSame((await read('1', 'user_timeline/ids.json')).ids, ids);
  fits(t, await read('2', 'mentions_timeline.json'), [{ id_str: ids[0] }]);

  await direct('1', 'statuses/destroy', { id: ids[0] });
  fits(t, await outcomeOf(stack, reply), { state: 'posted', ids, status: null });
});

t.test('a refusal is that of a direct post', async (t) => {
  await direct('3', 'statuses/update', { external_id: '30' });
  await stack.job('/admin/users/5/suspend');
  const cases = [
    [404, '4', { status: 'x', in_reply_to_status_id: '1' }],
    [409, '4', { external_id: '30' }],
    [403, '5', { status: 'x' }],
  ];
  for (const [http_status, as, json] of cases) {
    const { errors } = (await direct(as, 'statuses/update', json)).json;
    fits(t, await stored(as, json), { state: 'refused', http_status, errors });
  }
  t.equal((await queuePost(stack, '4', { status: 'x'.repeat(5001) })).status, 400);
  t.equal((await queuePost(stack, undefined, { status: 'x' })).status, 401);
});

t.test('a batch is all or nothing', async (t) => {
  const posts = ['a', 'b'].map((status) => ({ user_id: '6', status }));
  const spoiled = await queueBatch(stack, [...posts, { user_id: '5', status: 'c' }]);
  const whole = await queueBatch(stack, posts);
  fits(t, await outcomeOf(stack, spoiled), { state: 'refused', http_status: 403 });
  fits(t, await outcomeOf(stack, whole), { results: [{ text: 'a' }, { text: 'b' }] });
  fits(t, await outcomeOf(stack, await queueBatch(stack, [])), { state: 'posted', ids: [] });
  t.strictSame(await textsOf(stack, 6), ['a', 'b']);
});

t.test('keys and external ids hold across both ways', async (t) => {
  const key = (name) => ({ 'idempotency-key': name });
  const first = await direct('7', 'statuses/update', { status: 'a' }, key('a'));
  t.strictSame((await stored('7', { status: 'a' }, key('a'))).ids, [first.json.id_str]);
  t.equal((await stored('7', { status: 'other' }, key('a'))).http_status, 409);
  for (const asked of [[{ status: 'b' }, key('b')], [{ status: 'c', external_id: '70' }]]) {
    const twins = await Promise.all([stored('7', ...asked), stored('7', ...asked)]);
    const { id_str } = (await direct('7', 'statuses/update', ...asked)).json;
    t.strictSame(
      twins.flatMap(({ ids }) => ids),
      [id_str, id_str],
    );
  }
  t.strictSame(await textsOf(stack, 7), ['a', 'b', 'c']);
});

t.test('the client queues, and reads outcomes', async (t) => {
  const client = new SkeinClient({ url: `${stack.url}/social`, token: stack.token('service') });
  const decided = ({ ticket }) =>
    until(() => client.outcome(ticket).then((one) => one.state !== 'pending' && one));
  const one = await decided(await client.with({ actingFor: '8' }).queuePost('hi'));
  fits(t, one, { state: 'posted', statuses: [{ id: one.ids[0], text: 'hi', user: { id: '8' } }] });
  const { error } = await decided(await client.queuePosts([{ user_id: '5', status: 'no' }]));
  fits(t, error, { name: 'SkeinError', status: 403, code: 64 });
});

t.test('repeated messages store nothing, and unreadable ones are set aside', async (t) => {
  const message = (text) =>
    encodeMessage({
      database,
      ticket: issueTicket(stack.secret, 9n).id,
      posts: [{ author: 9n, text }],
    });
  const [a, b] = [message('a'), message('b')];
  const future = String(message('future')).replace('"version":4', '"version":5');
  await inject([a, a, 'private words', future, 'null', message('x'.repeat(70_000)), b]);
  await stored('9', { status: 'c' });
  await inject([a, b]);
  await stored('9', { status: 'd' });
  t.strictSame(await textsOf(stack, 9), ['a', 'b', 'c', 'd']);
  await emptied();
  await until(async () => (await brokerOf(stack)).unreadable >= 4, 'them to be moved');
  t.strictSame(await countsOf(stack), {
    state: 'up',
    queue: QUEUE,
    depth: 0,
    workers: 1,
    unreadable: 4,
  });
  t.match((await stack.admin.get('/metrics')).text, /^skein_broker_unreadable 4$/m);
  lacks(t, stack.log('control'), /private words/);
});

t.test("the operator's switch refuses queued posts too", async (t) => {
  await stack.admin.put('/admin/shedding', { json: { writes: true } });
  fits(t, await queuePost(stack, '10', { status: 'x' }), { status: 503, text: /switched off/ });
  await stack.admin.put('/admin/shedding', { json: { writes: false } });
});

t.test('workers wait at timeline.maxBacklog, until the queue is full', async (t) => {
  await stack.admin.post('/admin/queue/pause');
  const filler = Array.from({ length: 1000 }, () => ({ user_id: '11', status: 'x' }));
  await until(
    async () => (await direct('service', 'statuses/batch', { posts: filler })).status === 503,
  );
  const accepted = [];
  let reply, last;
  for (let n = 0; n < 2000; n++, last = reply) {
    const status = String(n).padEnd(5000, '.');
    if ((reply = await queuePost(stack, '12', { status })).status !== 202) break;
    accepted.push(status);
  }
  fits(t, reply, { status: 503, text: /queue is full\. Nothing was queued/ });
  fits(t, await brokerOf(stack), { state: 'full' });
  t.ok((await countsOf(stack)).depth > 100);
  t.equal((await askOutcome(stack, last)).json.state, 'pending');
  await until(async () => (await brokerOf(stack)).workers === 0, 'the worker to give them back');
  fits(t, await countsOf(stack), { depth: accepted.length });

  await stack.admin.post('/admin/queue/resume');
  await outcomeOf(stack, last);
  t.ok((await textsOf(stack, 12)).join() === accepted.join(), 'each once, in order');
});

t.test('old outcomes are pruned', async (t) => {
  const count = async () => Number((await stack.sql('SELECT COUNT(*) n FROM post_outcomes'))[0].n);
  const before = await count();
  await stack.sql('UPDATE post_outcomes SET created_ms = created_ms - ? LIMIT 3', [TICKET_LIFE_MS]);
  await until(async () => (await count()) < before, 'pruning', { timeoutMs: 60_000 });
  t.equal(await count(), before - 3);
});

t.test('a frozen, dead or blocked broker is a 503, beside direct posts', async (t) => {
  const refuses = async (state, text) => {
    fits(t, await queuePost(stack, '14', { status: 'x' }), { status: 503, text }, state);
    await brokerIs(stack, state);
    const { checks } = (await stack.admin.get('/admin/doctor')).json;
    fits(
      t,
      checks.find(({ name }) => name === 'broker'),
      { status: 'failed' },
    );
    fits(t, await queuePost(stack, '15', { status: 'x' }), { status: 503, text: /Nothing was/ });
    t.equal((await direct('14', 'statuses/update', { status: 'x' })).status, 200);
  };
  rabbit.freeze();
  await refuses('stalled', /not confirming.*may yet be posted/);
  await rabbit.kill();
  await brokerIs(stack, 'down');
  await refuses('down', /not reachable/);
  await rabbit.start(['disk_free_limit.absolute = 1000000GB']);
  await brokerIs(stack, 'up');
  await refuses('blocked', /short of memory or disk/);
  t.type((await countsOf(stack)).depth, 'number');
  await rabbit.kill();
  await rabbit.start();
  await brokerIs(stack, 'up');
  t.equal((await stored('15', { status: 'back' })).state, 'posted');
  t.strictSame(await textsOf(stack, 15), ['back']);
  lacks(t, stack.log('control'), PASSWORD);
});

t.test('a deleted queue is made again, and no 202 is lost to it', async (t) => {
  await rabbit.withChannel((channel) => channel.deleteQueue(QUEUE));
  const reply = await until(async () => {
    const one = await queuePost(stack, '13', { status: 'x' });
    return one.status === 202 && one;
  });
  await rabbit.kill();
  await rabbit.start();
  t.equal((await outcomeOf(stack, reply)).state, 'posted', 'nor to a kill just after');
  await brokerIs(stack, 'up');
  t.equal((await stored('13', { status: 'y' })).state, 'posted');
});
