import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { migrate, SCHEMA_VERSION } from '../../../dist/store/sql/migrations/migrate.js';
import { SqlPool } from '../../../dist/store/sql/pool.js';
import { ASYNC, outcomeOf, UPDATE } from '../../delivery/broker/queued.js';
import { startRabbit } from '../../delivery/broker/rabbit.js';
import { contains, fits } from '../../harness/assert.js';
import {
  addFollowers,
  followersOf,
  friendsOf,
  fromModule,
  range,
  whenWarm,
} from '../../harness/graph.js';
import { startSecondService } from '../../harness/more-processes.js';
import { act, post } from '../../harness/posts.js';
import { until } from '../../harness/until.js';
import { startDatabase } from '../../base/settings/database.js';
import { startGalera } from './galera.js';
import { checkLoad, Load } from './load.js';
import { startRelay } from './relay.js';
import { settingsFor, startSite } from './site.js';

const nodes = await startGalera(t);
const [first, second, third] = nodes;
const others = (node) => nodes.filter((other) => other !== node);
const site = await startSite(t, nodes);
const WARM_PAGE = '/1.1/followers/ids.json?user_id=1';
await addFollowers(site, 1, range(2, 50));

await first.sql('CREATE DATABASE skein_trial');
const trialOn = (node) => settingsFor([node], 'skein_trial').mysql;

function poolOf(t, settings) {
  const options = { connections: 2, isolation: 'READ COMMITTED', timeoutMs: 20_000 };
  const pool = new SqlPool(settings, options);
  t.teardown(() => pool.close());
  return pool;
}

t.test('migrations that start together on every node', async (t) => {
  const runs = await Promise.all(nodes.map((node) => migrate(trialOn(node))));
  t.strictSame(
    runs.map(({ to }) => to),
    [SCHEMA_VERSION, SCHEMA_VERSION, SCHEMA_VERSION],
  );
  const versions = await third.read('SELECT version FROM schema_versions', 'skein_trial');
  t.strictSame(versions.flat(), range(1, SCHEMA_VERSION));
  const keyless = await first.read(
    "SELECT table_name FROM information_schema.tables WHERE table_schema = 'skein' AND table_name " +
      "NOT IN (SELECT table_name FROM information_schema.statistics WHERE table_schema = 'skein' " +
      "AND index_name = 'PRIMARY')",
  );
  t.strictSame(keyless, [], 'every table has the primary key that Galera needs');
});

t.test("a migration goes on when another node's DDL interrupts it", async (t) => {
  await first.sql('CREATE DATABASE skein_interrupted');
  const interruptedOnce = [
    'CREATE TABLE IF NOT EXISTS tried (id INT PRIMARY KEY)',
    'BEGIN NOT ATOMIC INSERT IGNORE INTO tried VALUES (1); ' +
      "IF ROW_COUNT() > 0 THEN SIGNAL SQLSTATE '70100' SET MYSQL_ERRNO = 1317; END IF; END",
  ];
  const { mysql } = settingsFor([first], 'skein_interrupted');
  t.strictSame(await migrate(mysql, [interruptedOnce]), { from: 0, to: 1 });
});

t.test('pools on different nodes', async (t) => {
  const pools = nodes.map((node) => poolOf(t, trialOn(node)));
  const origins = (await Promise.all(pools.map((pool) => pool.rows('SELECT @origin')))).flat(2);
  t.equal(new Set(origins).size, 1, 'one origin');
  t.ok(Number.isSafeInteger(Number(origins[0])) && origins[0] > 2 ** 32, 'that is no server_id');

  await pools[0].run('CREATE TABLE tally (id INT PRIMARY KEY, n INT)');
  await pools[0].run('INSERT INTO tally VALUES (1, 0)');
  const drawn = await Promise.all(
    range(0, 300).map((i) => pools[i % 3].run('UPDATE tally SET n = LAST_INSERT_ID(n + 1)')),
  );
  t.strictSame(
    drawn.map(({ insertId }) => insertId).sort((a, b) => a - b),
    range(1, 300),
    'lone statements that conflict each count once',
  );

  // The lock keeps the second node from applying the write.
  const holder = await second.connect();
  t.teardown(() => holder.destroy());
  await holder.query('FLUSH TABLES WITH READ LOCK');
  await until(async () => (await second.status('wsrep_local_state_comment')) !== 'Synced');
  await pools[0].run('UPDATE tally SET n = -1');
  const reading = pools[1].rows('SELECT n FROM tally');
  await until(async () => String(await second.sql('SHOW PROCESSLIST')).includes('n FROM tally'));
  await holder.query('UNLOCK TABLES');
  t.strictSame(await reading, [[-1]], 'a lagging node waits');

  const seen = [];
  await pools[1].transaction(async (sql) => {
    seen.push(...(await sql.rows('SELECT n FROM tally')).flat());
    if (seen.length > 1) return;
    await pools[0].transaction(async (other) => {
      await other.run('UPDATE tally SET n = -2');
      await other.run('UPDATE log_head SET event_total = event_total + 1');
    });
    await second.read('SELECT 1 FROM tally', 'skein_trial');
    await sql.run('UPDATE log_head SET event_total = event_total - 1');
  });
  t.strictSame(seen, [-1, -2], 'a transaction that another node overtakes reads again');
});

t.test('a host that runs without Galera, as for an upgrade, gets no writes', async (t) => {
  const alone = { address: `127.0.0.1:${(await startDatabase(t)).settingsWith({}).port}` };
  const over = (...hosts) => poolOf(t, settingsFor(hosts, 'skein').mysql);
  const portOf = async (pool) => Number((await pool.rows('SELECT @@port'))[0][0]);
  t.equal(await portOf(over(alone, second)), second.port, 'at the start');

  const relay = await startRelay(t, second.port);
  const pool = over({ address: `127.0.0.1:${relay.port}` }, alone);
  t.equal(await portOf(pool), second.port);
  relay.die();
  const answer = () => portOf(pool).catch(({ message }) => message);
  await until(async () => /^\d|none of/.test(await answer()), 'the node to be left');
  contains(t, await answer(), `${alone.address}: it runs without Galera`, 'nor after a failure');
});

/** Waits until the service's last move was to this node. It starts on the first. */
const whenUsing = (node) =>
  until(
    () =>
      site
        .log()
        .match(/moved.*? to (\S+)/g)
        ?.at(-1)
        .endsWith(node.address) ?? node === first,
    `a move to ${node.address}`,
    // Each failure after a return doubles the wait for the next.
    { timeoutMs: 90_000 },
  );

/** Breaks the node in use under load. */
async function survive(t, node, firstUser, fault) {
  await whenUsing(node);
  const { pid } = site.control;
  const before = await whenWarm(site, WARM_PAGE);
  const load = new Load([site], range(firstUser, 8));
  await load.progress(50);
  await fault();
  const during = await site.get(WARM_PAGE);
  fits(t, during, { status: 200, text: before.text }, 'cached pages are served meanwhile');
  await load.progress(100);
  await checkLoad(t, load, others(node));
  contains(t, site.log(), `moved from ${node.address} to `, 'the move is logged');
  t.equal(site.control.pid, pid, 'the service lived through it');
  const after = await site.get(WARM_PAGE);
  t.ok(fromModule(after), 'the cache is still warm');
  t.equal(after.text, before.text);
}

/** Posts through a broker. Gives a function that ends that, and checks what was stored. */
async function keepQueueing(t, as) {
  const { url } = await startRabbit(t);
  const { http } = await startSecondService(t, site, {
    'broker.url': url,
    'broker.stateDir': site.dir,
  });
  const accepted = new Map();
  let posting = true;
  t.teardown(() => (posting = false));
  const poster = (async () => {
    for (let n = 0; posting; n++, await sleep(20)) {
      const reply = await http.post(UPDATE, { as, json: { status: String(n) }, headers: ASYNC });
      if (reply.status === 202) accepted.set(String(n), reply);
    }
  })();
  return async (node) => {
    posting = false;
    await poster;
    await outcomeOf(http, [...accepted.values()].at(-1));
    const stored = await node.read(`SELECT text FROM posts WHERE author = ${as} ORDER BY id`);
    t.strictSame(
      stored.flat().filter((text) => accepted.has(text)),
      [...accepted.keys()],
      `all ${accepted.size} queued posts are stored once, in order`,
    );
  };
}

t.test('the node in use is killed', async (t) => {
  const checkQueued = await keepQueueing(t, 99);
  await survive(t, first, 100, () => first.kill());
  await checkQueued(third);
  fits(t, await site.cli(['migrate']), { code: 0 }, 'a command starts without it');
});

t.test('it rejoins, and the next is killed', async (t) => {
  await survive(t, second, 200, async () => {
    await first.rejoin(others(first));
    await second.kill();
  });
  await second.rejoin(others(second));
});

t.test('the node in use freezes, and is returned to after it thaws', async (t) => {
  await survive(t, first, 300, () => first.signal('SIGSTOP'));
  const load = new Load([site], range(400, 4));
  first.signal('SIGCONT');
  await whenUsing(first);
  t.equal(
    await first.status('wsrep_cluster_conf_id'),
    await second.status('wsrep_cluster_conf_id'),
    'only once it has rejoined',
  );
  await load.progress(50);
  await checkLoad(t, load, nodes);
});

t.test('the node in use is cut off from the cluster', async (t) => {
  const isolate = (on) => first.sql(`SET GLOBAL wsrep_provider_options = 'gmcast.isolate=${on}'`);
  await survive(t, first, 500, () => isolate(1));
  contains(t, site.log(), "outside Galera's primary component");
  await isolate(0);
  await whenUsing(first);
});

t.test('two services on different nodes', async (t) => {
  const { http: pinned } = await startSecondService(t, site, { 'mysql.hosts': third.address });
  const load = new Load([site, pinned], range(600, 8));
  await load.progress(1000);
  await checkLoad(t, load, nodes);

  const users = range(700, 60);
  for (const user of users) {
    const [followed] = await Promise.all([
      site.post('/1.1/friendships/create.json', { as: user, form: { user_id: user + 100 } }),
      act(pinned, user + 100, 'blocks/create', { user_id: user }),
    ]);
    if (![200, 403].includes(followed.status)) t.fail(followed.text);
  }
  const friends = await Promise.all(users.map((user) => friendsOf(site, user)));
  t.strictSame(friends.flat(), [], 'no follow slips past a block');
  fits(t, await site.cli(['verify']), { code: 0 });
});

t.test('switches are set, and set again, while another node writes', async (t) => {
  const { http: pinned } = await startSecondService(t, site, { 'mysql.hosts': third.address });
  const load = new Load([pinned], range(900, 8));
  for (const hub of [true, true, false, false]) {
    await load.progress(100);
    await until(async () => {
      const { json } = await site.admin.put('/admin/shedding', { json: { hub, fanout: hub } });
      return json.onlyHere?.length === 0;
    }, 'the switches to be stored');
    const { json } = await site.admin.get('/admin/shedding');
    t.strictSame(json, { hub, fanout: hub, fullPosts: false, writes: false, onlyHere: [] });
  }
  await checkLoad(t, load, nodes);
});

t.test('an import, and a snapshot restored on another node', async (t) => {
  const followers = range(2_000_000, 30_000).map(String);
  const input = followers.map((id) => `${id},9\n`).join('');
  fits(t, await site.cli(['import', '-'], { input }), { code: 0 });
  const names = await site.cli(['import', '-', '--kind', 'users'], { input: '9,nine\n' });
  fits(t, names, { code: 0 });
  const id = await post(site, 9);
  const file = join(site.dir, 'snapshot.gz');
  fits(t, await site.cli(['export', file]), { code: 0 });

  await first.sql('CREATE DATABASE skein_copy');
  const copy = await startSite(t, [second, third], 'skein_copy');
  fits(t, await copy.cli(['import', file]), { code: 0 });
  t.strictSame((await followersOf(copy, 9)).sort(), followers);
  fits(t, (await copy.get(`/1.1/statuses/show.json?id=${id}`)).json.user, { screen_name: 'nine' });
  const entries = 'SELECT * FROM entries ORDER BY owner, kind, pos';
  t.equal(`${await first.read(entries, 'skein_copy')}`, `${await third.read(entries)}`);
});
