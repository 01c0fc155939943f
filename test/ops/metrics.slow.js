import { readFileSync } from 'node:fs';
import t from 'tap';
import { fits, lacks } from '../harness/assert.js';
import { startStack, until } from '../harness/stack.js';
import { scrape } from './scrape.js';

const stack = await startStack(t, { set: { reads: 'public', 'nginx.workers': 2 } });
const PAGE = '/1.1/followers/ids.json?user_id=1';
const OUTCOMES = ['local', 'hit', 'stale', 'miss'];
const LATENCY = 'skein_module_memcached_duration_seconds';

const seen = Object.fromEntries(OUTCOMES.map((name) => [name, 0]));
async function read(times) {
  for (let i = 0; i < times; i++) {
    const { headers } = await stack.get(PAGE, { headers: { connection: 'close' } });
    seen[headers['x-skein-cache']]++;
  }
}

const whenScraped = (condition) =>
  until(async () => {
    const metrics = await scrape(stack);
    return condition(metrics) && metrics;
  }, String(condition));

const outcomesOf = (metrics) =>
  Object.fromEntries(
    OUTCOMES.map((name) => [name, metrics[`skein_module_requests_total{cache="${name}"}`]]),
  );
const total = (counts) => Object.values(counts).reduce((sum, count) => sum + count);
const whenReported = () => whenScraped((metrics) => total(outcomesOf(metrics)) >= total(seen));

await stack.post('/1.1/friendships/create.json', { as: 2, form: { user_id: 1 } });

t.test('only the admin may scrape', async (t) => {
  t.equal((await stack.admin.get('/metrics', { token: 'wrong' })).status, 401);
  t.equal((await stack.get('/metrics')).status, 404);
  t.match((await stack.admin.get('/metrics')).headers['content-type'], /^text\/plain/);
});

t.test("the module's counts are what clients saw, across workers and a reload", async (t) => {
  await until(async () => (await read(20), seen.local > 0), 'a page from the module');
  const metrics = await whenReported();
  t.strictSame(outcomesOf(metrics), seen);
  t.ok(metrics.skein_module_memcached_gets_total >= seen.local + seen.hit);
  t.ok(metrics[`${LATENCY}_count`] > 0 && metrics[`${LATENCY}_sum`] > 0);
  t.equal(metrics[`${LATENCY}_bucket{le="+Inf"}`], metrics[`${LATENCY}_count`]);

  const workers = () =>
    readFileSync(`/proc/${stack.pids.nginx}/task/${stack.pids.nginx}/children`, 'utf8').match(
      /\d+/g,
    );
  const old = workers();
  process.kill(stack.pids.nginx, 'SIGHUP');
  await until(() => !workers().some((pid) => old.includes(pid)), 'the reload');
  stack.http.close();
  await read(20);
  t.strictSame(outcomesOf(await whenReported()), seen);
  t.strictSame((await stack.admin.get('/admin/cache')).json.hottest, ['followers:1']);
});

t.test('requests are counted by pattern, never by path', async (t) => {
  for (const path of ['/feeds/77.atom', '/nothing/77', '/HUB']) await stack.direct.get(path);
  await stack.admin.get('/admin/jobs/77');
  const name = (server, method, route, status) =>
    `skein_http_requests_total{server="${server}",method="${method}",route="${route}",status="${status}"}`;
  const metrics = await whenScraped((all) => all[name('admin', 'GET', '/admin/jobs/:id', 404)]);
  t.equal(metrics[name('api', 'POST', '/1.1/friendships/create.json', 200)], 1);
  t.equal(metrics[name('api', 'GET', '/hub', 405)], 1);
  t.ok(metrics[name('api', 'GET', 'none', 404)] >= 1);
  const routes = Object.keys(metrics).flatMap((key) => /route="(.*?)"/.exec(key)?.[1] ?? []);
  t.ok(routes.includes('/feeds/:user.:format'));
  lacks(t, routes.join(), /77/);
});

t.test("the notifier's backlog is a part of the queue's", async (t) => {
  await whenScraped((all) => all.skein_queue_pending === 0);
  const held = await stack.sqlConnection();
  await held.query('BEGIN');
  await held.query('SELECT 1 FROM notifier_state FOR UPDATE');
  await stack.post('/1.1/friendships/create.json', { as: 71, form: { user_id: 72 } });
  const metrics = await whenScraped((all) => all.skein_queue_lag_seconds > 0);
  await held.query('ROLLBACK');
  held.release();
  fits(t, metrics, { skein_queue_notifications_pending: 1, skein_queue_pending: 1 });
  await whenScraped((all) => all.skein_queue_notifications_pending === 0);
});

t.test('the queue, the log, streams and the process', async (t) => {
  await stack.admin.post('/admin/queue/pause');
  await stack.post('/1.1/statuses/update.json', { as: 1, form: { status: 'held' } });
  const stream = await fetch(`${stack.apiUrl}/1.1/statuses/home_timeline/stream`, {
    headers: { authorization: `Bearer ${stack.token(2)}` },
  });
  const metrics = await whenScraped((all) => all.skein_queue_lag_seconds > 0);
  await stream.body.cancel();
  fits(t, metrics, { skein_queue_paused: 1, skein_streams_open: 1, skein_hub_subscriptions: 0 });
  t.ok(metrics.skein_queue_pending > 0 && metrics.process_resident_memory_bytes > 0);
  t.equal(metrics.skein_log_head, Number((await stack.sql('SELECT seq FROM log_head'))[0].seq));
  await stack.admin.post('/admin/queue/resume');
  await whenScraped((all) => all.skein_queue_pending === 0 && all.skein_streams_open === 0);
});

t.test('a silent cache node shows as errors, and then as out', async (t) => {
  const node = `skein_cache_node_in{node="${stack.memcached[0]}"}`;
  await whenScraped((all) => all[node] === 1);
  await until(async () => (await stack.get(PAGE)).headers['x-skein-cache'] === 'local');
  stack.freeze('memcached');
  t.teardown(() => stack.thaw('memcached'));
  await Promise.all([1, 2, 3, 4].map(() => read(1)));
  await t.resolves(
    whenScraped((all) => all.skein_module_memcached_errors_total > 0 && all[node] === 0),
  );
});

t.test('without the database it gives what it has', async (t) => {
  stack.freeze('mysql');
  t.teardown(() => stack.thaw('mysql'));
  const metrics = await scrape(stack);
  t.equal(metrics.skein_database_up, 0);
  t.equal(metrics.skein_queue_pending, undefined);
  t.ok(outcomesOf(metrics).local > 0);
});
