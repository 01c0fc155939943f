import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import t from 'tap';
import { applyNginxConfig } from '../../../dist/api/nginx/apply.js';
import { fits } from '../../harness/assert.js';
import { startStack } from '../../harness/stack.js';

const stack = await startStack(t);
const { configFile, runDir } = stack.settings.nginx;
const running = () => readFileSync(configFile, 'utf8');
const rendered = running();
const getPage = () =>
  stack.get('/1.1/followers/ids.json?user_id=1', { headers: { connection: 'close' } });
const applyWith = (nginx) =>
  applyNginxConfig({ ...stack.settings, nginx: { ...stack.settings.nginx, ...nginx } });

t.test('applying takes effect, and drops no request', async (t) => {
  const outcomes = new Set();
  let done = false;
  const readers = Array.from({ length: 3 }, async () => {
    while (!done) outcomes.add(await getPage().then(({ status }) => status, String));
  });
  try {
    await applyNginxConfig({ ...stack.settings, cors: { origins: ['*'] } });
    t.equal((await getPage()).headers['access-control-allow-origin'], '*');

    const replies = await Promise.all([1, 2].map(() => stack.admin.post('/admin/nginx/apply')));
    t.strictSame(replies.map(({ json }) => json.changed).sort(), [false, true], 'one at a time');
    t.equal((await getPage()).headers['access-control-allow-origin'], undefined);
    fits(t, await stack.cli(['nginx-config', '--apply']), { code: 0, stdout: /has reloaded/ });
  } finally {
    done = true;
    await Promise.all(readers);
  }
  t.strictSame([...outcomes], [200]);
  t.equal(running(), rendered);
});

t.test('what cannot be applied changes nothing', async (t) => {
  await t.rejects(applyWith({ secretFile: join(runDir, 'absent') }), /nginx -t.*the secret/s);
  await t.rejects(applyWith({ binary: join(runDir, 'absent') }), /ENOENT/);
  await t.rejects(applyWith({ binary: undefined }), /needs the settings nginx\.binary/);
  const pidFile = join(runDir, 'stale.pid');
  writeFileSync(pidFile, `${process.pid}\n`);
  await t.rejects(applyWith({ pidFile }), /no nginx master/);
  t.equal(running(), rendered);
  t.notOk(readdirSync(runDir).some((name) => name.startsWith('nginx.conf.')));

  writeFileSync(configFile, '# My own\n');
  const refused = await stack.admin.post('/admin/nginx/apply');
  fits(t, refused, { status: 409, json: { errors: [{ message: /not rendered by Skein/ }] } });
  t.equal(running(), '# My own\n');
  writeFileSync(configFile, rendered);
});

t.test('a reload that fails after a good test is rolled back', async (t) => {
  const occupant = createServer().listen(0, '127.0.0.1');
  await once(occupant, 'listening');
  t.teardown(() => occupant.close());
  stack.expectAlert(/bind\(\)/);
  await t.rejects(applyWith({ port: occupant.address().port }), /is kept.*did not reload/);
  t.equal(running(), rendered);
  t.equal((await getPage()).status, 200);
});
