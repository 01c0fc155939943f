import { CsvError, parse, type Options } from 'csv-parse';
import { InputError } from '../input-error.js';
import { MAX_ROW_LENGTH, type Lines, type Row } from './lines.js';

/**
 * Gives a function that hands csv-parse more lines, or with none the end of the file. Each record
 * goes to `onRecord` with the number of its first line.
 */
export function csvFeed(
  line: number,
  options: Options,
  onRecord: (record: string[], line: number) => void,
  explain: (code: string) => string,
) {
  const parser = parse({
    ...options,
    record_delimiter: '\n',
    relax_column_count: true,
    max_record_size: MAX_ROW_LENGTH,
    on_record(record: string[]) {
      onRecord(record, line);
      line += record.join('').split('\n').length;
      return null;
    },
  });
  // Errors arrive through the callbacks of write and end.
  parser.on('error', () => undefined);
  return async (lines?: string[]): Promise<void> => {
    const error = await new Promise<Error | null | void>((done) =>
      lines ? parser.write(`${lines.join('\n')}\n`, done) : parser.end(done),
    );
    if (error) throw error instanceof CsvError ? new InputError(explain(error.code), line) : error;
  };
}

/** Unlike a table of ids, this keeps a quoted cell as it is, and takes no row for a comment. */
export async function* csvRows(source: AsyncIterable<Lines>, delimiter: string, quoted = true) {
  const rows: Row[] = [];
  const cure = 'put a text that holds quotes in quotes, and double those inside';
  let feed: ReturnType<typeof csvFeed> | undefined;
  try {
    for await (const { first, lines } of source) {
      if (lines.length === 0) continue;
      feed ??= csvFeed(
        first,
        { delimiter, quote: quoted && '"', trim: true },
        (cells, line) => cells.some(Boolean) && rows.push({ line, cells }),
        (code) => `the row is not valid CSV (${code}); ${cure}`,
      );
      await feed(lines);
      yield rows.splice(0);
    }
    await feed?.();
  } finally {
    // Even after a fault, since one of these rows may have an earlier one.
    yield rows;
  }
}
