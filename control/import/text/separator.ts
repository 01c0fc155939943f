import { looksNumeric } from './ids.js';
import { isComment } from './lines.js';

/** Stands for any run of spaces and tabs. */
export const BLANKS = ' ';

// On a tie the earlier wins: it is the less likely to be part of a value.
const CANDIDATES = ['\t', ';', '|', ',', '->', '::', ':', BLANKS];

export function splitPlain(line: string, separator: string): string[] {
  if (separator === BLANKS) return line.trim().split(/[ \t]+/);
  return line.split(separator).map((cell) => cell.trim());
}

/** Picks the separator that sets the most ids free, up to the number that a row should have. */
export function guessSeparator(sample: string[], idsInRow: number): string {
  const lines = sample
    .filter((line) => /[\p{L}\d]/u.test(line) && !isComment(line))
    .map((line) =>
      line.replace(/"([^"]*)"/g, (_, text: string) => (looksNumeric(text) ? '0' : 'x')),
    );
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
