import { InputError } from '../input-error.js';

const EXPORT_TABLE = 'export the one table with a header, by mysql -B or \\copy';

/** Each is known by the first line that is not blank. */
const OTHER_TEXT: [start: RegExp, what: string, cure: string][] = [
  [
    /^(?:window\.[\w.]+|(?:var|let|const) \w+|[\w.]+) *= *[[{]/,
    'JavaScript, as in a Twitter archive',
    "export its rows as CSV or JSON Lines, with the account's own id in each",
  ],
  [
    /^(?:--\s*)+(?:MySQL|MariaDB|PostgreSQL|phpMyAdmin)\b.*dump|^\/\*M?!\d/i,
    'an SQL dump',
    `load it, then ${EXPORT_TABLE}`,
  ],
  [
    /^(?:--.*\n\s*)*(?:INSERT INTO|(?:CREATE|DROP|LOCK) TABLES?|BEGIN TRANSACTION|PRAGMA|SET NAMES)\b/,
    'an SQL dump',
    `load it, then ${EXPORT_TABLE}`,
  ],
  [/^<(?:\?xml|!doctype|html|graphml|gexf)\b/i, 'XML or HTML', 'export the rows as CSV'],
];

/** Names the kinds of text whose lines would otherwise be taken for bad rows. */
export function refuseOtherText(top: string): void {
  const start = top.trimStart().replace(/\r\n?/g, '\n');
  const [, what, cure] = OTHER_TEXT.find(([pattern]) => pattern.test(start)) ?? [];
  if (what) throw new InputError(`the file is no table or JSON, but ${what}; ${cure}`);
}
