import { LIKE } from '../../../base/settings/reactions.js';
import type { Records } from '../columns/records.js';
import { RowTimes } from '../columns/row-times.js';
import { InputError, quote } from '../input-error.js';
import type { ImportOptions } from '../options.js';
import { idOfCell, optionalIdOfCell } from '../text/ids.js';

/** It has at least one of its post's two ids. */
export interface ReactionRow {
  user: bigint;
  externalId?: bigint;
  skeinId?: bigint;
  name: string;
  /** In microseconds, or 0 if the file has no times. */
  time: number;
}

/** `names` is the setting reactions.kinds. */
export async function* readReactions(
  { layout, batches }: Records,
  { dateOrder }: ImportOptions,
  names: readonly string[],
): AsyncGenerator<ReactionRow[]> {
  const [userColumn = 0, externalColumn = -1, kindColumn = -1, skeinColumn = -1] = layout.columns;
  const times = new RowTimes(layout, dateOrder);
  for await (const rows of batches) {
    yield rows.map((row) => {
      const cell = (column: number) => row.cells[column]?.trim() ?? '';
      const { line } = row;
      const user = idOfCell(cell(userColumn), 'user id', line);
      const externalId = optionalIdOfCell(cell(externalColumn), 'external_id', line);
      const skeinId = optionalIdOfCell(cell(skeinColumn), 'skein_id', line);
      if ((externalId ?? skeinId) === undefined) {
        throw new InputError('the post is missing: give its external_id or its skein_id', line);
      }
      const name = cell(kindColumn).toLowerCase() || LIKE;
      if (!names.includes(name)) {
        const cause = `kind ${quote(cell(kindColumn))} is not in the setting reactions.kinds`;
        const cure = 'add it there, or if the column is no kind, pass --columns USER,EXTERNAL_ID';
        throw new InputError(`${cause} (${names.join(', ')}); ${cure}`, line);
      }
      return { user, externalId, skeinId, name, time: times.of(row) };
    });
  }
  times.end();
}
