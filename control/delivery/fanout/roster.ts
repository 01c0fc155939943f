// Who shares a site's fan-out. The roster is JSON in the site's row, so that one statement saves a
// member's place and moves the site's, and a leap voids it along with the places.
import { randomInt } from 'node:crypto';
import type { View } from '../../store/cache/view.js';
import type { Sql } from '../../store/sql/pool.js';
import type { Place } from './progress.js';

/** Its place covers its own share alone, and is zero until it has saved one in this epoch. */
export interface Member {
  name: string;
  /** Counts its saves, which are its signs of life. */
  beats: number;
  seq: number;
  events: number;
  watermark: string;
  /** How far it has read the log. */
  readSeq: number;
  error: string | null;
}

export interface Roster {
  /** Drawn anew with each change of members, since that changes every share. */
  epoch: number | undefined;
  members: Member[];
  /** The work up to here was under way when a member left, and is being done again. */
  redoSeq: number;
}

/** One of `count` parts of the readers, which is also a member's position in the roster. */
export interface Share {
  index: number;
  count: number;
}

export interface Seat extends Share {
  epoch: number;
}

type Report = Place & Pick<Member, 'beats' | 'readSeq' | 'error'>;

export const rosterIn = ({ queue: { roster } }: View): Roster =>
  roster === undefined
    ? { epoch: undefined, members: [], redoSeq: 0 }
    : (JSON.parse(roster) as Roster);

const stored = (path: string): string =>
  `CAST(JSON_UNQUOTE(JSON_EXTRACT(roster, '$.${path}')) AS SIGNED)`;

/** Begins a new epoch, unless `from` has ended. */
export async function changeRoster(
  sql: Sql,
  table: string,
  from: Roster,
  names: readonly string[],
  redoSeq: number,
): Promise<boolean> {
  const blank = { beats: 0, seq: 0, events: 0, watermark: '0', readSeq: 0, error: null };
  const members = names.map((name) => ({ name, ...blank }));
  const next: Roster = { epoch: randomInt(2 ** 47), members, redoSeq };
  const { affectedRows } = await sql.run(
    `UPDATE ${table} SET roster = ? WHERE id = 1 AND ` +
      (from.epoch === undefined ? 'roster IS NULL' : `${stored('epoch')} = ${from.epoch}`),
    [JSON.stringify(next)],
  );
  return affectedRows > 0;
}

/**
 * Saves a member's report, and moves the site's place up to the lowest of all members'. False if the
 * epoch has ended, or the database has lost the member's last report, as in a restore.
 */
export async function saveReport(
  sql: Sql,
  table: string,
  { epoch, index, count }: Seat,
  report: Report,
): Promise<boolean> {
  const lowest = (column: string, field: keyof Place): string => {
    const places = Array.from({ length: count }, (_, at) =>
      at === index ? report[field] : stored(`members[${at}].${field}`),
    );
    // LEAST takes no lone argument.
    return `${column} = GREATEST(${column}, LEAST(${places.join()}, ${report[field]}))`;
  };
  const fields = Object.entries({ ...report, watermark: String(report.watermark) });
  const { affectedRows } = await sql.run(
    `UPDATE ${table} SET ${lowest('delivered_seq', 'seq')}, ` +
      `${lowest('delivered_events', 'events')}, ${lowest('watermark', 'watermark')}, ` +
      'roster = JSON_SET(roster, ?) ' +
      `WHERE id = 1 AND ${stored('epoch')} = ${epoch} ` +
      `AND ${stored(`members[${index}].beats`)} >= ${report.beats - 1}`,
    [fields.flatMap(([field, value]) => [`$.members[${index}].${field}`, value])],
  );
  return affectedRows > 0;
}
