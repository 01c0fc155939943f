import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import t from 'tap';
import { listenError } from '../../dist/cli/stack/ports.js';
import { containing, fits } from '../harness/assert.js';
import { runSkein, spawnSkein } from '../harness/cli.js';
import { HttpClient } from '../harness/http.js';
import { memcachedKeys } from '../harness/memcached.js';
import { scratchDirectory } from '../harness/scratch.js';
import { freePort, startStack, until } from '../harness/stack.js';

const stack = await startStack(t, { set: { reads: 'owner', writes: 'token' } });

function settingsFile(changes) {
  const file = join(scratchDirectory(), 'skein.json');
  writeFileSync(file, JSON.stringify({ ...stack.settings, ...changes }));
  return file;
}

t.test('token', async (t) => {
  const status = async (token, user) =>
    (await stack.get(`/1.1/friends/ids.json?user_id=${user}`, { token })).status;
  const user = (await stack.cli(['token', '--user', '9007199254740993'])).stdout.trim();
  t.equal(await status(user, '9007199254740993'), 200);
  t.equal(await status(user, '9007199254740992'), 403);
  const service = await runSkein(['token', '--service', '--json', '--config', settingsFile()]);
  t.equal(await status(JSON.parse(service.stdout).token, 5), 200);

  fits(t, await stack.cli(['token']), { code: 1, stderr: /--user ID or --service/ });
  const tooLarge = await stack.cli(['token', '--user', '9223372036854775808']);
  fits(t, tooLarge, { code: 1, stderr: /Expected an id/ });
});

t.test('nginx-config', async (t) => {
  const running = readFileSync(join(stack.dir, 'run/nginx.conf'), 'utf8');
  t.equal((await stack.cli(['nginx-config', '--hello'])).stdout, running, 'what the stack runs on');
  const unasked = running.replace(/ *location = \/hello \{.*?\}\n *\n/s, '');
  t.not(unasked, running);
  t.equal((await stack.cli(['nginx-config'])).stdout, unasked, '/hello only when asked');
  const refused = await stack.cli(['nginx-config', '--hello', '--part', 'server']);
  fits(t, refused, { code: 1, stderr: /only with the whole configuration/ });
});

t.test('warm', async (t) => {
  await stack.post('/1.1/friendships/create.json', { as: 1, form: { user_id: 2 } });
  for (const args of [['followers:2'], ['--top', '5']]) {
    await stack.cache('flush_all');
    fits(t, await stack.cli(['warm', ...args]), { code: 0, stdout: /^Warmed\. \w+: \d/ });
    t.not((await memcachedKeys(stack.memcached[0])).length, 0, `warm ${args} fills the cache`);
  }
  fits(t, await stack.cli(['warm', '2']), { code: 1, stderr: /KIND:OWNER_ID/ });
});

t.test('migrate', async (t) => {
  await stack.sql('CREATE DATABASE other');
  const config = settingsFile({ mysql: { ...stack.settings.mysql, database: 'other' } });
  const { from, to } = JSON.parse(
    (await runSkein(['migrate', '--config', config, '--json'])).stdout,
  );
  t.equal(from, 0);
  fits(t, await stack.cli(['migrate']), {
    code: 0,
    stdout: containing(`up to date, at version ${to}`),
  });
});

t.test('a service that cannot be reached is explained', async (t) => {
  const nothing = await runSkein(['warm', '--dir', scratchDirectory()]);
  fits(t, nothing, { code: 1, stderr: /no stack is running in .*skein up/ });
  const withAdmin = (changes) => settingsFile({ admin: { ...stack.settings.admin, ...changes } });
  const closed = await runSkein(['warm', '--config', withAdmin({ port: await freePort() })]);
  fits(t, closed, { code: 1, stderr: /nothing answers at/ });
  const refused = await runSkein(['warm', '--config', withAdmin({ token: 'x'.repeat(16) })]);
  fits(t, refused, { code: 1, stderr: /token/i });
});

t.test('serve finishes a request in flight on SIGTERM', async (t) => {
  const onFreePort = async (name) => ({ ...stack.settings[name], port: await freePort() });
  const [api, admin, trust] = await Promise.all(['api', 'admin', 'trust'].map(onFreePort));
  const serve = spawnSkein(['serve', '--config', settingsFile({ api, admin, trust })]);
  t.teardown(() => serve.child.kill('SIGKILL'));
  const health = new HttpClient(`http://127.0.0.1:${admin.port}`);
  await until(async () => (await health.get('/readyz')).status === 200);
  health.close();

  const inFlight = request(`http://127.0.0.1:${api.port}/1.1/friendships/create.json`, {
    method: 'POST',
    agent: false,
    headers: {
      authorization: `Bearer ${stack.token(7)}`,
      'content-type': 'application/x-www-form-urlencoded',
      expect: '100-continue',
    },
  });
  await once(inFlight, 'continue');
  serve.child.kill('SIGTERM');
  await until(async () => !(await listenError(api)), 'serve to stop listening');
  const [reply] = await once(inFlight.end('user_id=8'), 'response');
  t.equal(reply.resume().statusCode, 200);
  t.equal((await serve.finished).code, 0);
});
