// The one place where the application's ids in a file become numbers.
import { ID_RULE, isTextId, numberOfText } from '../../../store/ids/text.js';
import { InputError, quote } from '../input-error.js';
import type { ImportOptions } from '../options.js';
import { DIALECT_CURE, isNull } from './dialect.js';
import { idOfCell, NO_ID, optionalIdOfCell } from './ids.js';

export interface IdReader {
  required: typeof idOfCell;
  optional: typeof optionalIdOfCell;
  /** Takes blanks off a number. Those that a text still has were quoted, and belong to it. */
  trim: (cell: string | undefined) => string | undefined;
}

/** How the file was written, as far as that is known. */
interface Form {
  /** JSON, an export or a named dialect: a cell that is not empty is a value. */
  isExact: boolean;
  separator: string;
}

const NUMBERS: IdReader = {
  required: idOfCell,
  optional: optionalIdOfCell,
  trim: (cell) => cell?.trim(),
};

const IF_AN_ID = 'if it is an id, pass --dialect csv';

export function idReader({ ids, texts }: ImportOptions, { isExact, separator }: Form): IdReader {
  if (ids === 'number') return NUMBERS;

  function required(cell: string | undefined, field: string, line: number): bigint {
    if (!cell) throw new InputError(`the ${field} is missing`, line);
    const refusal = (fault: string) => new InputError(`${field} ${quote(cell)} ${fault}`, line);
    if (!isTextId(cell)) throw refusal(`is not ${ID_RULE.text}`);
    if (!isExact && isNull(cell)) throw refusal(`is how a database writes no value; ${IF_AN_ID}`);
    if (!isExact && separator === '\t' && cell.includes('\\')) {
      throw refusal(`has a backslash, which may be an escape; ${DIALECT_CURE}`);
    }
    return texts ? texts.add(cell, line) : numberOfText(cell);
  }

  function optional(cell: string | undefined, field: string, line: number): bigint | undefined {
    if (!cell || (!isExact && isNull(cell))) return undefined;
    if (isExact || !NO_ID.test(cell)) return required(cell, field, line);
    const cause = `${field} ${quote(cell)} could be an id or stand for none`;
    throw new InputError(`${cause}; empty the cell, or ${IF_AN_ID}`, line);
  }
  return { required, optional, trim: (cell) => cell };
}
