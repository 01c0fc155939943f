// Two deployments share one RabbitMQ, with the same broker settings.
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import t from 'tap';
import { encodeMessage } from '../../../dist/delivery/broker/message.js';
import { issueTicket } from '../../../dist/delivery/broker/ticket.js';
import { migrate } from '../../../dist/store/sql/migrations/migrate.js';
import { contains, fits } from '../../harness/assert.js';
import { runSkein, spawnSkein } from '../../harness/cli.js';
import { range } from '../../harness/graph.js';
import { HttpClient } from '../../harness/http.js';
import { startSecondService } from '../../harness/more-processes.js';
import { scratchDirectory } from '../../harness/scratch.js';
import { freePort, startStack, until } from '../../harness/stack.js';
import { AWKWARD_IDS } from '../../harness/text-ids.js';
import {
  askOutcome,
  ASYNC,
  brokerIs,
  brokerOf,
  countsOf,
  outcomeOf,
  queueBatch,
  queuePost,
  textsOf,
  UPDATE,
} from './queued.js';
import { startRabbit } from './rabbit.js';

const OLD_QUEUE = 'skein.posts';
const rabbit = await startRabbit(t);
const newTicket = () => randomBytes(16).toString('hex');
const oldMessage = (text) =>
  JSON.stringify({ version: 1, ticket: newTicket(), posts: [{ author: '2', text }] });
const inject = (queue, bodies) =>
  rabbit.withChannel((channel) => {
    for (const body of bodies) channel.sendToQueue(queue, Buffer.from(body));
    return channel.waitForConfirms();
  });

const oldTexts = range(1, 700).map(String);
await rabbit.withChannel((channel) =>
  channel.assertQueue(OLD_QUEUE, {
    arguments: { 'x-queue-type': 'classic', 'x-single-active-consumer': true },
  }),
);
await inject(OLD_QUEUE, oldTexts.map(oldMessage));

const set = { writes: 'token', 'broker.url': rabbit.url };
const ours = await startStack(t, { set: { ...set, 'broker.consume': false } });
const theirs = await startStack(t, { set });
const config = ['--config', join(ours.dir, 'run/settings.json')];
const queueOf = async (stack) => (await brokerOf(stack)).queue;
const startWorker = (t, more) => startSecondService(t, ours, { 'broker.consume': true, ...more });
const oldChecks = async () =>
  (await ours.admin.get('/admin/doctor')).json.checks.filter(({ name }) => name.startsWith('old'));

t.test('each stores only its own posts', async (t) => {
  const waiting = await queuePost(ours, '1', { status: 'ours' });
  await outcomeOf(theirs, await queuePost(theirs, '1', { status: 'theirs' }));
  await startWorker(t);
  await outcomeOf(ours, waiting);
  t.strictSame([await textsOf(ours, 1), await textsOf(theirs, 1)], [['ours'], ['theirs']]);
});

t.test('the queues are quorum queues', async (t) => {
  const queue = await queueOf(ours);
  for (const name of [queue, `${queue}.unreadable`]) {
    // RabbitMQ gives a quorum queue a Raft log, in a folder whose config names the queue.
    t.ok(
      rabbit.quorumConfigs().some((text) => text.includes(`<<"${name}">>`)),
      name,
    );
  }
});

t.test("a message that is moved to another's queue is set aside", async (t) => {
  const database = (await queueOf(ours)).split('.').at(-1);
  const stray = { database, ticket: newTicket(), posts: [{ author: 3n, text: 'stray' }] };
  await inject(await queueOf(theirs), [encodeMessage(stray)]);
  await until(async () => (await brokerOf(theirs)).unreadable === 1, 'it to be set aside');
  t.strictSame(await textsOf(theirs, 3), []);
  contains(t, theirs.log('control'), 'it is for another database');
});

t.test('an old queue waits until it is named, and then goes first', async (t) => {
  t.strictSame([await textsOf(ours, 2), await textsOf(theirs, 2)], [[], []]);
  fits(t, await until(async () => (await oldChecks()).find(({ remedy }) => remedy)), {
    name: `old-queue ${OLD_QUEUE}`,
    status: 'warning',
    detail: /^700 requests/,
    remedy: /broker\.drainQueue=skein\.posts/,
  });

  const newer = await queuePost(ours, '2', { status: 'newer' });
  const named = { 'broker.drainQueue': OLD_QUEUE };
  await Promise.all([startWorker(t, named), startWorker(t, named)]);
  await outcomeOf(ours, newer);
  t.strictSame(await textsOf(ours, 2), [...oldTexts, 'newer']);
  await t.resolves(
    until(async () => (await oldChecks()).length === 0),
    'doctor is content',
  );

  await inject(OLD_QUEUE, [oldMessage('late')]);
  await until(async () => (await textsOf(ours, 2)).at(-1) === 'late', 'a late one');
  await rabbit.withChannel((channel) => channel.deleteQueue(OLD_QUEUE));
  t.equal((await outcomeOf(ours, await queuePost(ours, '2', { status: 'x' }))).state, 'posted');
  t.strictSame(await textsOf(theirs, 2), []);
});

t.test("a database's own queue cannot be named as an old one", async (t) => {
  const named = ['--set', `broker.drainQueue=${await queueOf(theirs)}`];
  fits(t, await runSkein(['worker', ...config, ...named]), { code: 1, stderr: /an old queue/ });
});

t.test('a copy under another name has its own queue', async (t) => {
  await ours.sql('CREATE DATABASE copy');
  await migrate({ ...ours.settings.mysql, database: 'copy' });
  await ours.sql('UPDATE copy.log_head SET database_id = (SELECT database_id FROM skein.log_head)');
  const cache = { 'cache.nodes': `127.0.0.1:${await freePort()}` };
  const { http } = await startSecondService(t, ours, { 'mysql.database': 'copy', ...cache });
  // An earlier worker may have been killed before it acknowledged its last post.
  await until(async () => (await countsOf(ours)).workers === 0, 'the earlier workers to be gone');
  const { depth } = await countsOf(ours);
  const reply = await http.post(UPDATE, { as: '4', json: { status: 'x' }, headers: ASYNC });
  t.equal(reply.status, 202);
  t.equal((await countsOf(ours)).depth, depth);
});

t.test('a database that is replaced gets none of the posts in hand', async (t) => {
  const worker = await startWorker(t);
  await outcomeOf(ours, await queuePost(ours, '5', { status: 'stored' }));
  const former = await queueOf(ours);
  const lock = await ours.sqlConnection();
  await lock.query('BEGIN');
  await lock.query("UPDATE log_head SET database_id = REPEAT('0', 32)");
  t.equal((await queuePost(ours, '5', { status: 'for the former' })).status, 202);
  const waits =
    "SELECT 1 FROM information_schema.PROCESSLIST WHERE info LIKE 'SELECT seq, last_id%FOR UPDATE'";
  await until(async () => (await ours.sql(waits)).length > 0, 'the worker to wait');
  await lock.query('COMMIT');
  lock.release();

  await until(async () => {
    const { queue, state } = await brokerOf(ours);
    return queue !== former && state === 'up' && (await countsOf(ours)).workers === 1;
  }, 'another queue');
  const reply = await until(async () => {
    const one = await queuePost(ours, '5', { status: 'for the new' });
    return one.status === 202 && one;
  });
  await outcomeOf(ours, reply);
  t.strictSame(await textsOf(ours, 5), ['stored', 'for the new']);
  t.equal((await rabbit.withChannel((channel) => channel.checkQueue(former))).messageCount, 1);
  contains(t, (await worker.stop()).stdout, `stay in ${former}`);
});

t.test('a service that has never met its database queues nothing', async (t) => {
  const port = await freePort();
  const flags = [`api.port=${port}`, 'admin.port=0', 'trust.port=0'];
  flags.push(`mysql.socket=${join(scratchDirectory(), 'absent.sock')}`);
  const run = spawnSkein(['serve', ...config, ...flags.flatMap((flag) => ['--set', flag])]);
  const http = new HttpClient(`http://127.0.0.1:${port}`, { secret: ours.secret });
  t.teardown(() => (http.close(), run.child.kill('SIGKILL'), run.finished));
  const reply = await until(() =>
    http.post(UPDATE, { as: '6', json: { status: 'x' }, headers: ASYNC }),
  );
  fits(t, reply, { status: 503, text: /not yet reached its database.*Nothing was queued/ });
});

t.test('under ids=text', async (t) => {
  const stack = await startStack(t, { set: { ...set, ids: 'text' } });
  await brokerIs(stack, 'up');
  const [author, external, ...others] = AWKWARD_IDS;

  await t.test('users never seen queue posts while the database is away', async (t) => {
    t.teardown(() => stack.thaw('mysql'));
    stack.freeze('mysql');
    const one = await queuePost(stack, author, { status: 'one', external_id: external });
    const batch = await queueBatch(
      stack,
      others.map((user_id) => ({ user_id, status: 'many' })),
    );
    const again = await queuePost(stack, 'late|comer', { status: 'two', external_id: external });
    stack.thaw('mysql');

    fits(t, await outcomeOf(stack, one, author), {
      state: 'posted',
      status: { user: { id: author }, external_id: external },
    });
    t.equal((await askOutcome(stack, one, others[0])).status, 403);
    const { results } = await outcomeOf(stack, batch);
    t.strictSame(
      results.map(({ user }) => user.id),
      others,
    );
    const direct = await stack.post(UPDATE, {
      as: 'late|comer',
      json: { status: 'two', external_id: external },
    });
    const refused = await outcomeOf(stack, again, 'late|comer');
    fits(t, refused, { state: 'refused', http_status: direct.status, errors: direct.json.errors });
    contains(t, refused.errors[0].message, external);
    t.strictSame(await stack.sql("SELECT id FROM text_ids WHERE text = 'late|comer'"), []);
  });

  await t.test('a post that a service of the other sort took is refused', async (t) => {
    const queue = await queueOf(stack);
    const { id: ticket, text } = issueTicket(stack.secret, 7n);
    const posts = [{ author: 7n, text: 'by a number' }];
    await inject(queue, [encodeMessage({ database: queue.split('.').at(-1), ticket, posts })]);
    const location = `${stack.url}/1.1/statuses/outcome/${text}.json`;
    fits(t, await outcomeOf(stack, { status: 202, headers: { location } }), {
      state: 'refused',
      errors: [{ message: /queued under ids=number, but the database has ids=text/ }],
    });
  });
});
