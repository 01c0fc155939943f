import { createHash } from 'node:crypto';
import { mkdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Logger } from 'pino';
import { writePrivate } from '../../base/private-file.js';
import type { Settings } from '../../base/settings/schema.js';
import { isUnavailable } from '../../store/sql/patience.js';
import type { Sql } from '../../store/sql/pool.js';
import { queueOf } from './queues.js';

const digest = (...parts: unknown[]): string =>
  createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 32);

/** The same at every replica. The name is part of it, so a copy under another name has its own. */
export async function readDatabaseId(sql: Sql): Promise<string> {
  const [[drawn, name] = []] = await sql.rows<[Buffer, string]>(
    'SELECT database_id, DATABASE() FROM log_head WHERE id = 1',
  );
  if (!drawn?.length) throw new Error('The database has no id yet.');
  return digest(drawn.toString(), String(name));
}

/** Whose posts this process takes. A note on disk serves one that starts while its database is down. */
export class KnownDatabase {
  id: string | undefined;
  /** A worker has no use for the id without the database, and keeps no note. */
  keepsNote = false;
  private readonly note: string;

  constructor(
    private readonly sql: Sql,
    private readonly settings: Settings,
    private readonly log: Logger,
  ) {
    const { host, port, hosts, socket, database } = settings.mysql;
    const address = digest(host, port, hosts, socket, database);
    this.note = join(settings.broker.stateDir, `database-${address}`);
  }

  /** To be called again and again: another database may come to stand at the same address. */
  async refresh(): Promise<void> {
    const noted = this.keepsNote
      ? await readFile(this.note, 'utf8').catch(() => undefined)
      : undefined;
    const former = this.id ?? noted;
    try {
      this.id = await readDatabaseId(this.sql);
    } catch (error) {
      if (!isUnavailable(error)) throw error;
      this.id = former;
      return;
    }
    if (former !== undefined && former !== this.id) {
      const queue = queueOf(this.settings.broker, former);
      this.log.error(`The database was replaced. Posts for the former one stay in ${queue}`);
    }
    if (!this.keepsNote || noted === this.id) return;
    await mkdir(dirname(this.note), { recursive: true });
    writePrivate(this.note, this.id);
  }
}
