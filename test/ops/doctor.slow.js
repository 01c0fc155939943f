import t from 'tap';
import { Evictions } from '../../dist/ops/doctor/evictions.js';
import * as judges from '../../dist/ops/doctor/judges.js';
import { exchange } from '../../dist/cli/stack/ports.js';
import { fits } from '../harness/assert.js';
import { runSkein } from '../harness/cli.js';
import { scratchDirectory } from '../harness/scratch.js';
import { startStack, until } from '../harness/stack.js';

const stack = await startStack(t);

const whenFound = (name, status) =>
  until(async () => {
    const { checks } = (await stack.admin.get('/admin/doctor')).json;
    return checks.find((check) => check.name === name && check.status === status);
  }, `${name} to be ${status}`);

t.test('a sound stack passes every check', async (t) => {
  await whenFound('nginx', 'ok');
  const { code, stdout } = await stack.cli(['doctor', '--json']);
  const { ok, checks } = JSON.parse(stdout);
  t.strictSame([code, ok], [0, true], stdout);
  t.strictSame(
    checks.map(({ name }) => name.split(' ')[0]).join(' '),
    'service node database schema ids durability queue workers cache-node memcached evictions disk shedding nginx cache-format',
  );
});

t.test('faults are named with their remedies, and fail the command', async (t) => {
  await stack.sql('SET GLOBAL innodb_flush_log_at_trx_commit = 2');
  await stack.sql('INSERT INTO schema_versions VALUES (999)');
  await stack.admin.post('/admin/queue/pause');
  const { code, stdout } = await stack.cli(['doctor']);
  t.equal(code, 1);
  t.match(stdout, /^failed +durability: .* is 2.*\n +Set innodb_flush_log_at_trx_commit = 1/m);
  t.match(stdout, /^failed +schema: .*999.*\n +Upgrade/m);
  t.match(stdout, /^warning +queue: paused/m);
});

t.test('a module of another format', async (t) => {
  await until(async () => {
    await exchange(stack.settings.trust, `get skein:trust/v3/counts:99${':0'.repeat(15)}\r\n`);
    return /format 99/.test((await stack.admin.get('/admin/doctor')).text);
  });
  t.match((await whenFound('cache-format', 'failed')).remedy, /Build nginx/);
});

t.test('a module of an older protocol', async (t) => {
  await until(async () => {
    await exchange(stack.settings.trust, `get skein:trust/counts:1${':0'.repeat(15)}\r\n`);
    return /older than the service/.test((await stack.admin.get('/admin/doctor')).text);
  });
  t.match((await whenFound('nginx', 'failed')).remedy, /Build nginx/);
  await whenFound('nginx', 'ok');
});

t.test('servers that fall silent', async (t) => {
  const frozen = ['nginx', 'memcached', 'mysql'];
  t.teardown(() => frozen.forEach((name) => stack.thaw(name)));
  stack.freeze('nginx');
  stack.freeze('memcached');
  t.match((await whenFound(`cache-node ${stack.memcached[0]}`, 'failed')).detail, /timed out/);
  stack.freeze('mysql');
  t.ok((await whenFound('database', 'failed')).remedy);
  t.ok(await whenFound('schema', 'skipped'));
  t.match((await whenFound('nginx', 'failed')).remedy, /skein_control/);
});

t.test('no service is a failed check', async (t) => {
  const { code, stdout } = await runSkein(['doctor', '--json', '--dir', scratchDirectory()]);
  t.equal(code, 1);
  fits(t, JSON.parse(stdout), {
    ok: false,
    checks: [{ name: 'service', status: 'failed', detail: /no stack is running/ }],
  });
});

t.test('thresholds', async (t) => {
  for (const [program, version, status] of [
    ['Node.js', '20.9.0', 'failed'],
    ['Node.js', '20.19.0', 'ok'],
    ['MariaDB', '10.6.18-MariaDB', 'failed'],
    ['MariaDB', '11.4.2-MariaDB', 'ok'],
    ['MySQL', '5.7.44-log', 'failed'],
    ['MySQL', '9.1.0', 'ok'],
    ['memcached', '1.5.22', 'failed'],
    ['memcached', '?', 'failed'],
  ]) {
    t.equal(judges.judgeVersion(program, version).status, status, `${program} ${version}`);
  }
  const queue = { pending: 3, notifications: 0, lagSeconds: 59, paused: false, error: null };
  t.equal(judges.judgeQueue(queue).status, 'ok');
  t.equal(judges.judgeQueue({ ...queue, lagSeconds: 61 }).status, 'failed');
  fits(t, judges.judgeQueue({ ...queue, error: 'stuck' }), { status: 'failed', detail: /stuck/ });
  const notifying = { ...queue, notifications: 3 };
  fits(t, judges.judgeQueue({ ...notifying, error: 'old' }), { status: 'ok', detail: /^0 events/ });
  const late = judges.judgeQueue({ ...notifying, paused: true, lagSeconds: 61 });
  fits(t, late, { status: 'failed', remedy: /primary/ }, 'resuming would not help the notifier');
  t.equal(judges.judgeDurability(1, true, 0).status, 'warning');
  t.equal(judges.judgeDurability(1, false, 0).status, 'ok');
});

t.test('a warning of evictions ends once they have stopped', async (t) => {
  const evictions = new Evictions();
  const at = (minute, count, node = 'a') => evictions.judge(node, count, minute * 60_000).status;
  t.strictSame([at(0, 0), at(1, 5), at(15, 5), at(16, 5)], ['ok', 'warning', 'warning', 'ok']);
  t.strictSame(
    [at(17, 5, 'b'), at(17, 5), at(18, 6), at(19, 0)],
    ['warning', 'ok', 'warning', 'ok'],
  );
});

t.test('a broker is well only if it takes posts and a worker stores them', async (t) => {
  const well = { state: 'up', depth: 0, workers: 1, unreadable: 0 };
  const faults = [{}, { state: 'full' }, { workers: 0 }, { unreadable: 1 }, { depth: null }];
  t.strictSame(
    faults.map((fault) => judges.judgeBroker({ ...well, ...fault }).status),
    ['ok', 'failed', 'failed', 'warning', 'warning'],
  );
});
