// Jobs and shedding belong to the site, whichever process is asked.
import t from 'tap';
import { sheddingRoutes } from '../../dist/api/admin/shedding.js';
import { Queue } from '../../dist/delivery/fanout/queue.js';
import { hearHangUps } from '../../dist/social/writes/asker.js';
import { Shedding } from '../../dist/store/sites/shedding.js';
import { SqlPool } from '../../dist/store/sql/pool.js';
import { fits } from '../harness/assert.js';
import { HttpClient } from '../harness/http.js';
import { startSecondService } from '../harness/more-processes.js';
import { tryAct } from '../harness/social.js';
import { freePort, startStack, until } from '../harness/stack.js';

const stack = await startStack(t);
const port = await freePort();
const second = await startSecondService(t, stack, { 'admin.port': port });
const other = new HttpClient(`http://127.0.0.1:${port}`, { token: stack.adminToken });
t.teardown(() => other.close());

t.test('another process knows a job from its start to its end', async (t) => {
  const { job } = (await stack.admin.post('/admin/import?name=edges.csv', { body: '1,2\n' })).json;
  const there = async () => (await other.get(`/admin/jobs/${job.id}`)).json;
  await until(async () => (await there()).id);
  fits(t, await there(), { subject: 'follows from edges.csv, 4 bytes', startedAt: job.startedAt });
  await until(async () => (await there()).state === 'done');
  fits(t, await there(), {
    process: new RegExp(`:${stack.pids.control}$`),
    endedAt: /Z$/,
    result: { added: 1 },
  });
  const failed = await stack.job('/admin/import', { body: '1,2\n3,x\n' });
  t.match(failed.error, /line 2/i);
  await until(
    async () => (await other.get(`/admin/jobs/${failed.id}`)).json.error === failed.error,
  );
});

t.test('the last hundred finished jobs are kept, and every running one', async (t) => {
  const lists = Array.from({ length: 2000 }, (_, owner_id) => ({ kind: 'friends', owner_id }));
  const { job: long } = (await other.post('/admin/cache/warm', { json: { lists, rate: 1 } })).json;
  const short = [];
  while (short.length < 105)
    short.push((await stack.job('/admin/cache/warm', { json: { lists: lists.slice(0, 1) } })).id);
  const listed = async () => (await other.get('/admin/jobs')).json.jobs.map(({ id }) => id);
  // A process that is starved for a while may be taken for dead, and then counts among the hundred.
  await stack.job('/admin/verify');
  const ids = await listed();
  t.equal(ids[0], long.id);
  t.ok(ids.length >= 100 && ids.length <= 102, `${ids.length} jobs`);
  t.strictSame([ids.includes(short[0]), ids.includes(short[10])], [false, true]);
});

t.test('what one process sheds, all do', async (t) => {
  const write = async () => (await tryAct(second.http, 3, 'friendships/create', { user_id: 1 }))[0];
  await stack.admin.put('/admin/shedding', { json: { writes: true } });
  await until(async () => (await write()) === 503);
  fits(t, (await other.put('/admin/shedding', { json: { hub: true } })).json, { writes: true });
  await other.put('/admin/shedding', { json: { writes: false } });
  t.equal(await write(), 200);
  fits(t, (await stack.admin.get('/admin/shedding')).json, { hub: true, writes: false });
});

t.test('a switch that was given up on is not stored later', async (t) => {
  const options = { connections: 1, isolation: 'READ COMMITTED', timeoutMs: 1000 };
  const pool = new SqlPool(stack.settings.mysql, options);
  t.teardown(() => pool.close());
  await stack.sql('CREATE TABLE switches ENGINE = InnoDB AS SELECT 1 AS id, 0 AS shed');
  const holder = await stack.sqlConnection();
  await holder.query('BEGIN');
  await holder.query('SELECT * FROM switches FOR UPDATE');
  const shedding = new Shedding(pool, 'switches', { onView() {} });
  shedding.set('writes', true);
  await t.rejects(shedding.save(), /unavailable/);
  await holder.query('ROLLBACK');
  holder.release();
  t.strictSame(await stack.sql('SELECT 1 FROM switches WHERE shed <> 0 FOR UPDATE'), []);
});

t.test('a pause is dropped if its caller leaves while it waits for a connection', async (t) => {
  const options = { connections: 1, isolation: 'READ COMMITTED', timeoutMs: 20_000 };
  const pool = new SqlPool(stack.settings.mysql, options);
  t.teardown(() => pool.close());
  await stack.sql('CREATE TABLE pauses ENGINE = InnoDB AS SELECT 1 AS id, 0 AS paused');
  const queue = new Queue(pool, 'pauses', { onView() {} });
  const caller = { hasLeft: false };
  const { pausing } = await pool.session(async () => {
    const pausing = queue.setPaused(true, caller);
    await hearHangUps();
    caller.hasLeft = true;
    return { pausing };
  });
  await t.rejects(pausing, /Nobody waits/);
  t.strictSame(await stack.sql('SELECT 1 FROM pauses WHERE paused'), []);
});

t.test('a pause does not wait for the other switches to be stored', async (t) => {
  const steps = [];
  const save = () => until(() => steps.length > 0, 'the pause').then(() => steps.push('saved'));
  const parts = {
    shed: { set() {}, has() {}, save },
    queue: { setPaused: async () => steps.push('paused') },
    trust: { refresh: async () => undefined },
    watchdog: { guard: (work) => work() },
    log: { warn() {} },
  };
  const call = { params: { fanout: true, writes: true }, caller: {}, response: { getHeader() {} } };
  await sheddingRoutes.find(({ methods }) => methods.includes('PUT')).handle(call, parts);
  t.strictSame(steps, ['paused', 'saved']);
});
