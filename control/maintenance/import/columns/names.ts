// Finding a column by its name in a header.
import { ESCAPED_COLUMN, unescapeFormula } from '../../export/formulas.js';

/** Makes "Follower ID", "follower_id" and "followerId" one name. */
export function foldName(name: string): string {
  return name.toLowerCase().replace(/[^\p{L}\d]/gu, '');
}

export function columnsNamed(names: string[], pattern: RegExp): number[] {
  return names.flatMap((name, column) => (pattern.test(name) ? [column] : []));
}

/** The column for the first pattern that matches: -1 if none does, NaN if two columns do. */
export function bestColumn(names: string[], ...patterns: RegExp[]): number {
  for (const pattern of patterns) {
    const [column, rival] = columnsNamed(names, pattern);
    if (column !== undefined) return rival === undefined ? column : NaN;
  }
  return -1;
}

/** Folded names, the best first. Where both are there, `id_str` has the digits that `id` lost. */
export const idNames = (words: string): RegExp[] =>
  ['idstr', 'id', ''].map((end) => new RegExp(`^(?:${words})${end}$`));

/** For the application's own id of a post. */
export const EXTERNAL_ID_NAMES = [
  ...idNames('(?:post)?external'),
  /^(?:post|status|tweet)?idstr$/,
  /^(?:post|status|tweet)id$/,
];

export const unreadColumns = (names: string[], read: (number | undefined)[]): string[] =>
  names.filter((name, column) => name && !read.includes(column));

/** Files joined end to end repeat their header. */
export const repeatsHeader = (cells: string[], names: string[]): boolean =>
  names.every((name, column) => name === cells[column]);

/** Takes off the apostrophes that an export put before formulas. */
export function unescaper(names: string[]) {
  const column = names.map(foldName).indexOf(foldName(ESCAPED_COLUMN));
  const unescape = (cells: string[]) =>
    Number(cells[column] ?? 0) !== 0 ? cells.map(unescapeFormula) : cells;
  return { column, unescape };
}
