import mysql from 'mysql2';
import { errnoOf } from '../failures.js';
import { socketOf, type Host } from './hosts.js';
import { SESSION_SETTINGS } from './session-settings.js';

const UNKNOWN_VARIABLE = 1193;

/** For questions about a server, which no slow query or busy pool may hold up. It has no deadline. */
export class LoneConnection {
  private readonly connection: mysql.Connection;
  private prepared: Promise<void> | undefined;

  constructor(host: Host) {
    this.connection = mysql
      .createConnection({ ...host.options, connectTimeout: 0 })
      .on('error', () => undefined);
  }

  async rows<Row>(sql: string): Promise<Row[]> {
    await (this.prepared ??= this.prepare());
    return (await this.connection.promise().query(sql))[0] as Row[];
  }

  hangUp(): void {
    const socket = socketOf(this.connection);
    // The goodbye spares the server's log an aborted connection.
    this.connection.end(() => undefined);
    socket.destroy();
  }

  private async prepare(): Promise<void> {
    const connection = this.connection.promise();
    await connection.query(SESSION_SETTINGS);
    // A server-wide setting would make it wait whenever the cluster does.
    await connection.query('SET SESSION wsrep_sync_wait = 0').catch((error: unknown) => {
      if (errnoOf(error) !== UNKNOWN_VARIABLE) throw error;
    });
  }
}
