// One address, as of a proxy or a DNS name, that leads new connections to another server.
import t from 'tap';
import { logMovesTo } from '../../../dist/store/sql/failover/moves.js';
import { SqlPool } from '../../../dist/store/sql/pool.js';
import { contains, failsWith, fits } from '../../harness/assert.js';
import { follow, followersOf, range, whenWarm } from '../../harness/graph.js';
import { freePort } from '../../harness/stack.js';
import { until } from '../../harness/until.js';
import { startServer } from '../sites/own-servers.js';
import { startRelay } from './relay.js';
import { settingsFor, startSite } from './site.js';

const at = ({ port }) => ({ address: `127.0.0.1:${port}` });
const warmIds = async (site, user) =>
  (await whenWarm(site, `/1.1/followers/ids.json?user_id=${user}`)).json.ids;
logMovesTo({ warn() {} });

async function startPair(t) {
  const [old, heir] = await Promise.all([startServer(t, 1), startServer(t, 2)]);
  await heir.follow(old);
  await old.sql('CREATE DATABASE skein');
  await old.sql("CREATE USER skein IDENTIFIED BY 'password'");
  await old.sql('GRANT ALL ON skein.* TO skein');
  await heir.catchUpWith(old);
  return { old, heir, proxy: await startRelay(t, old.port) };
}

t.test('a service leaves a former primary that keeps its connections open', async (t) => {
  const { old, heir, proxy } = await startPair(t);
  const site = await startSite(t, [at(proxy)]);
  const users = range(1, 20);
  await Promise.all(users.map((user) => follow(site, 100, user)));
  await heir.catchUpWith(old);
  await heir.promote();
  // As with a copy of a server's disk.
  await heir.sql('SET GLOBAL server_id = 1');
  await follow(site, 101, 1);
  t.strictSame(await warmIds(site, 1), [101, 100]);

  await old.sql('SET GLOBAL read_only = 1');
  proxy.target = heir.port;
  await Promise.all(users.map((user) => until(() => follow(site, 102, user).then(() => true))));
  const pages = await Promise.all(users.map((user) => followersOf(site, user)));
  t.strictSame(pages, Array(20).fill(['102', '100']));
  t.strictSame(await warmIds(site, 1), [102, 100]);
  contains(t, site.log(), /Database: [\d.:]+ now leads to another server/);
  fits(t, await site.cli(['verify']), { code: 0 });
});

t.test('the connections of a pool are on one server', async (t) => {
  const { old, heir, proxy: first } = await startPair(t);
  await heir.promote();
  const portOf = async (sql) => Number((await sql.rows('SELECT @@port'))[0][0]);
  async function poolThrough(t, proxy, others = []) {
    const { mysql } = settingsFor([proxy, ...others].map(at), 'skein');
    const options = { connections: 2, isolation: 'READ COMMITTED', timeoutMs: 20_000 };
    const pool = new SqlPool(mysql, options);
    t.teardown(() => pool.close());
    t.equal(await portOf(pool), old.port);
    return pool;
  }

  await t.test('though it needs no new connection, and is on a list of hosts', async (t) => {
    const pool = await poolThrough(t, first, [{ port: await freePort() }]);
    first.target = heir.port;
    await until(async () => (await portOf(pool)) === heir.port, 'the move');
    t.equal(pool.moves, 1);
  });

  await t.test('a new connection to another server cuts the older ones', async (t) => {
    const proxy = await startRelay(t, old.port);
    const pool = await poolThrough(t, proxy);
    await pool.session(async (held) => {
      proxy.target = heir.port;
      t.equal(await portOf(pool), heir.port);
      await failsWith(t, portOf(held), { status: 503 });
    });
  });

  await t.test('an address that strays to a replica is not followed', async (t) => {
    const proxy = await startRelay(t, old.port);
    const pool = await poolThrough(t, proxy);
    await heir.sql('SET GLOBAL read_only = 1');
    await pool.session(async (held) => {
      proxy.target = heir.port;
      await failsWith(t, portOf(pool), { status: 503, message: /which is read-only/ });
      t.equal(await portOf(held), old.port);
    });
    await heir.sql('SET GLOBAL read_only = 0');
    await until(async () => (await portOf(pool)) === heir.port, 'the move, once it is promoted');
  });
});
