// A snapshot that is several times what the cluster takes in one transaction.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import t from 'tap';
import { fits } from '../../harness/assert.js';
import { range } from '../../harness/graph.js';
import { post } from '../../harness/posts.js';
import { startStack, until } from '../../harness/stack.js';
import { copyOf, holdRestore, leftByRestores } from '../../maintenance/export/held-restore.js';
import { startGalera } from './galera.js';
import { startSite } from './site.js';

const FOLLOWERS = 40_000;
const LARGEST_WRITE_SET = 2 << 20;
const FINGERPRINT =
  "SELECT COUNT(*) AS n, SUM(CRC32(CONCAT_WS(',', owner, kind, pos, id))) AS sum FROM entries";

const [nodes, source] = await Promise.all([startGalera(t), startStack(t)]);
const [first, second, third] = nodes;
const input = range(1000, FOLLOWERS)
  .map((id) => `${id},9\n`)
  .join('');
assert.equal((await source.cli(['import', '-'], { input })).code, 0);
await source.job('/admin/import', { body: '9,nine\n', query: { kind: 'users' } });
await post(source, 9);
const file = join(source.dir, 'snapshot.gz');
assert.equal((await source.cli(['export', file])).code, 0);

for (const node of nodes) await node.sql(`SET GLOBAL wsrep_max_ws_size = ${LARGEST_WRITE_SET}`);
const site = await startSite(t, [first]);

async function connect(node = first) {
  const connection = await node.connect();
  t.teardown(() => connection.destroy());
  await connection.query('USE skein');
  return connection;
}

/** What one page shows of three tables. */
async function look() {
  const { status, json } = await until(async () => {
    const reply = await site.get('/1.1/users/show.json?user_id=9');
    return reply.status < 500 && reply;
  }, 'an answer');
  return [status, json.screen_name, json.followers_count, json.statuses_count];
}

t.test('it is restored in pieces, and goes on after a kill', async (t) => {
  const before = await look();
  // Every transaction on Galera starts with the log's head.
  const { started, holder } = await holdRestore(
    connect,
    () => site.cli(['import', file]),
    'SELECT 1 FROM log_head WHERE id = 1 FOR UPDATE',
  );
  t.strictSame(await look(), before);
  t.strictSame(await third.read('SELECT * FROM entries'), [], 'no node shows a part');
  await t.rejects(second.read('INSERT INTO users (id) VALUES (1)'), /restore_/, 'or takes a write');

  const { pid } = site.control;
  process.kill(pid, 'SIGKILL');
  fits(t, await started, { code: 1, stderr: /again/ });
  await holder.query('ROLLBACK');
  const isBack = () => site.control.pid !== pid && site.control.spec.probe().then(() => true);
  await until(isBack, 'the service to restart', { timeoutMs: 120_000 });
  t.strictSame(await look(), before);
  const entries = await copyOf(holder, 'entries');
  await t.rejects(
    first.read(`UPDATE ${entries} SET created_ms = 1`),
    /size|during COMMIT/i,
    'the rows are too many for one transaction',
  );
  await first.read(`UPDATE ${entries} SET created_ms = 1 WHERE owner = 1000`);

  let ended;
  void site.cli(['import', file]).then((result) => (ended = result));
  const counts = new Set();
  const ask = async () => {
    const { status, json } = await site.get('/1.1/followers/ids.json?user_id=9&count=5');
    // A starved machine may make any read time out.
    if (status < 502) counts.add(`${status} ${json.ids?.length} ${json.total_count}`);
    return ended;
  };
  await until(ask, 'the second run', { timeoutMs: 120_000 });
  t.equal(ended.code, 0, ended.stderr);
  counts.delete('200 0 0');
  counts.delete(`200 5 ${FOLLOWERS}`);
  t.strictSame([...counts], [], 'readers saw nothing or everything');

  t.strictSame(await look(), [200, 'nine', FOLLOWERS, 1]);
  const expected = (await source.sql(FINGERPRINT)).map(Object.values);
  for (const node of nodes) t.strictSame(await node.read(FINGERPRINT), expected);
  t.strictSame(
    await third.read('SELECT created_ms FROM entries WHERE owner = 1000'),
    [['1']],
    'what the first run had loaded was not loaded again',
  );
  t.strictSame(await leftByRestores(holder), []);
  await post(site, 9);
});
