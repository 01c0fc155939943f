import type { IdSort } from '../../../store/ids/text.js';
import { InputError } from '../input-error.js';
import type { Row } from '../text/lines.js';

const LARGEST_WEIGHT = 10;
/** 1973, in seconds. */
const EARLIEST_TIME = 1e8;
/** A date, a Unix time, a weight or a flag. */
const SURELY_NO_ID =
  /^(?:|\d{1,4}[-/.]\d\d?[-/.]\d{1,4}(?:[T ,].*)?|\d{10}(?:\d{3})?|-?(?:10|\d)|-?\d*\.\d+|t|f|true|false|NULL|\\N)$/i;

/**
 * Watches a file with no header for a table's own row ids before the two ids, which would pass
 * for an edge list with a third column.
 */
export class RowIdCheck {
  private first: Row | undefined;
  private possible = true;
  private rows = 0;
  private rises = 0;
  private last = NaN;
  private hasLoop = false;
  private largestSecond = 0;
  private smallestThird = Infinity;
  private largestThird = 0;

  /** A row's own id that is text need not count up, so any third column of ids raises the doubt. */
  private withThirdId: Row | undefined;

  constructor(private readonly sort: IdSort) {}

  see(row: Row): void {
    if (this.sort === 'text' && !SURELY_NO_ID.test(row.cells[2] ?? '')) this.withThirdId ??= row;
    if (!this.possible) return;
    const { cells } = row;
    this.possible = /^\d+$/.test(cells[2] ?? '');
    const [id = NaN, second = NaN, third = NaN] = cells.map(Number);
    this.first ??= row;
    this.rows++;
    if (id > this.last) this.rises++;
    this.last = id;
    this.hasLoop ||= cells[0] === cells[1];
    this.largestSecond = Math.max(this.largestSecond, second);
    this.smallestThird = Math.min(this.smallestThird, third);
    this.largestThird = Math.max(this.largestThird, third);
  }

  end(fields: string[]): void {
    const cure = `pass --columns 2,3 if the next two are the ${fields.join(' and the ')}, or else --columns 1,2`;
    if (this.withThirdId) {
      const cause = "three columns could be ids, and the first a table's row ids";
      throw new InputError(`${cause}; ${cure}`, this.withThirdId.line);
    }
    const { first, rows, smallestThird } = this;
    if (!this.possible || !first || rows < 2) return;
    // A table's updated rows are out of order. A few rows rise by chance, but not in small steps.
    const isDense = this.last - Number(first.cells[0]) < 10 * rows;
    const countsUp = this.rises >= 0.9 * (rows - 1) && (rows >= 10 || isDense);
    const isWeight = this.largestThird <= LARGEST_WEIGHT && !this.hasLoop;
    const isTime = smallestThird >= Math.max(EARLIEST_TIME, 10 * this.largestSecond);
    if (!countsUp || isWeight || isTime) return;
    throw new InputError(
      `the first of three columns of ids only counts up, as a table's row ids do; ${cure}`,
      first.line,
    );
  }
}
