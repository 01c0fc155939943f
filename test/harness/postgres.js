import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { chownSync, existsSync, readdirSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { Child } from '../../dist/cli/stack/child.js';
import { freePort } from '../../dist/cli/stack/ports.js';
import { isRoot } from '../../dist/cli/stack/programs.js';
import { scratchDirectory } from './scratch.js';

const VERSIONS = '/usr/lib/postgresql';
const NOBODY = 65534;

const run = promisify(execFile);

/** Debian keeps the server's programs off PATH. */
function findPrograms() {
  const folder = (existsSync(VERSIONS) ? readdirSync(VERSIONS) : [])
    .sort((a, b) => b - a)
    .map((version) => join(VERSIONS, version, 'bin'))
    .find((bin) => existsSync(join(bin, 'postgres')));
  if (!folder) throw new Error(`cannot find postgres in ${VERSIONS}: install postgresql`);
  return folder;
}

/** Postgres will not run as root. */
const unprivileged = (command, args) =>
  isRoot()
    ? ['setpriv', [`--reuid=${NOBODY}`, `--regid=${NOBODY}`, '--clear-groups', command, ...args]]
    : [command, args];

/**
 * A Postgres on a free loopback port, stopped at teardown. With the `env` that it returns, `psql`
 * is on PATH and reaches it.
 */
export async function startPostgres(t) {
  const [bin, dir, password] = [findPrograms(), scratchDirectory(), randomUUID()];
  const [data, passwordFile] = [join(dir, 'data'), join(dir, 'password')];
  writeFileSync(passwordFile, password);
  if (isRoot()) for (const path of [dir, passwordFile]) chownSync(path, NOBODY, NOBODY);
  const access = ['--username=postgres', '--auth=scram-sha-256', `--pwfile=${passwordFile}`];
  const making = [data, '--no-sync', '--no-locale', '--encoding=UTF8', ...access];
  await run(...unprivileged(join(bin, 'initdb'), making), { cwd: dir });

  const port = String(await freePort());
  const env = {
    PATH: `${bin}${delimiter}${process.env.PATH}`,
    PGHOST: '127.0.0.1',
    PGPORT: port,
    PGUSER: 'postgres',
    PGPASSWORD: password,
  };
  // No socket file, and no fsync.
  const serving = ['-D', data, '-h', env.PGHOST, '-p', port, '-k', '', '-F'];
  const [command, args] = unprivileged(join(bin, 'postgres'), serving);
  const child = new Child({
    name: 'postgres',
    command,
    args,
    log: join(dir, 'postgres.log'),
    probe: () => run(join(bin, 'pg_isready'), [], { env }),
    readySeconds: 60,
    stopSignal: 'SIGINT',
    stopSeconds: 10,
  });
  const endWithUs = () => child.kill();
  process.on('exit', endWithUs);
  t.teardown(() => child.stop().finally(() => process.off('exit', endWithUs)));
  await child.start();
  return { env };
}
