// Columns by which an application hides a row. Skein would show it, so the row is skipped.
import { InputError, quote } from '../input-error.js';
import type { Skipped } from '../report.js';
import { isNull } from '../text/dialect.js';
import { foldName } from './names.js';

interface Rule {
  names: RegExp;
  reason: 'deleted' | 'private';
  /** The values, tried in this order. One that is neither is refused, with `expected`. */
  shows: RegExp;
  hides: RegExp;
  expected?: string;
}

// The time of the event says yes, and MySQL's zero date says no.
const NO = /^(?:|0(?:\.0+)?|0000-00-00.*|f|false|n|no|nan|nat|none|na)$/;
const YES = /^(?:t|true|y|yes)$|\d/;
const EITHER = 'true or false';
const PRIVATE = 'private|direct|limited|protected|hidden|draft|(?:followers|friends).?only';
const DELETED = 'deleted|removed|discarded|destroyed|trash(?:ed)?';
const STATE = /^(?:post)?(?:status|state)$/;

const flag = (words: string) => new RegExp(`^(?:is)?(?:${words})(?:at|on|date|time)?(?:utc)?$`);
const oneOf = (words: string) => new RegExp(`^(?:${words})$`);
const allBut = (words: string) => new RegExp(`^(?!(?:${words})$)`);

const RULES: Rule[] = [
  { names: flag(`(?:soft|date)?(?:${DELETED})`), reason: 'deleted', shows: NO, hides: YES },
  // Such a column may be about anything, so only these words count.
  { names: STATE, reason: 'deleted', shows: allBut(DELETED), hides: /^/ },
  { names: STATE, reason: 'private', shows: allBut(PRIVATE), hides: /^/ },
  { names: flag(PRIVATE), reason: 'private', shows: NO, hides: YES },
  {
    names: /^(?:is)?(?:public|published|visible)$/,
    reason: 'private',
    shows: /^(?:t|true|y|yes|1(?:\.0+)?)$/,
    hides: NO,
  },
  {
    names: /^(?:post)?(?:visibility|privacy|audience)(?:level)?$/,
    reason: 'private',
    shows: oneOf('|public|unlisted|everyone'),
    hides: oneOf(`${PRIVATE}|followers|friends`),
    expected: 'public or private',
  },
];

/** Finds such columns among those that no field has taken. Only posts can be private. */
export function hidingColumns(names: string[], taken: number[], arePosts: boolean) {
  const found = names.flatMap((name, column) =>
    RULES.filter((rule) => rule.names.test(foldName(name)) && !taken.includes(column))
      .filter(({ reason }) => arePosts || reason === 'deleted')
      .map((rule) => ({ ...rule, name, column })),
  );

  /** Whether the row is hidden, in which case it is counted. */
  function skips(cellAt: (column: number) => string | undefined, line: number, skipped: Skipped) {
    for (const { name, column, reason, shows, hides, expected = EITHER } of found) {
      const cell = cellAt(column)?.trim() ?? '';
      const value = isNull(cell) ? '' : cell.toLowerCase();
      if (shows.test(value)) continue;
      if (!hides.test(value)) {
        const cause = `${quote(cell)} in ${quote(name)} does not say whether the row is ${reason}`;
        throw new InputError(`${cause}; write ${expected} there, or leave the column out`, line);
      }
      skipped[reason] = (skipped[reason] ?? 0) + 1;
      return true;
    }
    return false;
  }
  return { columns: found.map(({ column }) => column), skips };
}
