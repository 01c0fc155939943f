import { looksNumeric } from './ids.js';
import { isComment } from './lines.js';

/** Stands for any run of spaces and tabs. */
export const BLANKS = ' ';

// On a tie the earlier wins: it is the less likely to be part of a value.
export const CANDIDATES = ['\t', ';', '|', ',', '->', '::', ':', BLANKS];

export function splitPlain(line: string, separator: string): string[] {
  if (separator === BLANKS) return line.trim().split(/[ \t]+/);
  return line.split(separator).map((cell) => cell.trim());
}

export const DATE_AND_CLOCK =
  /\b\d{1,4}[-/.]\d\d?[-/.]\d{1,4}[T ]\d\d?:\d\d(?::\d\d)?(?:[+-]\d\d:\d\d)?/g;

/** Picks the separator that sets the most ids free, up to the number that a row should have. */
export function guessSeparator(
  sample: string[],
  idsInRow: number,
  isHeader: (cells: string[]) => boolean,
): string {
  const lines = sample
    .filter((line) => /[\p{L}\d]/u.test(line) && !isComment(line))
    .map((line) =>
      line.replace(/"([^"]*)"/g, (_, text: string) => (looksNumeric(text) ? '0' : 'x')),
    )
    .map((line) => line.replace(DATE_AND_CLOCK, 'x'));
  // A known header that is as wide as every row decides, even if the rows hold no valid id.
  const headed = CANDIDATES.find((separator) => {
    const top = splitPlain(lines[0] ?? '', separator);
    const fits = (line: string) => splitPlain(line, separator).length === top.length;
    return top.length > 1 && isHeader(top) && lines.every(fits);
  });
  if (headed) return headed;
  // Titles and headers are at the top.
  const rows = lines.slice(Math.floor(lines.length / 2));
  const score = (separator: string) => {
    let total = 0;
    for (const row of rows) {
      const cells = splitPlain(row, separator);
      const ids = cells.filter((cell) => /^\S+$/.test(cell) && looksNumeric(cell)).length;
      if (cells.length > 1) total += 1 + 2 * Math.min(ids, idsInRow);
    }
    return total;
  };
  const scores = CANDIDATES.map(score);
  const best = Math.max(...scores);
  return best === 0 ? ',' : (CANDIDATES[scores.indexOf(best)] ?? ',');
}
