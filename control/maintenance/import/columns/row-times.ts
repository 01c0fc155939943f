import { InputError } from '../input-error.js';
import type { ImportOptions } from '../options.js';
import { idOfCell } from '../text/ids.js';
import type { Row } from '../text/lines.js';
import { DISGUISED_DATE, parseTime, unclearTime, type DateOrder } from '../text/times.js';
import type { Layout } from './layout.js';
import type { Records } from './records.js';

/** Reads the times of a file's rows, which it must be given in order. */
export class RowTimes {
  private lastOrder = -1n;
  private first: Row | undefined;
  private disguised = true;

  constructor(
    private readonly layout: Layout,
    private readonly dateOrder: DateOrder,
  ) {}

  /** In microseconds, or 0 if the file has no times. */
  of(row: Row): number {
    const { timeColumn, orderColumn } = this.layout;
    if (orderColumn !== undefined) this.checkOrder(row, orderColumn);
    if (timeColumn === undefined) return 0;
    this.first ??= row;
    this.disguised &&= DISGUISED_DATE.test(row.cells[timeColumn] ?? '');
    return parseTime(row.cells[timeColumn], this.dateOrder, row.line);
  }

  /** A mere counter may pass through numbers that look like dates, so only a whole column is refused. */
  end(): void {
    const { first, layout } = this;
    if (!this.disguised || !first) return;
    throw unclearTime(first.cells[layout.timeColumn ?? 0] ?? '', first.line);
  }

  /** Refuses a file that was sorted otherwise after its export. */
  private checkOrder({ cells, line }: Row, column: number): void {
    const order = idOfCell(cells[column], 'list_order', line);
    if (order < this.lastOrder) {
      const cure = 'sort the file by it, or order by time with --time-column created_at';
      throw new InputError(`list_order falls from ${this.lastOrder} to ${order}; ${cure}`, line);
    }
    this.lastOrder = order;
  }
}

/**
 * What `read` makes of each row, whose cells it gets in the order of the kind's fields. The time is
 * in microseconds, or 0 if the file has none.
 */
export async function* readRows<T>(
  { layout, batches }: Records,
  { dateOrder }: ImportOptions,
  read: (fields: (string | undefined)[], row: Row) => T,
): AsyncGenerator<(T & { time: number })[]> {
  const times = new RowTimes(layout, dateOrder);
  for await (const rows of batches) {
    yield rows.map((row) => {
      const fields = layout.columns.map((column) => row.cells[column]);
      return { ...read(fields, row), time: times.of(row) };
    });
  }
  times.end();
}
