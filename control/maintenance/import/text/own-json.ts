import { parse } from 'lossless-json';
import { InputError, quote } from '../input-error.js';

/** The application's own JSON in a post or a profile, as text. */
export function dataOfCell(cell: string | undefined, mostBytes: number, line: number) {
  if (!cell) return undefined;
  if (Buffer.byteLength(cell) > mostBytes) {
    throw new InputError(`the data is larger than ${mostBytes} bytes`, line);
  }
  try {
    parse(cell);
  } catch {
    throw new InputError(`the data ${quote(cell)} is not valid JSON`, line);
  }
  return cell;
}
