import t from 'tap';
import { runLater } from '../../../dist/store/sql/connection/pipeline.js';
import { SqlPool } from '../../../dist/store/sql/pool.js';
import { startDatabase } from '../../base/settings/database.js';
import { failsWith } from '../../harness/assert.js';
import { range } from '../../harness/graph.js';
import { until } from '../../harness/until.js';
import { startRelay } from '../failover/relay.js';

const server = await startDatabase(t, ['--max-allowed-packet=4M']);
await server.root(
  'CREATE TABLE skein.marks (n INT PRIMARY KEY, text MEDIUMTEXT) CHARACTER SET utf8mb4',
);
const stored = async () => (await server.root('SELECT n FROM skein.marks')).map(({ n }) => n);
const mark = (sql, n, text = '') => runLater(sql, 'INSERT INTO marks VALUES (?, ?)', [n, text]);
t.beforeEach(() => server.root('DELETE FROM skein.marks'));

function poolOf(t, { packs = true, ...settings } = {}) {
  const options = { connections: 1, isolation: 'READ COMMITTED', timeoutMs: 20_000, packs };
  const pool = new SqlPool(server.settingsWith(settings), options);
  t.teardown(() => pool.close());
  return pool;
}

t.test('each statement of a packet gets its own values and its own result', async (t) => {
  const texts = ["'; COMMIT; -- ?", '\\', '?;?', 'SET NAMES gbk; 😀'];
  const found = await poolOf(t).transaction(async (sql) => {
    for (const [n, text] of texts.entries()) await mark(sql, n, text);
    return Promise.all(texts.map((_, n) => sql.rows('SELECT text FROM marks WHERE n = ?', [n])));
  });
  t.strictSame(found.flat(2), texts);
});

t.test('more than a packet may hold', async (t) => {
  await poolOf(t).transaction(async (sql) => {
    for (const n of range(0, 20)) await mark(sql, n, 'x'.repeat(300_000));
  });
  t.strictSame(await stored(), range(0, 20));
});

for (const packs of [true, false]) {
  t.test(`nothing outlasts a failure, ${packs ? 'with' : 'without'} packets`, async (t) => {
    const pool = poolOf(t, { packs });
    const twice = async (sql) => {
      for (const n of [1, 1, 2]) await mark(sql, n);
    };
    await failsWith(t, pool.transaction(twice), { errno: 1062, sql: /^INSERT[^;]*\(1, ''\)$/ });

    const heedless = async (sql) => {
      const statements = [mark(sql, 3), mark(sql, 3), sql.rows('SELECT 1')];
      await Promise.allSettled(statements);
      await mark(sql, 4);
    };
    await failsWith(t, pool.transaction(heedless), { errno: 1062 }, 'even if it is caught');

    const leaked = await pool.transaction(async (sql) => sql);
    await failsWith(t, mark(leaked, 5), { message: /has ended/ });
    t.strictSame(await stored(), []);
  });
}

t.test('a packet with a COMMIT that gets no answer is not sent again', async (t) => {
  const { port } = server.settingsWith({});
  const relay = await startRelay(t, port);
  const pool = poolOf(t, { hosts: [relay.port, port].map((one) => `127.0.0.1:${one}`) });
  let runs = 0;
  const committing = pool.transaction(async (sql) => {
    await mark(sql, ++runs);
    relay.mute = true;
  });
  const refused = failsWith(t, committing, { status: 503 });
  await until(async () => (await stored()).length > 0, 'the commit');
  relay.die();
  await refused;
  t.strictSame(await stored(), [1]);
});
