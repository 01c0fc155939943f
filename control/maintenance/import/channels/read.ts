import { flagOfCell } from '../columns/hidden.js';
import type { Records } from '../columns/records.js';
import { readRows } from '../columns/row-times.js';
import { closedColumn } from '../columns/shapes.js';
import { foldName } from '../columns/names.js';
import { InputError } from '../input-error.js';
import type { ImportOptions } from '../options.js';
import type { Claim } from './claims.js';
import { channelOfCell } from './names.js';

export interface ChannelFollowRow extends Claim {
  user: bigint;
  time: number;
}

export function readChannelFollows(
  records: Records,
  options: ImportOptions,
): AsyncGenerator<ChannelFollowRow[]> {
  const { ids, layout, reading } = records;
  // Even if --columns leaves it out, since without it a closed channel would be made open.
  const [, , chosen = -1] = layout.columns;
  const flagColumn = chosen >= 0 ? chosen : closedColumn(reading.header?.map(foldName) ?? []);
  if (Number.isNaN(flagColumn)) {
    throw new InputError('two columns could each say closed; pass --columns USER,CHANNEL,CLOSED');
  }
  if (flagColumn >= 0) reading.columns.closed = flagColumn + 1;
  reading.unread = reading.unread.filter((name) => name !== reading.header?.[flagColumn]);
  return readRows(records, options, ([user = '', channel = ''], { line, cells }) => {
    const closed = flagOfCell(cells[flagColumn], 'closed', line);
    return {
      line,
      user: ids.required(ids.trim(user), 'user id', line),
      channel: channelOfCell(channel, line, closed),
      closed,
    };
  });
}
