import { generateKeyPairSync } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { parseDatabaseHost } from '../../../dist/base/settings/database-hosts.js';
import { outage } from '../../../dist/store/sql/failures.js';
import { logMovesTo } from '../../../dist/store/sql/failover/moves.js';
import { migrate, SCHEMA_VERSION } from '../../../dist/store/sql/migrations/migrate.js';
import { SqlPool } from '../../../dist/store/sql/pool.js';
import { freePort } from '../../../dist/cli/stack/ports.js';
import { containing, failsWith, fits } from '../../harness/assert.js';
import { until } from '../../harness/until.js';
import { startDatabase } from '../../base/settings/database.js';
import { startRelay } from './relay.js';

const [a, b] = await Promise.all([1, 2].map((id) => startDatabase(t, [`--server-id=${id}`])));
const [portA, portB] = [a, b].map((server) => server.settingsWith({}).port);
const at = (port) => `127.0.0.1:${port}`;
const over = (...ports) => a.settingsWith({ hosts: ports.map(at) });
const originOf = async (pool) => Number((await pool.rows('SELECT @origin'))[0][0]);
for (const server of [a, b]) await server.root('CREATE TABLE skein.marks (n INT)');

let moves;
logMovesTo({ warn: (message) => moves.push(message) });
t.beforeEach(() => (moves = []));

function poolOf(t, settings, options) {
  const usual = { connections: 1, isolation: 'READ COMMITTED', timeoutMs: 20_000 };
  const pool = new SqlPool(settings, { ...usual, ...options });
  t.teardown(() => pool.close());
  return pool;
}

t.test('how hosts are written', async (t) => {
  t.strictSame(['db1', 'db1:7', '::1', '[::1]', '[fd00::1]:7'].map(parseDatabaseHost), [
    { host: 'db1', port: 3306 },
    { host: 'db1', port: 7 },
    { host: '::1', port: 3306 },
    { host: '::1', port: 3306 },
    { host: 'fd00::1', port: 7 },
  ]);
  for (const hosts of ['db:0', 'db:65536', 'db:', 'a b', '[db]:1', 'mysql://db', ':3306']) {
    t.throws(() => a.settingsWith({ hosts }), /mysql.hosts: expected HOST or HOST:PORT/, hosts);
  }
  t.throws(() => a.settingsWith({ hosts: 'db,DB:3306' }), /mysql.hosts: names a host twice/);
  t.throws(() => poolOf(t, { ...over(portA), socket: `${a.folder}/socket` }), /with mysql.socket/);
  t.equal(await originOf(poolOf(t, over(portB))), 2, 'the list overrides host and port');
});

t.test('a dead first host is passed over, and each is named if none works', async (t) => {
  const [dead, alsoDead] = [await freePort(), await freePort()];
  fits(t, await migrate(over(dead, portB)), { to: SCHEMA_VERSION });
  fits(t, moves, [containing(`moved to ${at(portB)} (${at(dead)}: connect ECONNREFUSED`)]);
  await failsWith(t, migrate(over(dead, alsoDead)), {
    status: 503,
    message: RegExp(`none of mysql.hosts works .${at(dead)}: .*; ${at(alsoDead)}: `),
  });
});

t.test('a wrong password can be told from an outage', async (t) => {
  const settings = { ...over(portA, portB), password: 'wrong' };
  await failsWith(t, migrate(settings), { message: /Access denied/, cause: { errno: 1045 } });
});

t.test('all pools follow a promotion, and do not go back', async (t) => {
  await b.root('SET GLOBAL read_only = 1');
  t.equal(await originOf(poolOf(t, over(portB, portA))), 1, 'a read-only host is passed over');
  const pools = [1, 2].map(() => poolOf(t, over(portA, portB)));
  t.strictSame(await Promise.all(pools.map(originOf)), [1, 1]);

  await a.root('SET GLOBAL read_only = 1');
  const refused = () => originOf(pools[0]).catch(({ message }) => message);
  await until(async () => /read-only.*read-only/.test(await refused()), 'both to be refused');
  await b.root('SET GLOBAL read_only = 0');
  await until(async () => (await originOf(pools[0])) === 2, 'the promoted host');
  await a.root('SET GLOBAL read_only = 0');
  await pools[0].run('DO SLEEP(0.6)');
  t.strictSame(await Promise.all(pools.map(originOf)), [2, 2]);
});

t.test(
  'a pool that opens after a PEM file is renewed joins the others on their host',
  async (t) => {
    const settings = { ...over(portA, portB), publicKeyFile: join(a.folder, 'renewed.pem') };
    function renew() {
      const { publicKey } = generateKeyPairSync('rsa', { modulusLength: 1024 });
      writeFileSync(settings.publicKeyFile, publicKey.export({ type: 'spki', format: 'pem' }));
    }
    renew();
    await a.root('SET GLOBAL read_only = 1');
    t.equal(await originOf(poolOf(t, settings)), 2);
    await a.root('SET GLOBAL read_only = 0');
    renew();
    t.equal(await originOf(poolOf(t, settings)), 2, 'not the former primary');
  },
);

t.test('a transaction cut short runs again on the next host', async (t) => {
  const relay = await startRelay(t, portA);
  await poolOf(t, over(relay.port, portB)).transaction(async (sql) => {
    await sql.run('INSERT INTO marks VALUES (1)');
    relay.die();
    await sql.run('DO 0');
  });
  t.strictSame(await a.root('SELECT n FROM skein.marks WHERE n = 1'), []);
  t.strictSame(await b.root('SELECT n FROM skein.marks WHERE n = 1'), [{ n: 1 }]);
});

// Together, since each takes as long as a host may stay silent.
t.test('silence', { jobs: 2 }, async (t) => {
  t.test('a commit that gets no answer is a 503, and is not repeated', async (t) => {
    const relay = await startRelay(t, portA);
    const pool = poolOf(t, over(relay.port, portB));
    const committing = pool.transaction(async (sql) => {
      await sql.run('INSERT INTO marks VALUES (2)');
      relay.mute = true;
    });
    await failsWith(t, committing, { status: 503, message: /does not answer/ });
    t.equal(await originOf(pool), 2);
    t.strictSame(await a.root('SELECT n FROM skein.marks WHERE n = 2'), [{ n: 2 }]);
    t.strictSame(await b.root('SELECT n FROM skein.marks WHERE n = 2'), []);
  });

  t.test('a slow query, a full pool and a lost connection move nothing', async (t) => {
    const pool = poolOf(t, over(portA, portB), { waitMs: 1000 });
    const slow = pool.session(async (sql) => {
      await Promise.all([sql.run('DO SLEEP(3.5)'), t.rejects(originOf(pool), /became free/)]);
      await sql.run('KILL CONNECTION_ID()');
    });
    await failsWith(t, slow, { status: 503 });
    t.equal(await originOf(pool), 1);
  });
});

t.test("the refusal to fetch MySQL's key names Skein's settings", async (t) => {
  const refusal = Object.assign(new Error('no'), { code: 'PUBLIC_KEY_RETRIEVAL_NOT_ALLOWED' });
  t.match(outage(refusal).message, /mysql\.tls .*mysql\.publicKeyFile/);
});
