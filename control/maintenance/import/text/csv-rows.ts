// Unlike a table of ids, this keeps a quoted cell as it is, and takes no row for a comment.
import { CsvError, parse } from 'csv-parse';
import { ESCAPED_COLUMN, unescapeFormula } from '../../export/formulas.js';
import { InputError } from '../input-error.js';
import { foldName } from '../columns/shape.js';
import { MAX_ROW_LENGTH, type Lines } from './lines.js';
import type { Row } from './table.js';

export async function* csvRows(source: AsyncIterable<Lines>, delimiter: string, quoted = true) {
  const rows: Row[] = [];
  let line = 0;
  const parser = parse({
    delimiter,
    record_delimiter: '\n',
    quote: quoted && '"',
    trim: true,
    relax_column_count: true,
    max_record_size: MAX_ROW_LENGTH,
    on_record: (cells: string[]) => {
      if (cells.some(Boolean)) rows.push({ line, cells });
      line += cells.join('').split('\n').length;
      return null;
    },
  }).on('error', () => undefined);

  async function* feed(send: (done: (error?: Error | null) => void) => void) {
    const error = await new Promise<Error | null | undefined>(send);
    yield rows.splice(0);
    if (!error) return;
    if (!(error instanceof CsvError)) throw error;
    const cure = 'put a text that holds quotes in quotes, and double those inside';
    throw new InputError(`the row is not valid CSV (${error.code}); ${cure}`, line);
  }
  for await (const { first, lines } of source) {
    if (lines.length === 0) continue;
    line ||= first;
    yield* feed((done) => parser.write(`${lines.join('\n')}\n`, done));
  }
  yield* feed((done) => parser.end(done));
}

/** Takes off the apostrophes that an export put before formulas. */
export function unescaper(names: string[]) {
  const column = names.findIndex((name) => foldName(name) === foldName(ESCAPED_COLUMN));
  const unescape = (cells: string[]) =>
    Number(cells[column] ?? 0) !== 0 ? cells.map(unescapeFormula) : cells;
  return { column, unescape };
}
