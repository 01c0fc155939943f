import { InputError, quote } from '../input-error.js';
import type { ImportOptions } from '../options.js';
import { looksNumeric, UUID } from '../text/ids.js';
import { isComment, type Row } from '../text/lines.js';
import { BLANKS } from '../text/separator.js';
import { foldName } from './names.js';
import type { Shape } from './shapes.js';

export interface Top {
  header: Row | undefined;
  /** The index of the first row of data, well-formed or not. */
  start: number;
}

export const isCommentRow = ({ cells }: Row) =>
  /^[#%/`]/.test(cells[0] ?? '') && isComment(cells.join('\t'));

export const filledWidth = (cells: string[]) => cells.findLastIndex(Boolean) + 1;

/** Whether the row names the columns wanted, by --columns or by the kind's own words. */
export function namesColumns(cells: string[], shape: Shape, { columns }: ImportOptions): boolean {
  const names = cells.map(foldName);
  const wanted = columns?.filter((column) => column && !/^\d+$/.test(column)) ?? [];
  if (wanted.length > 0) return wanted.every((name) => names.includes(foldName(name)));
  return shape.match(names) !== undefined;
}

/** Names in free text: "Source ID" is one, and the arrow in "source -> target" is none. */
function splitNames(text: string): string[] {
  return text
    .replace(/ (?:-+>|=>|follows) /, ' ')
    .split(/\s*[\t,;|]\s*| +(?!(?:id|at|name)\b)/i)
    .filter(Boolean);
}

/** Reads a row as a header over `width` columns. It may be a comment, or separated otherwise. */
export function asHeader(row: Row, width: number, separator: string): Row | undefined {
  const comment = isCommentRow(row);
  const [first = '', ...others] = row.cells;
  let cells = [comment ? first.replace(/^[#%/]+\s*/, '') : first, ...others];
  const freeText = separator === BLANKS || (cells.length === 1 && width > 1);
  if (freeText && (comment || cells.length !== width)) cells = splitNames(cells.join(' '));
  if (!freeText && !comment) return { line: row.line, cells };
  // Prose has more words than the rows have columns, give or take an optional one.
  if (width > 0 && cells.length > width + (comment ? 0 : 1)) return undefined;
  const unnamed = Array<string>(comment ? Math.max(0, width - cells.length) : 0).fill('');
  return { line: row.line, cells: [...cells, ...unnamed] };
}

/** Whether a row above the first good one could be a damaged row of data. */
function mayBeData(cells: string[], width: number): boolean {
  const filled = cells.filter(Boolean);
  if (/^\W?\d/.test(filled[0] ?? '') || UUID.test(filled[0] ?? '')) return true;
  if (filled.length === 1) return /^\S*\d\S*(?:\s+\d+)*$|^\S+[,;|\t]\s*\d+$/.test(filled[0] ?? '');
  return filled.length <= width && filled.some(looksNumeric);
}

/** Where --header says. A comment may be the header or come before it, so it is refused. */
export function topAsTold(
  [first]: Row[],
  hasHeader: boolean,
  isComment: (row: Row) => boolean,
): Top {
  if (!hasHeader || !first) return { header: undefined, start: 0 };
  if (!isComment(first)) return { header: first, start: 1 };
  const cure = `take off its mark, or pass --skip-lines ${first.line}`;
  throw new InputError(`--header yes takes the first row, which is a comment; ${cure}`, first.line);
}

/**
 * Tells titles and the header from data. A row is passed over only if it cannot be data,
 * so that a bad first row is reported like any other.
 */
export function findTop(rows: Row[], separator: string, shape: Shape, options: ImportOptions): Top {
  const isData = (row: Row) => {
    if (isCommentRow(row) || row.cells.filter(looksNumeric).length < shape.ids) return false;
    // "Follows for 2023 and 2024" has numbers enough, but not where ids would be.
    const prose = separator === BLANKS && !options.columns && !looksNumeric(row.cells[0] ?? '');
    return !prose || row.cells.length === rows.at(-1)?.cells.length;
  };
  const firstData = rows.findIndex(isData);
  const end = firstData === -1 ? rows.length : firstData;
  const width = rows[end]?.cells.length ?? 0;
  const above = rows.slice(0, end);

  for (const [index, row] of [...above.entries()].reverse()) {
    const header = asHeader(row, width, separator);
    if (header && namesColumns(header.cells.slice(0, width || undefined), shape, options))
      return { header, start: index + 1 };
  }

  const suspect = above.findIndex((row) => !isCommentRow(row) && mayBeData(row.cells, width));
  const start = suspect === -1 ? end : suspect;
  const candidates = rows.slice(0, start).filter((row) => !isCommentRow(row));
  const isWide = (row: Row) => row.cells.filter(Boolean).length >= shape.required;
  const last = candidates.findLast(isWide);
  if (firstData === -1 && suspect === -1 && candidates[0]) {
    const { line, cells } = candidates.find(isWide) ?? candidates[0];
    throw new InputError(
      `${quote(cells.join(separator))} is neither a known header nor followed by rows with ids; ` +
        `expected ${shape.fields.join(', ')}, with ids in digits, as the setting ids is number`,
      line,
    );
  }
  const header = last && asHeader(last, width, separator);
  const isTitle = separator === BLANKS && header?.cells.length !== width;
  return { header: isTitle ? undefined : header, start };
}
