import t from 'tap';
import { SqlPool } from '../../../dist/store/sql/pool.js';
import { startDatabase } from '../../base/settings/database.js';

// It runs for every account that lacks SUPER, after the handshake.
const INIT_CONNECT = [
  "SET NAMES latin1, sql_mode = 'NO_BACKSLASH_ESCAPES,ANSI_QUOTES', autocommit = 0",
  "SET completion_type = 'CHAIN', sql_select_limit = 1, max_join_size = 1, sql_safe_updates = 1",
  'SET SESSION TRANSACTION ISOLATION LEVEL SERIALIZABLE, READ ONLY',
].join('; ');

const server = await startDatabase(t, [`--init-connect=${INIT_CONNECT}`]);
await server.root('CREATE TABLE skein.texts (text VARCHAR(20)) CHARACTER SET utf8mb4');
const stored = async () =>
  (await server.root('SELECT text FROM skein.texts ORDER BY text')).map(({ text }) => text);

for (const isolation of ['READ COMMITTED', 'REPEATABLE READ']) {
  t.test(`a server's own session settings change nothing, under ${isolation}`, async (t) => {
    const options = { connections: 1, isolation, timeoutMs: 20_000 };
    const pool = new SqlPool(server.settingsWith({}), options);
    t.teardown(() => pool.close());
    const texts = ["a\\'b", 'x😀'];

    await pool.transaction((sql) => sql.run('INSERT INTO texts VALUES (?)', [texts[0]]));
    await pool.run('INSERT INTO texts VALUES (?)', [texts[1]]);
    t.strictSame(await stored(), texts, 'both are committed as given');
    t.strictSame((await pool.rows('SELECT text FROM texts ORDER BY text')).flat(), texts);
    await pool.run('DELETE FROM texts');
    t.strictSame(await stored(), []);
  });
}
