import { createConnection } from 'mysql2/promise';
import t from 'tap';
import { migrate, MIGRATIONS, SCHEMA_VERSION } from '../../../dist/store/sql/migrations/migrate.js';
import { startStack } from '../../harness/stack.js';

const stack = await startStack(t);
const sql = await createConnection({ socketPath: stack.mysqlSocket, user: 'root' });
sql.on('error', () => {});
t.teardown(() => sql.destroy());
const DATABASE = 'trial';
const settings = { ...stack.settings.mysql, user: 'root', password: undefined, database: DATABASE };

async function startAfresh() {
  await sql.query(`DROP DATABASE IF EXISTS ${DATABASE}`);
  await sql.query(`CREATE DATABASE ${DATABASE}`);
  await sql.query(`USE ${DATABASE}`);
}

/** Each table's definition and rows. What is drawn at random gets a name. */
async function contents() {
  const rows = async (query) => (await sql.query({ sql: query, rowsAsArray: true }))[0];
  const tables = [];
  for (const [table] of await rows('SHOW TABLES')) {
    tables.push(await rows(`SHOW CREATE TABLE ${table}`), await rows(`SELECT * FROM ${table}`));
  }
  const [[history]] = await rows('SELECT history FROM log_head WHERE history > 0');
  const [[id]] = await rows('SELECT database_id FROM log_head WHERE LENGTH(database_id) = 32');
  const text = JSON.stringify(tables, (_, value) => (value === history ? 'HISTORY' : value));
  return JSON.parse(text.replace(JSON.stringify(id), '"ID"'));
}

await startAfresh();
await migrate(settings);
const whole = await contents();

t.test('runs that start together migrate once', async (t) => {
  await startAfresh();
  const runs = await Promise.all([1, 2, 3].map(() => migrate(settings)));
  t.strictSame(runs.map(({ from }) => from).sort(), [0, SCHEMA_VERSION, SCHEMA_VERSION]);
  t.strictSame(await contents(), whole);
});

t.test('a migration can be interrupted after any statement', async (t) => {
  await startAfresh();
  // Each run dies one statement further on than the last, and starts over what that one left.
  for (const [index, statements] of MIGRATIONS.entries()) {
    for (let done = 1; done <= statements.length; done++) {
      const dying = [...MIGRATIONS.slice(0, index), [...statements.slice(0, done), 'DIE']];
      await t.rejects(migrate(settings, dying), /near 'DIE'/);
    }
  }
  t.strictSame(await migrate(settings), { from: SCHEMA_VERSION - 1, to: SCHEMA_VERSION });
  t.strictSame(await contents(), whole);
});

t.test('a killed statement is not run again', async (t) => {
  const killed = ["SIGNAL SQLSTATE '70100' SET MYSQL_ERRNO = 1317, MESSAGE_TEXT = 'killed'"];
  const signals = async () => (await sql.query("SHOW GLOBAL STATUS LIKE 'Com_signal'"))[0][0].Value;
  const before = Number(await signals());
  await t.rejects(migrate(settings, [...MIGRATIONS, killed]), /unavailable: killed/);
  t.equal(Number(await signals()), before + 1);
});

t.test('a newer schema is refused, and left alone', async (t) => {
  await sql.query('INSERT INTO schema_versions VALUES (?)', [SCHEMA_VERSION + 1]);
  const before = await contents();
  await t.rejects(migrate(settings), /schema version \d+, but .* Upgrade Skein/);
  t.strictSame(await contents(), before);
});
