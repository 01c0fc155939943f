import { MAX_ID } from '../../../store/lists/list.js';
import { InputError, quote } from '../input-error.js';

const DIGITS = /^\d{1,40}$/;
// How spreadsheets mark a number as text, and how data frames print a small whole number.
const WRAPPED = /^(?:="(\d{1,40})"|'(\d{1,40})'?|(\d{1,15})\.00?)$/;
/** How data frames and databases write a missing number. */
export const NO_ID = /^(?:|n\/?a|nan|none|null|\\N)$/i;
export const UUID = /^\{?[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\}?$/i;

/** Whether a cell was meant as a number, well-formed or not. */
export function looksNumeric(cell: string): boolean {
  return /^(?:="|')?[+-]?\d[\d.,' \u00a0\u202f]*(?:e[+-]?\d+)?["']?$/i.test(cell);
}

/** 5.001E+03 has all of its digits, and a double holds 15. */
function digitsOfExponent(cell: string): string | undefined {
  const [, whole, fraction = '', power] = /^(\d)[.,](\d{1,14})e\+?(\d\d?)$/i.exec(cell) ?? [];
  return fraction.length === Number(power) ? whole + fraction : undefined;
}

const digitsOfFullWidth = (cell: string): string | undefined =>
  /^[０-９]{1,40}$/.test(cell) ? cell.normalize('NFKC') : undefined;

function faultOf(cell: string): string {
  if (/^[\d.,]+e[+-]?\d+$/i.test(cell)) {
    return 'is in scientific notation, so its last digits are lost; export the column as text';
  }
  if (/^\d{1,3}(?:[.,' \u00a0\u202f]\d{3})+$/.test(cell)) {
    return 'has a thousands separator or a fraction; export the column as plain digits';
  }
  if (/^\d+\.0+$/.test(cell)) {
    return 'was saved as a floating-point number and may be rounded; export the column as text';
  }
  const fault = 'is not an id: expected a whole number from 0 to 2^63-1';
  const isText = UUID.test(cell) || (/\p{L}/u.test(cell) && !NO_ID.test(cell));
  return isText
    ? `${fault}; for ids such as UUIDs, start a new database with the setting ids=text`
    : fault;
}

export function idOfCell(cell: string | undefined, field: string, line: number): bigint {
  if (!cell) throw new InputError(`the ${field} is missing`, line);
  const digits = DIGITS.test(cell)
    ? cell
    : (WRAPPED.exec(cell)?.slice(1).find(Boolean) ??
      digitsOfExponent(cell) ??
      digitsOfFullWidth(cell));
  if (digits === undefined) throw new InputError(`${field} ${quote(cell)} ${faultOf(cell)}`, line);
  const id = BigInt(digits);
  if (id > MAX_ID) {
    throw new InputError(`${field} ${quote(cell)} is above the largest id, 2^63-1`, line);
  }
  return id;
}

export const optionalIdOfCell = (cell: string | undefined, field: string, line: number) =>
  NO_ID.test(cell ?? '') ? undefined : idOfCell(cell, field, line);
