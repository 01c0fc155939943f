import { isIdList, type PairKind } from '../../export/data-kind.js';
import type { Records } from '../columns/records.js';
import { RowTimes } from '../columns/row-times.js';
import { ownerOf, type ImportOptions } from '../options.js';
import { PairSpool } from '../spool.js';
import { RowIdCheck } from './row-ids.js';

const BOTH_WAYS = /^(?:undirected|mutual)$/i;

/** A spool that gives the rows back oldest first: by time, unless `list_order` says otherwise. */
export const spoolFor = ({ layout }: Records, runPairs?: number): PairSpool =>
  new PairSpool(runPairs, layout.orderColumn === undefined ? 'time' : 'arrival');

/** Checks every row of two ids into the spool. Rows with no time get 0. */
export async function readPairs(
  { ids, shape, layout, reading, isBare, batches }: Records,
  options: ImportOptions,
  spool: Pick<PairSpool, 'add'>,
  afterBatch: (rows: number) => unknown,
) {
  const { kind, dateOrder } = options;
  const owner = ownerOf(options);
  const { ownerIsUser, idsAreUsers, file } = kind as PairKind;
  const [fromField = '', toField = ''] = file.roles.map((role) =>
    isIdList(kind) ? role : `${role} id`,
  );
  const [fromColumn = 0, toColumn = fromColumn] = layout.columns;
  const { timeColumn, typeColumn } = layout;
  const rowIds =
    isBare && timeColumn !== 2 && owner === undefined ? new RowIdCheck(options.ids) : undefined;
  const counts = { rows: 0, self_loops: 0 };
  const times = new RowTimes(layout, dateOrder);
  for await (const rows of batches) {
    for (const row of rows) {
      const { cells, line } = row;
      rowIds?.see(row);
      const from = owner ?? ids.required(cells[fromColumn], fromField, line);
      const to = ids.required(cells[toColumn], toField, line);
      const time = times.of(row);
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
  times.end();
  return counts;
}
