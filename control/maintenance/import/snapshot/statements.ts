import mysql from 'mysql2';
import { IN_SNAPSHOT, quoted, type ColumnType } from '../../export/tables.js';
import type { Piece } from './read.js';

/** With the largest row on top, still within the common max_allowed_packet of 16 MB. */
const STATEMENT_CHARACTERS = 300_000;

/** The reader has checked that an integer is only digits. */
function literal(value: string | null | undefined, type: ColumnType): string {
  if (value == null) return 'NULL';
  if (type === 'bytes') return `x'${Buffer.from(value, 'latin1').toString('hex')}'`;
  return type === 'integer' ? value : mysql.escape(value);
}

function insertion({ table, columns }: Piece, values: string[]) {
  const names = columns.map(({ name }) => quoted(name));
  const overwrite = IN_SNAPSHOT.get(table)?.only
    ? `ON DUPLICATE KEY UPDATE ${names.map((name) => `${name} = VALUES(${name})`).join()}`
    : '';
  const text = `INSERT INTO ${table} (${names.join()}) VALUES ${values.join()} ${overwrite}`;
  return { text, rows: values.length };
}

/** The statements that store the pieces, whose tables and columns must be known ones. */
export async function* statementsOf(pieces: AsyncIterable<Piece>) {
  const values: string[] = [];
  let characters = 0;
  let last: Piece | undefined;
  const flush = () => {
    characters = 0;
    return last && values.length > 0 ? [insertion(last, values.splice(0))] : [];
  };
  for await (const piece of pieces) {
    if (piece.columns !== last?.columns) yield* flush();
    last = piece;
    for (const row of piece.rows) {
      const text = `(${piece.columns.map(({ type }, at) => literal(row[at], type)).join()})`;
      values.push(text);
      if ((characters += text.length) >= STATEMENT_CHARACTERS) yield* flush();
    }
  }
  yield* flush();
}
