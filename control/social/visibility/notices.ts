// Which notifications their owner is shown, in SQL, of a row with a notice's four columns.
import { Kind } from '../../store/lists/list.js';
import { shownAccountsSql } from './accounts.js';
import { holdsSql, protectedSql } from './barriers.js';

export const subjectStandsSql = (row: string): string =>
  `(${row}.type IN ('follow', 'follow_request') OR ` +
  `(SELECT p.deleted = 0 AND (p.closed_in IS NULL OR ${holdsSql(Kind['channel-follows'], `${row}.owner`, 'p.closed_in')}) ` +
  `AND (${row}.type <> 'mention' OR FIND_IN_SET(${row}.owner, p.mentions) > 0) ` +
  `FROM posts p WHERE p.id = ${row}.subject) IS TRUE)`;

// These ask only the owner's own lists, which stay as they are while the owner is suspended.

export const actorIsNotHiddenSql = (row: string): string =>
  `${holdsSql(Kind.bars, `${row}.owner`, `${row}.actor`)} IS NULL ` +
  `AND ${holdsSql(Kind.mutes, `${row}.owner`, `${row}.actor`)} IS NULL`;

/** Whether it would be shown even if its actor were protected. */
export const outlastsProtectionSql = (row: string): string =>
  `(${row}.type NOT IN ('mention', 'reply') OR ${holdsSql(Kind.friends, `${row}.owner`, `${row}.actor`)} IS NOT NULL ` +
  `OR (SELECT p.closed_in FROM posts p WHERE p.id = ${row}.subject) IS NOT NULL)`;

export const actorIsHeardSql = (row: string): string =>
  `(${shownAccountsSql(`${row}.actor`)} AND ${actorIsNotHiddenSql(row)} ` +
  `AND (${protectedSql(`${row}.actor`)} IS NOT TRUE OR ${outlastsProtectionSql(row)}))`;

const erasedSql = (id: string): string =>
  `(SELECT w.state FROM withheld_accounts w WHERE w.id = ${id}) IN ('erasing', 'erased')`;

export const Verdict = { hidden: 0, shown: 1, erased: 2 } as const;

export const verdictSql = (row: string): string =>
  `IF(${erasedSql(`${row}.actor`)} OR ${erasedSql(`${row}.owner`)}, ${Verdict.erased}, ` +
  `${subjectStandsSql(row)} AND ${actorIsHeardSql(row)})`;
