import {
  LONGEST_DESCRIPTION,
  LONGEST_LIST_NAME,
  MOST_LISTS,
} from '../../../social/curated/store.js';
import type { Records } from '../columns/records.js';
import { readRows } from '../columns/row-times.js';
import { InputError, quote } from '../input-error.js';
import type { ImportOptions } from '../options.js';
import { textOfCell } from '../text/cells.js';
import { optionalIdOfCell } from '../text/ids.js';

export interface MemberRow {
  owner: bigint;
  name: string;
  /** Which of the owner's lists of that name it is, the oldest being 1. */
  namesake: number;
  description: string;
  /** Absent if the row does not say. */
  isPublic?: boolean;
  /** Absent in a row that only makes the list. */
  member?: bigint;
  time: number;
}

function isPublicMode(cell: string, line: number): boolean | undefined {
  const mode = cell.trim().toLowerCase();
  if (mode === '') return undefined;
  if (mode === 'public' || mode === 'private') return mode === 'public';
  throw new InputError(`mode ${quote(cell)} is neither public nor private`, line);
}

function namesakeOf(cell: string, line: number): number {
  const namesake = Number(optionalIdOfCell(cell.trim(), 'namesake', line) ?? 1);
  if (namesake >= 1 && namesake <= MOST_LISTS) return namesake;
  throw new InputError(`namesake ${quote(cell)} is not from 1 to ${MOST_LISTS}`, line);
}

export const readMembers = (
  records: Records,
  options: ImportOptions,
): AsyncGenerator<MemberRow[]> =>
  readRows(records, options, (fields, { line }) => {
    const [owner = '', name = '', member = '', mode = '', description = '', namesake = ''] = fields;
    const { ids } = records;
    if (name.trim() === '') throw new InputError("the list's name is missing", line);
    return {
      owner: ids.required(ids.trim(owner), 'owner id', line),
      name: textOfCell(name, 'name', LONGEST_LIST_NAME, line),
      namesake: namesakeOf(namesake, line),
      description: textOfCell(description, 'description', LONGEST_DESCRIPTION, line),
      isPublic: isPublicMode(mode, line),
      member: ids.optional(ids.trim(member), 'member id', line),
    };
  });
