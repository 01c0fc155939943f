// Unlike a table of ids, this keeps every cell as it is, and takes no row for a comment.
import { CsvError, parse } from 'csv-parse';
import { parse as parseNow } from 'csv-parse/sync';
import { InputError, quote } from '../input-error.js';
import { filledWidth } from '../kinds/header.js';
import type { Reading } from '../kinds/records.js';
import type { ImportOptions } from '../options.js';
import { MAX_ROW_LENGTH, splitLines, type Lines } from '../text/lines.js';
import type { Row } from '../text/table.js';
import {
  describePlaces,
  faultOfPlaces,
  FIELDS,
  firstUnused,
  placeFields,
  refuseLostText,
  requiredFields,
  type PostRecord,
} from './fields.js';

const SEPARATORS = [',', '\t', ';', '|'];
const MOST_TITLE_LINES = 100;

function namesIn(line: string, delimiter: string): string[] {
  try {
    return parseNow(line, { delimiter, trim: true, relax_quotes: true })[0] ?? [];
  } catch {
    return [];
  }
}

/** The first line that, under some separator, names the columns. */
async function findHeader(source: AsyncIterable<Lines>, options: ImportOptions) {
  const separators = options.separator === undefined ? SEPARATORS : [options.separator];
  let nearest: { width: number; error: InputError } | undefined;
  for await (const { first, lines } of source) {
    for (const [index, text] of lines.slice(0, MOST_TITLE_LINES).entries()) {
      const line = first + index;
      for (const separator of separators) {
        const names = namesIn(text, separator);
        const places = placeFields(names, options);
        const fault = faultOfPlaces(places, requiredFields(options));
        // Columns chosen by number fit any row, but a header holds no id.
        const isData = /^\d+$/.test(names[places.author] ?? '');
        if (!fault && !isData) return { line, separator, names, places };
        if (filledWidth(names) <= (nearest?.width ?? 0)) continue;
        const cause = `posts need a header, and in ${quote(text)} ${fault ?? 'the author is an id'}`;
        nearest = { width: filledWidth(names), error: new InputError(cause, line) };
      }
    }
    if (first + lines.length > options.skipLines + MOST_TITLE_LINES) break;
  }
  throw nearest?.error ?? new InputError('the file is empty');
}

async function* readRows(source: AsyncIterable<Lines>, delimiter: string, firstLine: number) {
  const rows: Row[] = [];
  let line = firstLine;
  const parser = parse({
    delimiter,
    record_delimiter: '\n',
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
    yield* rows.splice(0);
    if (!error) return;
    if (!(error instanceof CsvError)) throw error;
    const cure = 'put a text that holds quotes in quotes, and double those inside';
    throw new InputError(`the row is not valid CSV (${error.code}); ${cure}`, line);
  }
  for await (const { lines } of source) {
    if (lines.length > 0) yield* feed((done) => parser.write(`${lines.join('\n')}\n`, done));
  }
  yield* feed((done) => parser.end(done));
}

export async function* readCsv(
  text: () => AsyncIterable<string>,
  options: ImportOptions,
  reading: Reading,
): AsyncGenerator<PostRecord> {
  const header = await findHeader(splitLines(text(), options.skipLines), options);
  const { separator, names, places } = header;
  if (places.text === -1) refuseLostText(firstUnused(names, places), options);
  Object.assign(reading, { separator, header: names, columns: describePlaces(places) });
  const rows = readRows(splitLines(text(), header.line), separator, header.line + 1);
  for await (const { line, cells } of rows) {
    // Files joined end to end repeat their header.
    if (names.every((name, column) => name === cells[column])) continue;
    if (filledWidth(cells) > filledWidth(names)) {
      const found = `found ${filledWidth(cells)} columns where the header has ${filledWidth(names)}`;
      throw new InputError(`${found}; quote a value that holds the separator`, line);
    }
    const values: PostRecord['values'] = {};
    for (const field of FIELDS) {
      const cell = cells[places[field]];
      // How databases write an absent value.
      if (field === 'text' || (cell !== 'NULL' && cell !== '\\N')) values[field] = cell;
    }
    yield { line, values };
  }
}
