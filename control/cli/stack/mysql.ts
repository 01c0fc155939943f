import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, lstatSync, mkdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { createConnection, type RowDataPacket } from 'mysql2/promise';
import type { ChildSpec } from './child.js';
import type { StackPaths } from './directory.js';
import { findProgram, isExecutable, isRoot } from './programs.js';

const run = promisify(execFile);

/** A socket's path ends at 107 bytes, and MySQL adds `.lock` to it. */
const LONGEST_FOLDER = 85;

export const DEFAULT_MYSQL_SIZES = { bufferPoolMb: 1024, redoLogMb: 256 };

export type MysqlSizes = typeof DEFAULT_MYSQL_SIZES;

/**
 * The folder for the server's socket and temporary files. It is the run folder if that has a
 * short, plain path, which the socket and MariaDB's install script need.
 */
function socketFolder({ run }: StackPaths): string {
  if (run.length <= LONGEST_FOLDER && /^[\w./-]+$/.test(run)) return run;
  return `/tmp/skein-${createHash('sha256').update(run).digest('hex').slice(0, 16)}`;
}

export const socketPath = (paths: StackPaths) => join(socketFolder(paths), 'mysql.sock');

/** The database's root has no password: only this folder's mode keeps other users out. */
export function createSocketFolder(paths: StackPaths): void {
  const folder = socketFolder(paths);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const status = lstatSync(folder);
  if (!status.isDirectory() || status.uid !== process.getuid?.() || status.mode & 0o077) {
    throw new Error(`${folder} must be a folder of this user's with mode 700`);
  }
}

export function removeSocketFolder(paths: StackPaths): void {
  const folder = socketFolder(paths);
  if (folder !== paths.run) rmSync(folder, { recursive: true, force: true });
}

export async function findServer() {
  const server = findProgram(['mariadbd', 'mysqld'], 'mariadb-server-core');
  const isMariadb = /mariadb/i.test((await run(server, ['--no-defaults', '--version'])).stdout);
  return { server, isMariadb };
}

/**
 * Creates the data directory if there is none, and says how to run MariaDB or MySQL on it.
 * `role` holds the options for the network and the binary log.
 */
export async function prepareMysql(
  paths: StackPaths,
  database: string,
  sizes = DEFAULT_MYSQL_SIZES,
  role = ['--skip-networking', '--skip-log-bin'],
): Promise<ChildSpec> {
  const { server, isMariadb } = await findServer();
  const common = [
    '--no-defaults',
    ...(isRoot() ? ['--user=root'] : []),
    // Not shared: a starting server deletes every temporary table it finds there.
    `--tmpdir=${socketFolder(paths)}`,
    `--innodb-${isMariadb ? 'log-file-size' : 'redo-log-capacity'}=${sizes.redoLogMb}M`,
  ];
  if (!existsSync(paths.mysqlData)) {
    await (isMariadb
      ? initialise(paths, installScript(server), [...common, ...MARIADB_INSTALL])
      : initialise(paths, server, [...common, '--initialize-insecure']));
  }
  return {
    name: 'mysql',
    command: server,
    args: [
      ...common,
      `--datadir=${paths.mysqlData}`,
      `--socket=${socketPath(paths)}`,
      `--pid-file=${join(paths.run, 'mysql.pid')}`,
      ...role,
      ...(isMariadb ? [] : ['--mysqlx=OFF']),
      '--character-set-server=utf8mb4',
      '--innodb-flush-log-at-trx-commit=1',
      `--innodb-buffer-pool-size=${sizes.bufferPoolMb}M`,
      '--local-infile=1',
      '--max-allowed-packet=64M',
    ],
    log: join(paths.run, 'mysql.log'),
    probe: () => createDatabase(paths, database),
    // Crash recovery comes first.
    readySeconds: 600,
    stopSignal: 'SIGTERM',
    stopSeconds: 60,
  };
}

const MARIADB_INSTALL = [
  '--auth-root-authentication-method=normal',
  '--skip-test-db',
  '--skip-name-resolve',
];

function installScript(server: string): string {
  const beside = ['../bin', '../scripts']
    .map((folder) => join(dirname(server), folder, 'mariadb-install-db'))
    .find(isExecutable);
  return beside ?? findProgram(['mariadb-install-db', 'mysql_install_db'], 'mariadb-server-core');
}

/** Fills a folder aside and renames it, so that an interrupted first start leaves no half. */
async function initialise(paths: StackPaths, program: string, args: string[]): Promise<void> {
  const unfinished = `${paths.mysqlData}.new`;
  const plainRoot = join(socketFolder(paths), 'stack');
  rmSync(unfinished, { recursive: true, force: true, maxRetries: 10 });
  rmSync(plainRoot, { force: true });
  symlinkSync(paths.root, plainRoot);
  try {
    await run(program, [...args, `--datadir=${plainRoot}/mysql.new`]);
  } catch (cause) {
    throw new Error(`could not create the database: ${(cause as Error).message}`, { cause });
  } finally {
    rmSync(plainRoot);
  }
  renameSync(unfinished, paths.mysqlData);
}

export async function createDatabase(paths: StackPaths, database: string): Promise<void> {
  await asRoot(paths, (sql) =>
    sql('CREATE DATABASE IF NOT EXISTS ?? CHARACTER SET utf8mb4', [database]),
  );
}

export type Sql = (text: string, values?: (string | number)[]) => Promise<RowDataPacket[]>;

/** Runs statements on one connection to the server in this directory. */
export async function asRoot<T>(paths: StackPaths, work: (sql: Sql) => Promise<T>): Promise<T> {
  const connection = await createConnection({ socketPath: socketPath(paths), user: 'root' });
  // The statement that meets a lost connection reports it.
  connection.on('error', () => undefined);
  try {
    return await work(
      async (text, values) => (await connection.query<RowDataPacket[]>(text, values))[0],
    );
  } finally {
    await connection.end().catch(() => undefined);
  }
}
