// The database accounts of a stack of several sites, whose primary listens on loopback.
import { randomBytes } from 'node:crypto';
import type { Sql } from './mysql.js';

export const REPLICATOR = 'skein_replicator';
/** A replica's service. Like root it has no password, and only the private socket. */
export const READER = 'skein_reader';

/** MariaDB installs a root without a password for 127.0.0.1. Call before it listens there. */
export async function lockOpenAccounts(sql: Sql): Promise<void> {
  const open = await sql(
    `SELECT User AS user, Host AS host FROM mysql.user
     WHERE Host NOT IN ('localhost', '') AND authentication_string = ''`,
  );
  for (const { user, host } of open) {
    await sql('ALTER USER ?@? ACCOUNT LOCK', [String(user), String(host)]);
  }
}

/** Gives the replication account a new password, and returns it. */
export async function renewReplicator(sql: Sql): Promise<string> {
  // MySQL takes 32 characters at most.
  const password = randomBytes(16).toString('hex');
  await sql('SET sql_log_bin = 0');
  await sql(`DROP USER IF EXISTS ?@'127.0.0.1'`, [REPLICATOR]);
  await sql(`CREATE USER ?@'127.0.0.1' IDENTIFIED BY ?`, [REPLICATOR, password]);
  await sql(`GRANT REPLICATION SLAVE ON *.* TO ?@'127.0.0.1'`, [REPLICATOR]);
  return password;
}

export async function grantReader(sql: Sql, database: string, siteDatabase: string): Promise<void> {
  await sql(`CREATE USER IF NOT EXISTS ?@'localhost'`, [READER]);
  await sql(`GRANT SELECT ON ??.* TO ?@'localhost'`, [database, READER]);
  await sql(`GRANT ALL ON ??.* TO ?@'localhost'`, [siteDatabase, READER]);
}
