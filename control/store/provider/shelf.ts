import { createHash } from 'node:crypto';
import type { Database } from '../sql/database.js';

/** What a source gave, and when it was asked, by the asker's clock. */
export interface Copy {
  text: string;
  askedMs: number;
}

/**
 * The latest copy of a URL's keys that any process has fetched. One that seems to be from the
 * future is passed over, so that a wrong clock cannot keep a removed key alive.
 */
export class Shelf {
  private readonly source: Buffer;

  constructor(
    private readonly database: Pick<Database, 'reads' | 'writes'>,
    url: string,
  ) {
    this.source = createHash('sha256').update(url).digest();
  }

  async newerThan(askedMs: number): Promise<Copy | undefined> {
    const [row] = await this.database.reads.rows<[Buffer, unknown]>(
      'SELECT body, asked_ms FROM provider_keys WHERE source = ? AND asked_ms > ? AND asked_ms <= ?',
      [this.source, askedMs, Date.now()],
    );
    return row && { text: row[0].toString(), askedMs: Number(row[1]) };
  }

  async put({ text, askedMs }: Copy): Promise<void> {
    const [body, newer] = [Buffer.from(text), [askedMs, Date.now()]];
    await this.database.writes.run(
      `INSERT INTO provider_keys (source, body, asked_ms) VALUES (?, ?, ?) ON DUPLICATE KEY UPDATE
         body = IF(asked_ms BETWEEN ? AND ?, body, ?),
         asked_ms = IF(asked_ms BETWEEN ? AND ?, asked_ms, ?)`,
      [this.source, body, askedMs, ...newer, body, ...newer, askedMs],
    );
  }
}
