// A spreadsheet runs a cell that starts like a formula, in quotes or not. An apostrophe stops it.

/**
 * The last column of a CSV export that holds users' text: 1 in a row that was given an apostrophe.
 * Without it, an import could not tell the apostrophe from one that an author wrote.
 */
export const ESCAPED_COLUMN = 'skein_escaped';

// Also past blanks, which a spreadsheet may trim, and past apostrophes, so that it can be undone.
const FORMULA = /^['\s]*[=+\-@＝＋－＠\t\r]/;

export const escapeFormula = (text: string): string => (FORMULA.test(text) ? `'${text}` : text);

export const unescapeFormula = (cell: string): string =>
  cell.startsWith("'") && FORMULA.test(cell) ? cell.slice(1) : cell;
