import { createConnection } from 'mysql2/promise';
import { loadSettings } from '../../../dist/base/settings/load.js';
import { Child } from '../../../dist/cli/stack/child.js';
import { stackPaths } from '../../../dist/cli/stack/directory.js';
import { createSocketFolder, prepareMysql, socketPath } from '../../../dist/cli/stack/mysql.js';
import { freePort } from '../../../dist/cli/stack/ports.js';
import '../../harness/cli.js';
import { scratchDirectory } from '../../harness/scratch.js';

const env = { SKEIN_SECRET: '1234567890123456789', SKEIN_ADMIN_TOKEN: 'an-admin-token-for-tests' };

/** A server on a loopback port, with the account that the page on deploying creates. */
export async function startDatabase(t, flags = []) {
  const paths = stackPaths(scratchDirectory());
  createSocketFolder(paths);
  const spec = await prepareMysql(paths, 'skein', { bufferPoolMb: 32, redoLogMb: 8 });
  const port = await freePort();
  const args = spec.args.filter((arg) => arg !== '--skip-networking');
  args.push('--bind-address=127.0.0.1', `--port=${port}`, '--skip-name-resolve', ...flags);
  const server = new Child({ ...spec, args });
  process.on('exit', () => server.kill());
  t.teardown(() => server.stop());
  await server.start();

  async function root(statement) {
    const connection = await createConnection({ socketPath: socketPath(paths), user: 'root' });
    return (await connection.query(statement).finally(() => connection.end()))[0];
  }
  await root("CREATE USER skein IDENTIFIED BY 'password'");
  await root('GRANT ALL ON skein.* TO skein');

  function settingsWith(changes) {
    const set = Object.entries({ port, password: 'password', ...changes })
      .filter(([, value]) => value !== undefined)
      .map(([key, value]) => `mysql.${key}=${value}`);
    return loadSettings({ env, set }).mysql;
  }
  return { settingsWith, root, folder: paths.root };
}
