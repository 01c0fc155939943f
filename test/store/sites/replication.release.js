import { createConnection } from 'mysql2/promise';
import t from 'tap';
import { fits } from '../../harness/assert.js';
import { addFollowers, follow, followersOf, range } from '../../harness/graph.js';
import { scratchDirectory } from '../../harness/scratch.js';
import { cutOff, reconnect, replicated } from '../../harness/sites.js';
import { startStack, until } from '../../harness/stack.js';

t.test('nobody logs in to the primary over TCP without a password', async (t) => {
  const [first, second] = (await startStack(t, { sites: 2 })).sites;
  const [{ port, host }] = await first.sql('SELECT @@port AS port, @@bind_address AS host');
  t.equal(host, '127.0.0.1');
  const accounts = await first.sql('SELECT DISTINCT User AS user FROM mysql.user');
  t.ok(accounts.some(({ user }) => user === 'root'));
  for (const { user } of accounts) {
    const login = createConnection({ host, port: Number(port), user: String(user) });
    await t.rejects(
      login.then((connection) => connection.end()),
      /Access denied/,
      `${user}`,
    );
  }
  t.strictSame(await second.sql('SELECT @@skip_networking AS closed'), [{ closed: '1' }]);
});

t.test('with one site there is no TCP and no binary log', async (t) => {
  const stack = await startStack(t);
  const flags = await stack.sql('SELECT @@skip_networking AS closed, @@log_bin AS logs');
  t.strictSame(flags, [{ closed: '1', logs: '0' }]);
});

t.test('both sites come through the kill of each server, under writes', async (t) => {
  const { sites } = await startStack(t, { sites: 2 });
  const followers = [];
  async function write(site) {
    const id = `${followers.length + 100}`;
    await until(() => follow(site, id, 1), 'a write to be taken');
    followers.unshift(id);
  }
  for (const site of sites) {
    for (const name of ['mysql', 'memcached', 'control', 'nginx']) {
      const writes = (async () => {
        for (let turn = 0; turn < 10; turn++) await write(sites[turn % 2]);
      })();
      await Promise.all([writes, site.kill(name)]);
      for (const at of sites) await write(at);
      for (const at of sites) {
        await until(async () => (await followersOf(at, 1))[0] === followers[0], 'the last write');
        t.strictSame(await followersOf(at, 1), followers, `after ${name}`);
      }
    }
  }
});

t.test('the binary log is bounded, and a replica behind it is copied anew', async (t) => {
  const reports = [];
  const binlog = { fileMb: 1, files: 2 };
  const options = { sites: 2, dir: scratchDirectory(), binlog, report: (m) => reports.push(m) };
  const [first, second] = (await startStack(t, options)).sites;
  await replicated(second);
  cutOff(second);
  await addFollowers(first, 1, range(100, 40_000));
  await until(async () => (await first.sql('SHOW BINARY LOGS')).length === 2, 'a shorter log');
  reconnect(second);
  await until(() => reports.length > 0, 'a report');
  fits(t, reports, [/site 2 .*too far behind.*the next start copies it anew/]);
  await first.stop();

  const [, again] = (await startStack(t, options)).sites;
  t.match(reports[1], /site 2 .*too far behind.*; copying it anew/);
  await follow(again, 2, 1);
  t.equal((await followersOf(again, 1)).length, 40_001);
});
