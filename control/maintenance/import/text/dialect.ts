// Tab-separated text is written in two ways. Spreadsheets use CSV's quotes; `mysql -B` and
// Postgres's COPY use backslashes, and leave quotes alone.
import { InputError, quote } from '../input-error.js';
import { MAX_ROW_LENGTH, type Lines, type Row } from './lines.js';

export const DIALECTS = ['csv', 'mysql', 'postgres'] as const;

type Dialect = (typeof DIALECTS)[number];

export const DIALECT_CURE =
  'pass --dialect mysql (mysql -B), postgres (COPY) or csv (a spreadsheet) to say which wrote the file';

export const isDatabase = (dialect?: Dialect) => dialect === 'mysql' || dialect === 'postgres';

/** How databases write an absent value. */
export const isNull = (cell?: string): boolean => cell === 'NULL' || cell === '\\N';

const ESCAPES: Record<string, string> = {
  0: '\0',
  b: '\b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
};
const ESCAPE = /\\(.?)/gs;
/** One that follows an even number of backslashes. */
const BARE_TAB = /\t(?<=(?<!\\)(?:\\\\)*\t)/;

function databaseCells(text: string, dialect: Dialect): string[] {
  return text.split(BARE_TAB).map((cell) => {
    if (dialect === 'mysql' ? isNull(cell) : cell === '\\N') return '';
    return cell.replace(ESCAPE, (_, letter: string) => ESCAPES[letter] ?? letter);
  });
}

export async function* databaseRows(source: AsyncIterable<Lines>, dialect: Dialect) {
  let open: { line: number; text: string } | undefined;
  for await (const { first, lines } of source) {
    const rows: Row[] = [];
    for (const [index, text] of lines.entries()) {
      open = { line: open?.line ?? first + index, text: open ? `${open.text}\n${text}` : text };
      // INTO OUTFILE writes a line break as itself, after a backslash.
      const goesOn = text.endsWith('\\') && text.replaceAll('\\\\', '').endsWith('\\');
      if (goesOn && open.text.length <= MAX_ROW_LENGTH) continue;
      if (goesOn)
        throw new InputError(`the row is longer than ${MAX_ROW_LENGTH} characters`, open.line);
      const cells = databaseCells(open.text, dialect);
      if (cells.some(Boolean) && open.text !== '\\.') rows.push({ line: open.line, cells });
      open = undefined;
    }
    yield rows;
  }
  if (open) throw new InputError('the row ends in a lone backslash', open.line);
}

/** The columns that are read, from 0. */
interface ReadColumns {
  /** Ids and times, around which no database puts quotes. */
  plain: number[];
  /** Users' text, and the one column of it where NULL could be a value. */
  text: number[];
  nullable?: number;
}

const isQuoted = (cell = '') => /^\s*"/.test(cell);
const opensQuote = (cell: string) => isQuoted(cell) && cell.split('"').length % 2 === 0;
const hasStrayBackslash = (text: string) =>
  text.includes('\\') && text !== '\\.' && /\\[^0bfnrtvN\t]/.test(text.replaceAll('\\\\', ''));

/**
 * Whether a tab-separated file has CSV's quoting. It has if no database can have written it, or
 * if it doubles quotes inside quotes and nothing else is in doubt. Otherwise a cell that the dialects read differently is refused.
 */
export async function isQuotedAsCsv(source: AsyncIterable<Lines>, columns: ReadColumns) {
  const differs = (cell: string, column: number) =>
    columns.text.includes(column) &&
    (isNull(cell) ? column === columns.nullable : isQuoted(cell) || cell.includes('\\'));
  let doubt: InputError | undefined;
  let width: number | undefined;
  let wasOpen = false;
  let [hasDoubled, isAllCsv] = [false, true];
  for await (const { first, lines } of source) {
    for (const [index, text] of lines.entries()) {
      const cells = text.split('\t');
      const isOpen = cells.some(opensQuote);
      const isEven = cells.length === (width ??= cells.length);
      if ((!isEven && (isOpen || wasOpen)) || hasStrayBackslash(text)) return true;
      if (columns.plain.some((column) => isQuoted(cells[column]))) return true;
      wasOpen = isOpen;
      for (const cell of columns.text.map((column) => cells[column] ?? '')) {
        const isWrapped =
          /^".+"$/.test(cell) && !cell.slice(1, -1).replaceAll('""', '').includes('"');
        hasDoubled ||= isWrapped && cell.slice(1, -1).includes('""');
        isAllCsv &&= !isNull(cell) && !cell.includes('\\') && (isWrapped || !cell.includes('"'));
      }
      const cell = doubt ? undefined : cells.find(differs);
      if (cell === undefined) continue;
      const cause = `${quote(cell)} reads one way as CSV and another as a database's text`;
      doubt = new InputError(`${cause}; ${DIALECT_CURE}`, first + index);
    }
  }
  if (hasDoubled && isAllCsv) return true;
  if (doubt) throw doubt;
  return false;
}
