import { CHANNEL_RULE, isTag, parseChannel } from '../../../social/channels/names.js';
import { InputError, quote } from '../input-error.js';

/** The name as it is stored. `closed` is whether the row says that it is. */
export function channelOfCell(cell: string, line: number, closed = false): string {
  const name = parseChannel(cell);
  if (name === undefined) {
    throw new InputError(`channel ${quote(cell)} is not ${CHANNEL_RULE}`, line);
  }
  if (closed && isTag(name)) {
    throw new InputError(`${quote(cell)} is a tag, which cannot be closed`, line);
  }
  return name;
}

function namesIn(cell: string): unknown {
  if (!cell.trimStart().startsWith('[')) return cell.split(',').flatMap((one) => one.trim() || []);
  try {
    return JSON.parse(cell);
  } catch {
    return undefined;
  }
}

/** They are a JSON array, or separated by commas. */
export function channelsOfCell(cell: string, line: number): string[] {
  const names = namesIn(cell);
  if (!Array.isArray(names) || !names.every((name) => typeof name === 'string')) {
    throw new InputError(`channels ${quote(cell)} is not a JSON array of names`, line);
  }
  return [...new Set(names.map((name) => channelOfCell(name, line)))];
}
