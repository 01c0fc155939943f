import { parse } from 'csv-parse/sync';
import { filledWidth } from '../columns/header.js';
import { hidingColumns } from '../columns/hidden.js';
import { checkWidthByHeader } from '../columns/layout.js';
import { repeatsHeader, unescaper, unreadColumns } from '../columns/names.js';
import { InputError, quote } from '../input-error.js';
import type { ImportOptions } from '../options.js';
import type { Notes } from '../report.js';
import { csvRows } from '../text/csv-rows.js';
import { databaseRows, isDatabase, isNull, isQuotedAsCsv } from '../text/dialect.js';
import type { Lines } from '../text/lines.js';
import type { TextFile } from '../text/text-file.js';
import {
  APP_ID_FIELDS,
  describePlaces,
  faultOfPlaces,
  FIELDS,
  placeFields,
  refuseLostText,
  requiredFields,
  type PostRecord,
} from './fields.js';

const SEPARATORS = [',', '\t', ';', '|'];
const MOST_TITLE_LINES = 100;

function namesIn(line: string, delimiter: string): string[] {
  try {
    return parse(line, { delimiter, trim: true, relax_quotes: true })[0] ?? [];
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
        // Columns chosen by number fit any row, but a header holds no id, nor a time.
        const isData =
          options.ids === 'text'
            ? /^\d|\d{4}/.test(names[places.time] ?? '')
            : /^\d+$/.test(names[places.author] ?? '');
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

type Header = Awaited<ReturnType<typeof findHeader>>;

async function rowsBelow(header: Header, file: TextFile, { dialect }: ImportOptions) {
  const { line, separator, names, places } = header;
  if (isDatabase(dialect)) return databaseRows(file.lines(line), dialect);
  const isKnown = dialect === 'csv' || separator !== '\t' || unescaper(names).column !== -1;
  const { time, author, text, data, channels } = places;
  const columns = {
    plain: [time, author],
    text: [text, data, channels, places.closed_channel],
    nullable: text,
  };
  const quoted = isKnown || (await isQuotedAsCsv(file.lines(line - 1), columns));
  return csvRows(file.lines(line), separator, quoted);
}

export async function* readCsv(
  file: TextFile,
  options: ImportOptions,
  { reading, skipped }: Notes,
): AsyncGenerator<PostRecord> {
  const header = await findHeader(file.lines(options.skipLines), options);
  const { separator, names, places } = header;
  const taken = Object.values(places);
  const hiding = hidingColumns(names, taken, true);
  const escapes = unescaper(names);
  const unread = unreadColumns(names, [...taken, ...hiding.columns, escapes.column]);
  if (places.text === -1) refuseLostText(unread[0], options);
  Object.assign(reading, { separator, header: names, columns: describePlaces(places), unread });
  // As a text, NULL is a word. As a text id, it depends on the dialect.
  const keepsNull = ['text', ...(options.ids === 'text' ? APP_ID_FIELDS : [])];
  for await (const rows of await rowsBelow(header, file, options)) {
    for (const { line, cells: written } of rows) {
      const cells = escapes.unescape(written);
      if (repeatsHeader(cells, names) || (cells.length === 1 && cells[0] === '```')) continue;
      checkWidthByHeader({ line, cells }, filledWidth(names));
      if (hiding.skips((column) => cells[column], line, skipped)) continue;
      const values: PostRecord['values'] = {};
      for (const field of FIELDS) {
        const cell = cells[places[field]];
        if (keepsNull.includes(field) || !isNull(cell)) values[field] = cell;
      }
      yield { line, values };
    }
  }
}
