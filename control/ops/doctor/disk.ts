import { statfs } from 'node:fs/promises';
import { hostname } from 'node:os';
import type { Database } from '../../store/sql/database.js';
import { failed, fine, type Finding } from './check.js';

/** InnoDB grows a large table by this much at a time. */
const LEAST_FREE_MB = 4;
const REMEDY = "Free space on the disks of the database's data and binary log, or enlarge them.";

/** Undefined unless the server's data is on this machine, and in sight. */
async function freeMegabytes({ reads }: Database): Promise<number | undefined> {
  const [[host, folder] = []] = await reads.rows<unknown[]>('SELECT @@hostname, @@datadir');
  if (String(host) !== hostname()) return undefined;
  const disk = await statfs(String(folder)).catch(() => undefined);
  return disk && Math.floor((disk.bavail * disk.bsize) / 2 ** 20);
}

export async function checkDisk(database: Database): Promise<Finding> {
  const [fault, freeMb] = await Promise.all([database.lackOfRoom(), freeMegabytes(database)]);
  if (fault) return failed(`writes fail: ${fault}`, REMEDY);
  if (freeMb === undefined) return fine('no write lacks room');
  const detail = `${freeMb} MB free for the database`;
  return freeMb < LEAST_FREE_MB ? failed(detail, REMEDY) : fine(detail);
}
