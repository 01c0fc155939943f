import { InputError, quote } from '../input-error.js';
import type { ImportOptions } from '../options.js';
import { looksNumeric } from '../text/ids.js';
import { isComment } from '../text/lines.js';
import { BLANKS } from '../text/separator.js';
import type { Row } from '../text/table.js';
import { foldName, type Shape } from './shape.js';

export interface Top {
  header: Row | undefined;
  /** The index of the first row of data, well-formed or not. */
  start: number;
}

export const isCommentRow = ({ cells }: Row) =>
  /^[#%/]/.test(cells[0] ?? '') && isComment(cells.join('\t'));

export const filledWidth = (cells: string[]) => cells.findLastIndex(Boolean) + 1;

/** Whether the row names the columns wanted, by --columns or by the kind's own words. */
function namesColumns(cells: string[], shape: Shape, { columns }: ImportOptions): boolean {
  const names = cells.map(foldName);
  const wanted = columns?.filter((column) => column && !/^\d+$/.test(column)) ?? [];
  if (wanted.length > 0) return wanted.every((name) => names.includes(foldName(name)));
  return shape.match(names) !== undefined;
}

/** Where blanks separate cells, "Source ID  Target ID" has come apart. */
function rejoinNames(cells: string[]): string[] {
  return cells
    .join('\n')
    .replace(/\n(id|at|name)\b/gi, ' $1')
    .split('\n');
}

function asHeader(row: Row, width: number, separator: string): Row | undefined {
  let { cells } = row;
  if (isCommentRow(row)) {
    const first = cells[0]?.replace(/^[#%/]+\s*/, '') ?? '';
    cells = first || separator !== BLANKS ? [first, ...cells.slice(1)] : cells.slice(1);
  }
  if (separator === BLANKS && cells.length > width) cells = rejoinNames(cells);
  const prose = (separator === BLANKS || isCommentRow(row)) && cells.length !== width;
  return prose && width > 0 ? undefined : { line: row.line, cells };
}

/** Whether a row above the first good one could be a damaged row of data. */
function mayBeData(cells: string[], width: number): boolean {
  const filled = cells.filter(Boolean);
  if (/^\W?\d/.test(filled[0] ?? '')) return true;
  if (filled.length === 1) return /^\S*\d\S*(?:\s+\d+)*$|^\S+[,;|\t]\s*\d+$/.test(filled[0] ?? '');
  return filled.length <= width && filled.some(looksNumeric);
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
    if (header && namesColumns(header.cells, shape, options)) return { header, start: index + 1 };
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
        `expected ${shape.fields.join(', ')}, with ids in digits`,
      line,
    );
  }
  return { header: last && asHeader(last, width, separator), start };
}
