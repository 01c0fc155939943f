// Where replication by GTID is spelled differently in MariaDB and MySQL.
import { REPLICATOR } from './accounts.js';
import type { Sql } from './mysql.js';

export interface Dialect {
  /** For the primary and its replicas alike. */
  options: string[];
  /** Of a primary: the transactions that it has logged. */
  position(sql: Sql): Promise<string>;
  /** Tells a copy of the primary where it was taken. */
  startAt(sql: Sql, position: string): Promise<unknown>;
  pointAt(sql: Sql, port: number, password: string): Promise<unknown>;
  /** Waits a moment for a replica to apply `position`. */
  reaches(sql: Sql, position: string): Promise<boolean>;
}

const value = async (rows: ReturnType<Sql>) => String((await rows)[0]?.value);

export const MARIADB: Dialect = {
  options: ['--slave-net-timeout=4'],
  position: (sql) => value(sql('SELECT @@gtid_binlog_pos AS value')),
  startAt: (sql, position) => sql('SET GLOBAL gtid_slave_pos = ?', [position]),
  pointAt: (sql, port, password) =>
    sql(
      `CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = ?, MASTER_USER = ?,
         MASTER_PASSWORD = ?, MASTER_USE_GTID = slave_pos, MASTER_CONNECT_RETRY = 1,
         MASTER_HEARTBEAT_PERIOD = 1`,
      [port, REPLICATOR, password],
    ),
  reaches: async (sql, position) =>
    (await value(sql('SELECT MASTER_GTID_WAIT(?, 0.2) AS value', [position]))) === '0',
};

export const MYSQL: Dialect = {
  options: [
    '--gtid-mode=ON',
    '--enforce-gtid-consistency=ON',
    '--replica-net-timeout=4',
    '--relay-log-recovery=ON',
  ],
  position: (sql) => value(sql('SELECT @@gtid_executed AS value')),
  // The copy has it in a table.
  startAt: () => Promise.resolve(),
  pointAt: (sql, port, password) =>
    sql(
      `CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = ?, SOURCE_USER = ?,
         SOURCE_PASSWORD = ?, SOURCE_AUTO_POSITION = 1, SOURCE_CONNECT_RETRY = 1,
         SOURCE_RETRY_COUNT = 0, SOURCE_HEARTBEAT_PERIOD = 1, GET_SOURCE_PUBLIC_KEY = 1`,
      [port, REPLICATOR, password],
    ),
  reaches: async (sql, position) =>
    (await value(sql('SELECT WAIT_FOR_EXECUTED_GTID_SET(?, 0.2) AS value', [position]))) === '0',
};
