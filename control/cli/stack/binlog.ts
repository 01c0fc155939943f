// The primary's binary log, which exists only while the stack has several sites.
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { StackPaths } from './directory.js';
import type { Sql } from './mysql.js';

const NAME = 'skein-bin';

export interface BinlogSize {
  fileMb: number;
  files: number;
}

export const DEFAULT_BINLOG_SIZE: BinlogSize = { fileMb: 64, files: 16 };

export const binlogOptions = (siteDatabase: string, { fileMb }: BinlogSize) => [
  `--log-bin=${NAME}`,
  '--binlog-format=ROW',
  '--sync-binlog=1',
  `--max-binlog-size=${fileMb}M`,
  `--binlog-ignore-db=${siteDatabase}`,
];

const indexFile = (paths: StackPaths) => join(paths.mysqlData, `${NAME}.index`);

export const hasBinlog = (paths: StackPaths) => existsSync(indexFile(paths));

export const isBinlogFile = (file: string) => basename(file).startsWith(`${NAME}.`);

/** Only after a clean stop: crash recovery needs the log. */
export function removeBinlog(paths: StackPaths): void {
  rmSync(indexFile(paths));
  for (const file of readdirSync(paths.mysqlData).filter(isBinlogFile)) {
    rmSync(join(paths.mysqlData, file));
  }
}

/** The servers bound the log by age only. They keep a file that a replica is reading. */
export async function trimBinlog(sql: Sql, { files }: BinlogSize): Promise<void> {
  const logs = await sql('SHOW BINARY LOGS');
  if (logs.length <= files) return;
  await sql('PURGE BINARY LOGS TO ?', [String(logs.at(-files)?.Log_name)]);
}
