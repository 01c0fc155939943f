import { Readable } from 'node:stream';
import { errnoOf, RowsNotTaken } from './failures.js';
import type { Sql } from './pool.js';

/** How MariaDB and MySQL say that local_infile is off. */
const LOCAL_FILES_OFF = new Set([1148, 3948, 4166]);
const PACKET_CHARACTERS = 32_768;

/**
 * Streams rows to the server, which stores them while later ones are still being made. A row is
 * as in VALUES, without the parentheses: numbers, and quoted words that need no escaping.
 * False, with nothing done, if the server forbids LOAD DATA LOCAL.
 */
export async function loadRows(
  sql: Sql,
  table: string,
  columns: string,
  rows: Iterable<string>,
): Promise<boolean> {
  let sent = 0;
  function* packets(): Generator<Buffer> {
    let text = '';
    for (const row of rows) {
      sent++;
      text += `${row}\n`;
      if (text.length < PACKET_CHARACTERS) continue;
      yield Buffer.from(text, 'latin1');
      text = '';
    }
    // An empty packet would end the file.
    if (text) yield Buffer.from(text, 'latin1');
  }
  try {
    const { affectedRows, warningStatus } = await sql.run(
      `LOAD DATA LOCAL INFILE 'rows' INTO TABLE ${table} CHARACTER SET binary ` +
        `FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY "'" (${columns})`,
      undefined,
      () => Readable.from(packets()),
    );
    if (affectedRows === sent && warningStatus === 0) return true;
    throw new RowsNotTaken(
      `${table} took ${affectedRows} of ${sent} rows, with ${warningStatus} warnings`,
    );
  } catch (error) {
    if (LOCAL_FILES_OFF.has(errnoOf(error))) return false;
    throw error;
  }
}
