// The database of a site other than the first: a copy of the primary's that then follows it.
import { constants, existsSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { isBinlogFile } from './binlog.js';
import type { Dialect } from './dialect.js';
import { readJson, sitePaths, writeJson, type StackPaths } from './directory.js';
import type { Sql } from './mysql.js';

/** The primary no longer has the transactions that the replica asks for. */
const LOG_IS_GONE = [1236, 13114];

/** Lies in a copy until it has been made a replica, and says where it was taken. */
const seedFile = (site: StackPaths) => join(site.mysqlData, 'skein-seed.json');

/** The primary must be stopped. */
export async function copyPrimary(primary: StackPaths, site: StackPaths, position: string) {
  const unfinished = { ...site, mysqlData: `${site.mysqlData}.new` };
  rmSync(unfinished.mysqlData, { recursive: true, force: true });
  await cp(primary.mysqlData, unfinished.mysqlData, {
    recursive: true,
    mode: constants.COPYFILE_FICLONE,
    // auto.cnf holds a MySQL server's identity.
    filter: (file) => !isBinlogFile(file) && basename(file) !== 'auto.cnf',
  });
  writeJson(seedFile(unfinished), position);
  renameSync(unfinished.mysqlData, site.mysqlData);
}

/** A new copy must forget the first site's own schema, and learn its place in the log. */
export async function adoptCopy(sql: Sql, site: StackPaths, dialect: Dialect, schema: string) {
  const position = readJson(seedFile(site)) as string | undefined;
  if (position === undefined) return;
  await sql('DROP DATABASE IF EXISTS ??', [schema]);
  await sql('CREATE DATABASE ?? CHARACTER SET utf8mb4', [schema]);
  await dialect.startAt(sql, position);
  rmSync(seedFile(site));
}

/** Why replication has stopped for good, if it has. */
export async function replicationFault(sql: Sql): Promise<string | undefined> {
  const [status] = await sql('SHOW REPLICA STATUS');
  if (LOG_IS_GONE.includes(Number(status?.Last_IO_Errno))) {
    return "it is too far behind the primary's binary log";
  }
  return Number(status?.Last_SQL_Errno) ? String(status?.Last_SQL_Error) : undefined;
}

/** By rename first, so that an interruption leaves no half of a database in its place. */
export function discardReplica({ mysqlData }: StackPaths): void {
  const unwanted = `${mysqlData}.new`;
  rmSync(unwanted, { recursive: true, force: true });
  if (existsSync(mysqlData)) renameSync(mysqlData, unwanted);
  rmSync(unwanted, { recursive: true, force: true });
}

/** Their logs stay. */
export function discardReplicasAbove(stack: StackPaths, lastKept: number): void {
  if (!existsSync(stack.otherSites)) return;
  for (const site of readdirSync(stack.otherSites).map(Number)) {
    if (site > lastKept) discardReplica(sitePaths(stack, site));
  }
}
