// Database servers beside the stacks, in the hands of a test that plays the operator.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { renewReplicator } from '../../../dist/cli/stack/accounts.js';
import { binlogOptions } from '../../../dist/cli/stack/binlog.js';
import { Child } from '../../../dist/cli/stack/child.js';
import { MARIADB, MYSQL } from '../../../dist/cli/stack/dialect.js';
import { stackPaths } from '../../../dist/cli/stack/directory.js';
import { asRoot, findServer, prepareMysql, socketPath } from '../../../dist/cli/stack/mysql.js';
import { scratchDirectory } from '../../harness/scratch.js';
import { freePort, until } from '../../harness/stack.js';

const SITE_SCHEMA = 'skein_site';
const SIZES = { bufferPoolMb: 32, redoLogMb: 16 };
const { isMariadb } = await findServer();
const dialect = isMariadb ? MARIADB : MYSQL;

/** A server that can be a primary or a replica, with an empty schema for a site. */
export async function startServer(t, id) {
  const paths = stackPaths(scratchDirectory());
  mkdirSync(paths.run, { mode: 0o700 });
  const port = await freePort();
  const child = new Child(
    await prepareMysql(paths, SITE_SCHEMA, SIZES, [
      ...dialect.options,
      ...binlogOptions(SITE_SCHEMA, { fileMb: 64 }),
      ...[`--server-id=${id}`, '--log-slave-updates', '--relay-log=relay'],
      ...['--bind-address=127.0.0.1', `--port=${port}`, '--skip-name-resolve'],
    ]),
  );
  t.teardown(() => child.kill());
  await child.start();
  const session = (work) => asRoot(paths, work);
  const password = await session(renewReplicator);

  return {
    socket: socketPath(paths),
    port,
    password,
    sql: (text, values) => session((sql) => sql(text, values)),
    position: () => session(dialect.position),
    async follow(primary) {
      await session((sql) => dialect.pointAt(sql, primary.port, primary.password));
      await this.sql('START REPLICA');
      await this.catchUpWith(primary);
    },
    async catchUpWith(primary) {
      const position = await primary.position();
      await until(() => session((sql) => dialect.reaches(sql, position)), 'replication');
    },
    async promote() {
      await this.sql('STOP REPLICA');
      await this.sql('RESET REPLICA ALL');
    },
    /** Drops the main schema and the binary log, and keeps the site's own schema. */
    wipe: () =>
      session(async (sql) => {
        await sql('DROP DATABASE skein');
        await sql('RESET BINARY LOGS AND GTIDS').catch(() => sql('RESET MASTER'));
        await dialect.startAt(sql, '');
        // It replays the new primary's whole log, and would skip what bears its own id.
        await sql('SET GLOBAL server_id = ?', [id + 100]);
      }),
  };
}

/** Restarts a stack's service on other servers. Its nginx and its cache run on. */
export async function moveService(stack, { name, primary, replica }) {
  const { settings } = stack;
  const moved = {
    ...settings,
    mysql: { ...settings.mysql, socket: primary.socket },
    replica: { socket: replica?.socket },
    site: { ...settings.site, name },
  };
  writeFileSync(join(stack.dir, 'run/settings.json'), JSON.stringify(moved));
  await stack.kill('control');
}
