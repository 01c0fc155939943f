import t from 'tap';
import { fits } from '../../harness/assert.js';
import { follow, followersOf } from '../../harness/graph.js';
import { startStack, until } from '../../harness/stack.js';

const stack = await startStack(t);
const readiness = () => stack.admin.get('/readyz');
const whenReadiness = (status) =>
  until(async () => (await readiness()).status === status, `/readyz to give ${status}`);
const diskCheck = async () =>
  (await stack.admin.get('/admin/doctor')).json.checks.find(({ name }) => name === 'disk');

t.test('a table that cannot grow fails the checks, until it can', async (t) => {
  fits(t, await diskCheck(), { status: 'ok', detail: /^\d+ MB free/ });
  // InnoDB's answer on a full disk. MyISAM keeps its count through a rollback.
  await stack.sql('CREATE TABLE attempts (n INT) ENGINE = MyISAM');
  await stack.sql(
    'CREATE TRIGGER no_room BEFORE INSERT ON posts FOR EACH ROW BEGIN ' +
      "INSERT INTO attempts VALUES (1); SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = 1114, " +
      `MESSAGE_TEXT = "The table 'posts' is full"; END`,
  );
  const refused = await stack.post('/1.1/statuses/update.json', { as: 1, form: { status: 'a?' } });
  fits(t, refused, { status: 503, text: /is full/ });
  await follow(stack, 2, 1);
  fits(t, await readiness(), { status: 503, text: /'posts' is full/ }, 'though other writes fit');

  const attempts = async () => (await stack.sql('SELECT n FROM attempts')).length;
  const before = await attempts();
  await until(async () => (await readiness()) && (await attempts()) > before, 'a retry');
  fits(t, await diskCheck(), { status: 'failed', detail: /is full/, remedy: /Free space/ });
  fits(t, await stack.cli(['doctor']), { code: 1 });

  await stack.sql('DROP TRIGGER no_room');
  await whenReadiness(200);
  fits(t, await diskCheck(), { status: 'ok' });
  t.strictSame(await stack.sql('SELECT id FROM posts'), [], 'the retry stored nothing');
});

t.test('commits that hang fail the checks, until they end', async (t) => {
  const holder = await stack.sqlConnection();
  const writer = await stack.sqlConnection();
  await writer.query('START TRANSACTION');
  await writer.query('UPDATE schema_versions SET version = 0 WHERE version = 1');
  await writer.query('UPDATE schema_versions SET version = 1 WHERE version = 0');
  // It holds up commits, as a full binary log does.
  await holder.query('FLUSH TABLES WITH READ LOCK');
  const committed = writer.query('COMMIT');
  await until(async () => /a commit has waited/.test((await readiness()).text), 'the report');
  fits(t, await diskCheck(), { status: 'failed', detail: /a commit has waited/ });

  await holder.query('UNLOCK TABLES');
  await committed;
  for (const connection of [holder, writer]) connection.release();
  await whenReadiness(200);
  t.strictSame(await followersOf(stack, 1), ['2']);
});
