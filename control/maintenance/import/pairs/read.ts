import { isIdList, type PairKind } from '../../export/data-kind.js';
import type { Records } from '../columns/records.js';
import { InputError } from '../input-error.js';
import type { ImportOptions } from '../options.js';
import { PairSpool } from '../spool.js';
import { idOfCell } from '../text/ids.js';
import type { Row } from '../text/lines.js';
import { DISGUISED_DATE, parseTime, unclearTime } from '../text/times.js';
import { RowIdCheck } from './row-ids.js';

const BOTH_WAYS = /^(?:undirected|mutual)$/i;

/** A spool that gives the rows back oldest first: by time, unless `list_order` says otherwise. */
export const spoolFor = ({ layout }: Records, runPairs?: number): PairSpool =>
  new PairSpool(runPairs, layout.orderColumn === undefined);

/** Gives a function that refuses a file which was sorted otherwise after its export. */
function orderCheck(column: number | undefined) {
  let last = -1n;
  return ({ cells, line }: Row): void => {
    if (column === undefined) return;
    const order = idOfCell(cells[column], 'list_order', line);
    if (order < last) {
      const cure = 'sort the file by it, or order by time with --time-column created_at';
      throw new InputError(`list_order falls from ${last} to ${order}; ${cure}`, line);
    }
    last = order;
  };
}

/** Checks every row of two ids into the spool. Rows with no time get 0. */
export async function readPairs(
  { shape, layout, reading, isBare, batches }: Records,
  { kind, owner, dateOrder }: ImportOptions,
  spool: Pick<PairSpool, 'add'>,
  afterBatch: (rows: number) => unknown,
) {
  const { ownerIsUser, idsAreUsers, file } = kind as PairKind;
  const [fromField = '', toField = ''] = file.roles.map((role) =>
    isIdList(kind) ? role : `${role} id`,
  );
  const [fromColumn = 0, toColumn = fromColumn] = layout.columns;
  const { timeColumn, typeColumn } = layout;
  const rowIds = isBare && timeColumn !== 2 && owner === undefined ? new RowIdCheck() : undefined;
  const counts = { rows: 0, self_loops: 0 };
  const checkOrder = orderCheck(layout.orderColumn);
  // A mere counter may pass through such numbers, so only a whole column of them is refused.
  let disguised = timeColumn !== undefined;
  let first: Row | undefined;
  for await (const rows of batches) {
    for (const row of rows) {
      const { cells, line } = row;
      checkOrder(row);
      rowIds?.see(row);
      first ??= row;
      disguised &&= DISGUISED_DATE.test(cells[timeColumn ?? 0] ?? '');
      const from = owner ?? idOfCell(cells[fromColumn], fromField, line);
      const to = idOfCell(cells[toColumn], toField, line);
      const time = timeColumn === undefined ? 0 : parseTime(cells[timeColumn], dateOrder, line);
      if (ownerIsUser && idsAreUsers && from === to) {
        counts.self_loops++;
        continue;
      }
      spool.add(from, to, time);
      const isMutual = typeColumn !== undefined && BOTH_WAYS.test(cells[typeColumn] ?? '');
      if (reading.mirrored || isMutual) spool.add(to, from, time);
    }
    counts.rows += rows.length;
    await afterBatch(counts.rows);
  }
  rowIds?.end(shape.fields);
  if (disguised && first) throw unclearTime(first.cells[timeColumn ?? 0] ?? '', first.line);
  return counts;
}
