// Under `ids=text` any word may be an id, so digits do not tell data from a header, a title or a
// comment. A row is taken for one of them only on evidence, and otherwise the file is refused.
import { InputError, quote } from '../input-error.js';
import type { ImportOptions } from '../options.js';
import { UUID } from '../text/ids.js';
import type { Row } from '../text/lines.js';
import { BLANKS } from '../text/separator.js';
import type { Table } from '../text/table.js';
import { asHeader, filledWidth, isCommentRow, namesColumns, type Top } from './header.js';
import type { Shape } from './shapes.js';

/** What programs make: a UUID, a number, `auth0|12ab`, an address, a hash. */
const ID_FORMS = [
  UUID,
  /^\d+$/,
  /^\S+[|:]\S*\d/,
  /^\S+(?:@\S+\.|:\/\/)/,
  /^(?:[a-z]+_)?(?=.*\d[a-z].*\d)[a-z\d-]{12,}$/i,
];
const TIME = /^(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4}(?:$|[T ,])|\d{10,13}$)/;
/** Unlike `david`, these end in a word of their own. */
const ID_NAME =
  /(?:^|[\W_]|^(?:user|account|post|item|member|entry))id(?:s|_?str)?$|^(?:item|member|entry)$/i;

/** The form of `u_1023` is its prefix, since `col_001` may be a name. */
const formOf = (cell = '') =>
  ID_FORMS.find((form) => form.test(cell)) ?? /^([^\s\d]+)\d{3,}$/.exec(cell)?.[1];
const stemOf = (cell = '') => cell.replace(/\d+$/, '0');

export class TextTop {
  private readonly width: number;
  private readonly head: Row[];
  private readonly separator: string;

  /** With `isExact`, the file has no comments. */
  constructor(
    { head, separator }: Table,
    private readonly shape: Shape,
    private readonly options: ImportOptions,
    private readonly isExact: boolean,
  ) {
    this.head = head;
    this.separator = separator;
    this.width = head.findLast((row) => !this.hasMark(row))?.cells.length ?? 0;
  }

  find(): Top {
    const { head } = this;
    const [first, ...others] = head.filter((row) => !this.hasMark(row));
    for (const [index, row] of head.entries()) {
      const names = this.isExact ? row : asHeader(row, this.width, this.separator);
      if (!names || !namesColumns(names.cells, this.shape, this.options)) continue;
      const above = head.slice(0, index).find((title) => !this.isTitle(title));
      if (above && this.isData(above, others)) break;
      if (above) {
        const cause = `${this.shown(above)} could be a title or a row of ids`;
        const cure = `pass --skip-lines ${row.line - 1} if the header is line ${row.line}`;
        throw new InputError(`${cause}; ${cure}, or --header no if there is none`, above.line);
      }
      if (!this.isHeader(names, head.slice(index + 1))) throw this.unclear(row);
      return { header: names, start: index + 1 };
    }
    if (first && !this.isData(first, others)) throw this.unclear(first);
    return { header: undefined, start: 0 };
  }

  /** Refuses what could as well be a row whose first id starts with the mark. */
  isComment(row: Row): boolean {
    if (!this.hasMark(row)) return false;
    const { cells, line } = row;
    const { required } = this.shape;
    if (filledWidth(cells) < required || cells[0]?.startsWith('```')) return true;
    const isProse = /^[#%/]+(?:\s|$)/.test(cells[0] ?? '');
    const isWhole = cells.length === this.width && required > 1 && this.separator !== BLANKS;
    if (isProse && !isWhole) return true;
    const cause = `${this.shown(row)} could be a comment or a row of ids`;
    throw new InputError(`${cause}; remove it, or pass --dialect csv to read it as ids`, line);
  }

  /** Files joined end to end may each name their columns in another way. */
  refuseLateHeader(row: Row): void {
    const { cells, line } = row;
    if (this.options.header !== undefined || cells.some((cell) => /\d/.test(cell))) return;
    if (!namesColumns(cells, this.shape, this.options) || !this.isHeader(row, [])) return;
    const cause = `${this.shown(row)} could be another header or a row of ids`;
    throw new InputError(`${cause}; remove it, or pass --header yes or no to read it as ids`, line);
  }

  hasMark(row: Row): boolean {
    return !this.isExact && isCommentRow(row);
  }

  private isTitle(row: Row): boolean {
    const { cells } = row;
    if (this.hasMark(row) || filledWidth(cells) < this.shape.required) return true;
    const isProse = this.separator === BLANKS || /\s/.test(cells[0] ?? '');
    return isProse && cells.length !== this.width;
  }

  /** For a row with known names, which may yet be ids: `david` alone, or `v1,v2` above `v3,v4`. */
  private isHeader({ cells }: Row, below: Row[]): boolean {
    const [name = ''] = cells;
    if (this.options.columns?.some((column) => /\D/.test(column))) return true;
    const isLoose = this.shape.required === 1 && !cells.some((cell) => ID_NAME.test(cell));
    if (isLoose && !cells.some((cell) => /^[a-z]+Id$/.test(cell))) return false;
    const others = below.filter((row) => row.cells.join() !== cells.join());
    if (/\d$/.test(name) && others.some((row) => stemOf(row.cells[0]) === stemOf(name)))
      return false;
    return !this.recurs(cells, others);
  }

  private isData({ cells }: Row, below: Row[]): boolean {
    if (filledWidth(cells) < this.shape.required) return false;
    if (this.separator === BLANKS && cells.length !== this.width) return false;
    // A data frame numbers the columns that have no name.
    const isNumbered = cells.length > 1 && cells.every((cell, at) => cell === String(at));
    const isMade = (cell: string, at: number): boolean => {
      if (UUID.test(cell)) return true;
      if (at >= this.shape.required) return TIME.test(cell);
      const form = formOf(cell);
      if (form === undefined) return false;
      if (below.length === 0) return typeof form !== 'string';
      return below.some((row) => formOf(row.cells[at]) === form);
    };
    return (!isNumbered && cells.some(isMade)) || this.recurs(cells, below);
  }

  /** Whether each of the row's first cells is an id further down. */
  private recurs(cells: string[], below: Row[]): boolean {
    const { ids } = this.shape;
    const others = below.filter((row) => row.cells.join() !== cells.join());
    const later = new Set(others.flatMap((row) => row.cells.slice(0, ids)));
    return cells.slice(0, ids).every((cell) => cell !== '' && later.has(cell));
  }

  private unclear(row: Row): InputError {
    const isNarrow = filledWidth(row.cells) < this.shape.required;
    const cause = isNarrow
      ? `is no row of ${this.shape.fields.slice(0, this.shape.required).join(', ')}; pass --separator if it has them`
      : 'could be a header or a row of ids, which are any text; pass --header yes or --header no';
    const cure = `or --skip-lines ${row.line} if it is a title`;
    return new InputError(`${this.shown(row)} ${cause}, ${cure}`, row.line);
  }

  private shown({ cells }: Row): string {
    return quote(cells.join(this.separator));
  }
}
