// Creating a data directory takes longer than many tests do, so they copy one that was made once.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { stackPaths } from '../../dist/cli/stack/directory.js';
import {
  createSocketFolder,
  findServer,
  prepareMysql,
  removeSocketFolder,
} from '../../dist/cli/stack/mysql.js';
import { checkout } from './cli.js';
import { scratchDirectory } from './scratch.js';

const FOLDER = `${checkout}build/empty-databases`;

export const SMALL_MYSQL = { bufferPoolMb: 128, redoLogMb: 32 };

async function createOriginal(original) {
  mkdirSync(FOLDER, { recursive: true });
  const paths = stackPaths(scratchDirectory());
  const unfinished = mkdtempSync(`${original}.`);
  try {
    createSocketFolder(paths);
    await prepareMysql(paths, 'skein', SMALL_MYSQL);
    cpSync(paths.mysqlData, unfinished, { recursive: true });
    renameSync(unfinished, original);
  } catch (error) {
    // Another test may have made it meanwhile.
    if (!existsSync(original)) throw error;
  } finally {
    removeSocketFolder(paths);
    for (const path of [paths.root, unfinished]) rmSync(path, { recursive: true, force: true });
  }
}

/** Gives the stack in `dir` a data directory for `SMALL_MYSQL`, unless it has one. */
export async function copyEmptyDatabase(dir) {
  const { root, mysqlData } = stackPaths(dir);
  if (existsSync(mysqlData)) return;
  const version = execFileSync((await findServer()).server, ['--no-defaults', '--version']);
  const original = `${FOLDER}/${createHash('sha256').update(version).digest('hex').slice(0, 12)}`;
  if (!existsSync(original)) await createOriginal(original);
  mkdirSync(root, { recursive: true, mode: 0o700 });
  cpSync(original, mysqlData, { recursive: true });
}
