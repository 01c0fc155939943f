// Installs the package as a user would, outside the checkout, and lets `skein up` build it.
// SKEIN_TEST_PACKAGE names another source for npm, such as git+file:///path/to/skein.
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { DEMO_STAR } from '../../dist/cli/stack/demo.js';
import { CERTIFICATES_ENV, checkout, spawnProgram } from '../harness/cli.js';
import { HttpClient } from '../harness/http.js';
import { scratchDirectory } from '../harness/scratch.js';
import { until } from '../harness/until.js';

const app = scratchDirectory();
const installed = join(app, 'node_modules/skein');
const skein = join(app, 'node_modules/.bin/skein');
const fetched = join(checkout, 'build/source/nginx-1.26.3');
const env = {
  ...CERTIFICATES_ENV,
  SKEIN_NGINX: '',
  NGINX_SRC: process.env.NGINX_SRC || (existsSync(fetched) ? fetched : ''),
};

async function run(command, args, cwd = app) {
  const { code, stdout, stderr } = await spawnProgram(command, args, { cwd, env }).finished;
  if (code !== 0) throw new Error(`${command} ${args.join(' ')} failed:\n${stdout}${stderr}`);
  return stdout.trim();
}

async function pack() {
  const folder = scratchDirectory();
  await run('npm', ['pack', '--pack-destination', folder], checkout);
  return join(folder, readdirSync(folder)[0]);
}

async function importExports(t) {
  const { exports = {} } = JSON.parse(readFileSync(join(installed, 'package.json'), 'utf8'));
  for (const path of Object.keys(exports).filter((each) => !each.endsWith('.json'))) {
    const script = `console.log(Object.keys(await import('${join('skein', path)}')).length)`;
    const names = await run(process.execPath, ['--input-type=module', '--eval', script]);
    t.ok(Number(names) > 0, `the export ${path} loads`);
  }
}

t.test('the installed package builds itself and serves a page', async (t) => {
  const source = process.env.SKEIN_TEST_PACKAGE ?? (await pack());
  writeFileSync(join(app, 'package.json'), '{"private": true}');
  await run('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', source]);

  const modulePath = await run(skein, ['module-path']);
  t.ok(existsSync(join(modulePath, 'config')), 'module-path names the module');
  t.ok(existsSync(join(modulePath, '../native/sk_page.c')), 'with the C that it shares');
  if (source.endsWith('.tgz')) {
    await importExports(t);
    t.match(await run(skein, ['--version']), /^\d+\.\d+\.\d+/);
  }
  t.notOk(existsSync(join(installed, 'build')), 'nothing is built so far');

  const up = spawnProgram(skein, ['up', '--port', '0'], { cwd: app, env });
  t.teardown(() => (up.child.kill(), up.finished));
  const hasEnded = () => up.child.exitCode !== null;
  await until(() => hasEnded() || up.stdout.includes('Skein is up'), 'up', { timeoutMs: 780_000 });
  if (hasEnded()) throw new Error(`skein up failed: ${(await up.finished).stderr}`);

  const { url, adminUrl } = JSON.parse(readFileSync(join(app, '.skein/stack.json'), 'utf8'));
  const http = new HttpClient(url);
  t.teardown(() => http.close());
  const token = await run(skein, ['token', '--user', '42']);
  await http.post(`/1.1/friendships/create.json?user_id=${DEMO_STAR}`, { token });
  const page = await until(async () => {
    const reply = await http.get(`/1.1/followers/ids.json?user_id=${DEMO_STAR}&count=1`);
    return ['hit', 'local'].includes(reply.headers['x-skein-cache']) && reply;
  }, 'a page from the module');
  t.strictSame(page.json.ids, [42]);
  for (const path of ['', 'page/main.js', 'page/chartist.js', 'page/page.css']) {
    const reply = await fetch(`${adminUrl}/admin/${path}`, { method: 'HEAD' });
    t.equal(reply.status, 200, `the operator's page has /admin/${path}`);
  }
  await importExports(t);
});
