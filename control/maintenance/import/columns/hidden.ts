// Columns by which an application hides a row. Skein would show it, so the row is skipped.
import { InputError, quote } from '../input-error.js';
import type { Skipped } from '../report.js';
import { isNull } from '../text/dialect.js';
import type { Row } from '../text/lines.js';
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
    names: /^(?:is)?(?:account|profile)?(?:public|published|visible)(?:account|profile)?$/,
    reason: 'private',
    shows: /^(?:t|true|y|yes|1(?:\.0+)?)$/,
    hides: NO,
  },
  {
    names: /^(?:post|account|profile)?(?:visibility|privacy|audience)(?:level)?$/,
    reason: 'private',
    shows: oneOf('|public|unlisted|everyone'),
    hides: oneOf(`${PRIVATE}|followers|friends`),
    expected: 'public or private',
  },
];

const OWNER = '(?:is|has)?(?:user|account|profile|author|legacy)?(?:is)?';

/** Twitter's `protected`, Mastodon's `locked` and ActivityPub's word for it. */
const PROTECTED: Rule = {
  names: new RegExp(
    `^${OWNER}(?:protected|private|locked)(?:user|account|profile|tweets|posts)?$|` +
      '^(?:as)?manuallyapprovesfollowers$',
  ),
  reason: 'private',
  shows: NO,
  hides: YES,
};

/** Such a column may be about anything, so only these words count. */
const ACCOUNT_TYPE: Rule = {
  names: /^(?:account|profile|user)(?:type|status|state)$/,
  reason: 'private',
  shows: allBut(PRIVATE),
  hides: /^/,
};

type Found = Rule & { name: string; column: number };

const columnsUnder = (rules: Rule[], names: string[], taken: number[]): Found[] =>
  names.flatMap((name, column) =>
    rules
      .filter((rule) => rule.names.test(foldName(name)) && !taken.includes(column))
      .map((rule) => ({ ...rule, name, column })),
  );

function isHiddenBy(found: Found, written: string | undefined, line: number): boolean {
  const { name, reason, shows, hides, expected = EITHER } = found;
  const cell = written?.trim() ?? '';
  const value = isNull(cell) ? '' : cell.toLowerCase();
  if (shows.test(value)) return false;
  if (hides.test(value)) return true;
  const cause = `${quote(cell)} in ${quote(name)} does not say whether the row is ${reason}`;
  throw new InputError(`${cause}; write ${expected} there, or leave the column out`, line);
}

/** Undefined if the cell is empty. */
export function flagOfCell(written: string | undefined, field: string, line: number) {
  const cell = written?.trim() ?? '';
  if (cell === '' || isNull(cell)) return undefined;
  if (NO.test(cell.toLowerCase())) return false;
  if (YES.test(cell.toLowerCase())) return true;
  throw new InputError(`${field} ${quote(cell)} is not ${EITHER}`, line);
}

/** Finds such columns among those that no field has taken. Only posts can be private. */
export function hidingColumns(names: string[], taken: number[], arePosts: boolean) {
  const rules = RULES.filter(({ reason }) => arePosts || reason === 'deleted');
  const found = columnsUnder(rules, names, taken);

  /** Whether the row is hidden, in which case it is counted. */
  function skips(cellAt: (column: number) => string | undefined, line: number, skipped: Skipped) {
    for (const one of found) {
      if (!isHiddenBy(one, cellAt(one.column), line)) continue;
      skipped[one.reason] = (skipped[one.reason] ?? 0) + 1;
      return true;
    }
    return false;
  }
  return { columns: found.map(({ column }) => column), skips };
}

/** What would make a post private makes a user protected. `chosen` is the field's own column, or -1. */
export function protectingColumns(names: string[], taken: number[], chosen: number) {
  const rules = [PROTECTED, ACCOUNT_TYPE, ...RULES.filter(({ reason }) => reason === 'private')];
  const others = taken.filter((column) => column !== chosen);
  const found = columnsUnder(rules, names, others);
  if (chosen >= 0 && !found.some(({ column }) => column === chosen)) {
    found.push({ ...PROTECTED, name: names[chosen] ?? `column ${chosen + 1}`, column: chosen });
  }

  /** True if any of the columns says so, and undefined if the row does not tell. */
  function isProtected({ cells, line }: Row): boolean | undefined {
    if (found.some((one) => isHiddenBy(one, cells[one.column], line))) return true;
    return found.some(({ column }) => cells[column]) ? false : undefined;
  }
  return { columns: found.map(({ column }) => column), isProtected };
}
