// Under `ids=text`, only a comma and a tab cannot be part of an id.
import { InputError, quote } from '../input-error.js';
import { isComment } from './lines.js';
import { BLANKS, CANDIDATES, DATE_AND_CLOCK, splitPlain } from './separator.js';

/** These are common inside ids, as in `auth0|12ab`, so they separate only if a header shows it. */
const IN_IDS = ['|', '::', ':'];
const MOST_TITLES = 20;

function unclear(separators: string[]): InputError {
  const names = separators.map((one) => (one === BLANKS ? 'a blank' : quote(one))).join(' or ');
  return new InputError(
    `${names} could separate the columns or be part of the ids; say what separates them with --separator`,
  );
}

/** `fewest` is the number of columns that a row must have. */
export function guessTextSeparator(
  sample: string[],
  fewest: number,
  isHeader: (cells: string[]) => boolean,
): string {
  const lines = sample.filter((line) => /[\p{L}\d]/u.test(line) && !isComment(line));
  // Titles and headers are at the top.
  const rows = lines
    .slice(Math.floor(lines.length / 2))
    .map((line) => line.replace(/"[^"]*"|^ +| +$/g, 'x').replace(DATE_AND_CLOCK, 'x'));
  const inMost = (has: (row: string) => boolean) => 2 * rows.filter(has).length > rows.length;
  const found = CANDIDATES.filter((separator) => inMost((row) => row.includes(separator)));

  for (const line of lines.slice(0, MOST_TITLES)) {
    if (fewest === 1 && /^[\w" ]+$/.test(line) && isHeader([line])) return ',';
    const headed = CANDIDATES.find((separator) => {
      const names = splitPlain(line, separator);
      const isUsed = found.includes(separator) || found.length === 0;
      // A title such as "Copied from us to them" has the names too.
      const isProse = separator === BLANKS && found.includes(',');
      return isUsed && !isProse && names.length > 1 && isHeader(names);
    });
    if (headed) return headed;
  }
  if (found.includes('\t')) return '\t';
  if (found.includes(',')) {
    // A comma may also be in a name or a date, in a column after the ids.
    if (inMost((row) => /^[^,]*;/.test(row))) throw unclear([';', ',']);
    if (inMost((row) => /^[^,|]*\|[^,]* [^ ,]/.test(row))) throw unclear(['|', ',']);
    return ',';
  }
  if (fewest === 1) {
    if (found.includes(';')) throw unclear([';']);
    return ',';
  }
  const plain = found.find((separator) => separator === ';' || separator === '->');
  if (plain) return plain;
  if (found.some((separator) => IN_IDS.includes(separator))) throw unclear(found);
  return found[0] ?? ',';
}
