// A primary and its replica in mysql.hosts. The service is never restarted.
import t from 'tap';
import { fits } from '../../harness/assert.js';
import { follow, followersOf, range, whenWarm } from '../../harness/graph.js';
import { until } from '../../harness/until.js';
import { startServer } from '../sites/own-servers.js';
import { startSite } from './site.js';

const FOLLOWERS = '/1.1/followers/ids.json?user_id=1';

const [old, heir] = await Promise.all([startServer(t, 1), startServer(t, 2)]);
await heir.follow(old);
await heir.sql('SET GLOBAL read_only = 1');
await old.sql('CREATE DATABASE skein');
await old.sql("CREATE USER skein IDENTIFIED BY 'password'");
await old.sql('GRANT ALL ON skein.* TO skein');
const hosts = [old, heir].map(({ port }) => ({ address: `127.0.0.1:${port}` }));
const site = await startSite(t, hosts);

t.test('the service finds a promoted replica, and forgets what that lacks', async (t) => {
  await follow(site, 2, 1);
  await heir.catchUpWith(old);
  await heir.promote();
  await follow(site, 3, 1);
  t.strictSame((await whenWarm(site, FOLLOWERS)).json.ids, [3, 2]);

  const tryFollow = (as) => site.post('/1.1/friendships/create.json', { as, form: { user_id: 9 } });
  await old.sql('SET GLOBAL read_only = 1');
  await until(() => site.log().includes('no host works'));
  fits(t, await tryFollow(10), { status: 503, text: /read-only/ });
  await heir.sql('SET GLOBAL read_only = 0');
  await until(async () => (await tryFollow(10)).status === 200, 'a write');
  t.strictSame(await followersOf(site, 1), ['2'], 'by the time that a write is answered');

  for (const user of range(4, 2)) await follow(site, user, 1);
  t.strictSame((await whenWarm(site, FOLLOWERS)).json.ids, [5, 4, 2]);
  fits(t, await site.cli(['verify']), { code: 0 });
});

t.test("a move is a warning in the service's own log", async (t) => {
  const moves = site.log().match(/^.*Database: moved.*$/gm);
  fits(t, moves, [RegExp(`^{"level":40,.*"msg":"Database: moved to ${hosts[1].address} `)]);
});
