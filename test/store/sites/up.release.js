import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { DEMO_STAR } from '../../../dist/cli/stack/demo.js';
import { freePort, reservePort } from '../../../dist/cli/stack/ports.js';
import { contains, fits, lacks } from '../../harness/assert.js';
import { runSkein } from '../../harness/cli.js';
import { follow, followersOf } from '../../harness/graph.js';
import { HttpClient } from '../../harness/http.js';
import { homeOf, post } from '../../harness/posts.js';
import { scratchDirectory } from '../../harness/scratch.js';
import { until } from '../../harness/until.js';
import { allPids, isAlive, runUp } from '../../cli/run-up.js';

const dir = join(scratchDirectory(), `it's a "long" päth ${'x'.repeat(100)}`);
const followers = [];
const posts = [];

async function up(t, sites, args = []) {
  const run = await runUp(t, dir, ['--sites', `${sites}`, ...args]);
  const { secret, sites: infos } = run.info();
  const clients = infos.map(({ url }) => new HttpClient(url, { secret }));
  t.teardown(() => clients.forEach((client) => client.close()));
  return { ...run, clients };
}

/** Writes at each site, and waits for all to have everything that any run has written. */
async function writeAndCheck(t, { clients }) {
  for (const client of clients) await homeOf(client, 100);
  for (const client of clients) {
    followers.unshift(`${100 + followers.length}`);
    await follow(client, followers[0], 1);
    posts.unshift(await post(client, 1));
  }
  for (const client of clients) {
    await until(async () => (await homeOf(client, 100))[0] === posts[0], 'the last post');
    t.strictSame(await homeOf(client, 100), posts);
    t.strictSame(await followersOf(client, 1), followers);
  }
}

async function twoFreePorts() {
  for (;;) {
    const port = await freePort();
    if (await reservePort(port + 1)) return port;
  }
}

t.test('a new directory of two sites has the demo data at both', async (t) => {
  const port = await twoFreePorts();
  const run = await up(t, 2, ['--port', `${port}`]);
  const { sites, url, pids } = run.info();
  t.strictSame(
    sites.map((site) => site.url),
    [url, `http://127.0.0.1:${port + 1}`],
  );
  t.strictSame(sites[0].pids, pids);
  t.equal(new Set(sites.flatMap(allPids).filter(isAlive)).size, 8);
  contains(t, run.run.stdout, `Site 2 ${sites[1].url}`);
  const [here, there] = await Promise.all(run.clients.map((at) => followersOf(at, DEMO_STAR)));
  t.ok(here.length > 500);
  t.strictSame(there, here);
  await writeAndCheck(t, run);
  for (const site of [dir, join(dir, 'sites/2')]) {
    fits(t, await runSkein(['verify', '--dir', site]), { code: 0 });
  }
  fits(t, await run.stop(), { code: 0, stderr: /^$/ });
  t.strictSame(sites.flatMap(allPids).filter(isAlive), []);
});

t.test('it starts again on other ports, and then loses its power', async (t) => {
  const run = await up(t, 2);
  await writeAndCheck(t, run);
  t.equal(run.run.stderr, '', 'the replica was kept');
  const pids = run.info().sites.flatMap(allPids);
  await run.stop('SIGKILL');
  for (const pid of pids) process.kill(-pid, 'SIGKILL');
});

t.test('it goes back to one site, with no binary log', async (t) => {
  await writeAndCheck(t, await up(t, 1));
  lacks(t, readdirSync(join(dir, 'mysql')).join(), /skein-bin/);
  t.notOk(existsSync(join(dir, 'sites/2/mysql')));
});

t.test('then to three', async (t) => writeAndCheck(t, await up(t, 3)));

t.test('and to one again', async (t) => writeAndCheck(t, await up(t, 1)));
