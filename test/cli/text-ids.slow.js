// The commands and the operator's page under ids=text.
import { join } from 'node:path';
import t from 'tap';
import { DEMO_STAR } from '../../dist/cli/stack/demo.js';
import { freePort } from '../../dist/cli/stack/ports.js';
import { contains, fits } from '../harness/assert.js';
import { AWKWARD_IDS } from '../harness/text-ids.js';
import { openTab, startChromium } from '../harness/chromium.js';
import { checkout, runSkein, spawnProgram } from '../harness/cli.js';
import { succeeded } from '../harness/graph.js';
import { scratchDirectory } from '../harness/scratch.js';
import { runUp } from './run-up.js';

t.setTimeout(300_000);

const REFUSAL = /ids is number, but the database was first used with ids=text.*\s+Set ids to text/;
const AS_TEXT = ['--set', 'ids=text'];
const STAR = ' @st<a>r ';

const dir = scratchDirectory();
const up = await runUp(t, dir, AS_TEXT);
const config = ['--config', join(dir, 'run/settings.json')];
const followers = async ({ http }, user_id) =>
  succeeded(await http.get('/1.1/followers/ids.json', { query: { user_id, count: 20 } })).json.ids;

t.test('the printed hints work on the demo data', async (t) => {
  const hints = up.run.stdout.match(/^ {2}curl(?:.*\\\n)*.*1\.1.*$/gm).join('\n');
  const script = `set -e\nnpx() { shift; node control/cli/skein.js "$@"; }\n${hints}`;
  const { code, stdout } = await spawnProgram('bash', ['-c', script], { cwd: checkout }).finished;
  t.equal(code, 0);
  for (const part of [`{"id":"${DEMO_STAR}"`, '{"ids":["42",', 'Where shall we walk']) {
    contains(t, stdout, part);
  }
});

t.test('token', async (t) => {
  const token = (user) => runSkein(['token', '--dir', dir, '--user', user]);
  for (const id of ['007', ' "🧶"|\\ ']) {
    const reply = await up.http.get('/1.1/users/show.json', {
      token: (await token(id)).stdout.trim(),
    });
    fits(t, reply.json, { id });
  }
  fits(t, await token('a,b'), { code: 1, stderr: /"a,b".*Expected an id of 1 to 128 bytes/ });
});

t.test("the operator's page", async (t) => {
  const changes = AWKWARD_IDS.slice(-10).map((source_id) => ({
    action: 'create',
    source_id,
    target_id: STAR,
  }));
  succeeded(
    await up.http.post('/1.1/friendships/batch.json', { as: 'service', json: { changes } }),
  );
  const [link] = /http\S+#token=\S+/.exec(up.run.stdout);
  const page = await openTab(t, await startChromium(t), link);
  async function explore(by, user, expected) {
    await page.getByLabel('Find the user by').selectOption({ label: by });
    await page.getByLabel('User id or screen name').fill(user);
    await page.getByRole('button', { name: 'Show' }).click();
    await page.locator('#explorer .answer', { hasText: expected }).waitFor();
    return page.locator('#explorer td code').allInnerTexts();
  }
  t.strictSame(
    await explore('Id', STAR, encodeURIComponent(STAR)),
    AWKWARD_IDS.slice(-10).reverse(),
  );
  t.equal((await explore('Screen name', '@demo_ada', DEMO_STAR))[0], '42');
});

t.test('the other sort is refused with the cause', async (t) => {
  const env = { SKEIN_IDS: 'number' };
  const atReplica = { ...env, SKEIN_SITE_NAME: 'far', SKEIN_REPLICA_SOCKET: up.info().mysqlSocket };
  const ports = ['api', 'admin', 'trust'].flatMap((name) => ['--set', `${name}.port=0`]);
  for (const [command, variables] of [
    [['migrate'], env],
    [['worker'], env],
    [['serve', ...ports], atReplica],
  ]) {
    const run = await runSkein([...command, ...config], { env: variables });
    fits(t, run, { code: 1, stderr: REFUSAL }, command[0]);
  }

  const noService = { ...env, SKEIN_ADMIN_PORT: String(await freePort()) };
  for (const variables of [env, noService]) {
    const { code, stdout } = await runSkein(['doctor', ...config], { env: variables });
    fits(t, [code, stdout, stdout.match(/ ids: /g).length], [1, REFUSAL, 1]);
  }
});

t.test('a second start in the same folder', async (t) => {
  const before = await followers(up, STAR);
  await up.stop();
  fits(t, await runSkein(['up', '--dir', dir, '--port', '0']), { code: 1, stderr: REFUSAL });
  const again = await runUp(t, dir, AS_TEXT);
  contains(t, again.run.stdout, `user_id=${DEMO_STAR}`);
  t.strictSame(await followers(again, STAR), before);
});
