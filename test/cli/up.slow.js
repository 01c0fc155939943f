import { once } from 'node:events';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, statSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import t from 'tap';
import { DEMO_STAR } from '../../dist/cli/stack/demo.js';
import { groupMembers } from '../../dist/cli/stack/process-group.js';
import { contains, fits } from '../harness/assert.js';
import { checkout, runSkein } from '../harness/cli.js';
import { scratchDirectory } from '../harness/scratch.js';
import { until } from '../harness/until.js';
import { allPids, isAlive, runUp } from './run-up.js';

const followers = async ({ http }, user) =>
  (await http.get(`/1.1/followers/ids.json?user_id=${user}&stringify_ids=true`)).json.ids;

const follow = ({ http }, as, user_id) =>
  http.post('/1.1/friendships/create.json', { as, form: { user_id } });

t.test('a new directory gets demo data once, and keeps data and secrets', async (t) => {
  const dir = join(scratchDirectory(), 'new');
  const first = await runUp(t, dir);
  const info = first.info();
  t.equal(statSync(first.file).mode & 0o777, 0o600);
  const { sites, adminToken: _token, secret: _secret, ...firstSite } = info;
  t.strictSame(sites, [firstSite]);
  contains(t, first.run.stdout, `${info.url}/1.1/followers/ids.json?user_id=${DEMO_STAR}`);
  const fans = await followers(first, DEMO_STAR);
  t.ok(fans.length > 500 && fans.every((id) => id.length === 19), 'a popular user, with long ids');
  const named = await first.http.get('/1.1/users/show.json?screen_name=demo_ada');
  t.equal(named.json.id_str, String(DEMO_STAR));
  contains(t, first.run.stdout, `${info.url}/1.1/statuses/home_timeline.json`);
  const home = () => first.http.get('/1.1/statuses/home_timeline.json', { as: DEMO_STAR });
  await until(async () => (await home()).json[0]?.retweeted_status, 'the demo repost');
  fits(t, (await home()).json[2], { text: /^@demo_ada/, in_reply_to_user_id_str: `${DEMO_STAR}` });

  const second = await runSkein(['up', '--dir', dir, '--port', '0']);
  fits(t, second, { code: 1, stderr: /already running/ }, 'a second up is refused');
  t.strictSame(first.info(), info, 'and disturbs nothing');

  const form = { user_id: DEMO_STAR };
  await first.http.post('/1.1/friendships/destroy.json', { as: fans[0], form });
  t.equal((await first.stop('SIGINT')).code, 0);
  t.equal(first.info(), undefined, 'stack.json is removed');
  t.strictSame(allPids(info).filter(isAlive), []);

  const again = await runUp(t, dir);
  const { secret, adminToken, adminUrl } = info;
  fits(t, again.info(), { secret, adminToken, adminUrl });
  t.strictSame(await followers(again, DEMO_STAR), fans.slice(1));
});

t.test('in a long private directory with spaces', async (t) => {
  const dir = join(scratchDirectory(), `it's a "long" päth ${'x'.repeat(120)}`);
  mkdirSync(dir, { mode: 0o700 });
  const args = ['--empty', '--cache-nodes', '2', '--set', 'reads=public'];
  const up = await runUp(t, dir, args, { env: { SKEIN_READS: 'owner' } });
  t.equal(up.info().memcached.length, 2);
  t.strictSame(await followers(up, DEMO_STAR), [], 'it is empty, and --set beat the variable');

  await t.test('a body too large for memory passes through nginx', async (t) => {
    const json = { user_id: '1', padding: 'x'.repeat(500_000) };
    t.equal((await up.http.post('/1.1/friendships/create.json', { as: 2, json })).status, 200);
  });

  await t.test('each killed child comes back on its port', async (t) => {
    const addresses = () => JSON.stringify(up.info(), (key, value) => (key === 'pids' ? 0 : value));
    const before = addresses();
    for (const name of ['nginx', 'control', 'memcached', 'mysql']) {
      const pidNow = () => [up.info().pids[name]].flat()[0];
      const pid = pidNow();
      process.kill(pid, 'SIGKILL');
      await until(() => pidNow() !== pid, `a new ${name} in stack.json`);
      t.strictSame(groupMembers(pid), [], `nothing is left of the old ${name}`);
      await until(async () => (await follow(up, 3, 4)).status === 200, `a write after ${name}`);
    }
    t.equal(addresses(), before);
    t.match(up.run.stderr, /nginx was killed by SIGKILL; restarting/);
    t.strictSame(await followers(up, 1), ['2']);
  });

  await t.test('after up itself is killed, the next one takes over', async (t) => {
    const old = up.info();
    await up.stop('SIGKILL');
    // Its workers are left without a master, and hold the port.
    process.kill(old.pids.nginx, 'SIGKILL');
    const next = await runUp(t, dir, ['--port', new URL(old.url).port]);
    t.strictSame(allPids(old).flatMap(groupMembers), []);
    t.strictSame(await followers(next, 1), ['2']);
    t.strictSame(await followers(next, DEMO_STAR), [], 'it is not new, so gets no demo data');
    await next.stop();
    t.notOk(existsSync(dirname(old.mysqlSocket)), "the socket's folder is removed");
  });
});

/** Root acts as nobody, on a copy of the build: its own checkout may be closed to others. */
function asOrdinaryUser(dir) {
  if (process.getuid() !== 0) return {};
  const root = scratchDirectory();
  const parts =
    'package.json conf control dist node_modules native/build build/nginx/default/nginx';
  execFileSync('cp', ['-r', '--parents', ...parts.split(' '), root], { cwd: checkout });
  execFileSync('chown', ['-R', '65534:65534', root, dir]);
  return { uid: 65534, gid: 65534, root };
}

t.test('as an ordinary user', async (t) => {
  const dir = scratchDirectory();
  const up = await runUp(t, dir, ['--empty'], { ...asOrdinaryUser(dir), cwd: dir });
  t.not(statSync(up.file).uid, 0);
  await follow(up, 2, 1);
  t.strictSame(await followers(up, 1), ['2']);
  t.equal((await up.stop()).code, 0);
});

t.test('what cannot work is refused, with the cause', async (t) => {
  const busy = createServer().listen(0, '127.0.0.1');
  await once(busy, 'listening');
  t.teardown(() => busy.close());
  const cases = [
    [['--port', `${busy.address().port}`], /already in use.*--port/],
    [['--port', 'http'], /--port.*whole number/],
    [['--sites', '2', '--set', 'cache.nodes=127.0.0.1:1'], /each site runs its own cache/],
    [['--set', 'replica.port=1', '--set', 'site.name=a'], /replica.port: .*own.*site.name: .*own/s],
    [['--set', 'cache.memory=1'], /unknown setting cache.memory/],
    [['--set', 'mysql.port=1'], /runs its own database/],
    [[], /SKEIN_NGINX names/, { SKEIN_NGINX: join(scratchDirectory(), 'absent') }],
  ];
  for (const [args, stderr, env] of cases) {
    const dir = scratchDirectory();
    fits(t, await runSkein(['up', '--dir', dir, '--port', '0', ...args], { env }), {
      code: 1,
      stderr,
    });
    t.notOk(existsSync(join(dir, 'mysql')), 'before a database is made');
  }
});
