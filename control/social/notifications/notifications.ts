// A user's notifications, as read. What a read is about to show is judged again, since closing
// access must not wait for the notifier.
import { OTHER_NOTICE_TYPES } from '../../base/settings/reactions.js';
import type { NewTexts } from '../../store/ids/new-texts.js';
import { addTexts } from '../../store/ids/table.js';
import type { OtherFact } from '../../store/log/facts.js';
import { appendToLog, readLogMarks } from '../../store/log/log.js';
import type { Settler } from '../../store/log/settler.js';
import type { Database } from '../../store/sql/database.js';
import type { Sql } from '../../store/sql/pool.js';
import { mustBeAwaited, type Asker } from '../writes/asker.js';
import {
  mustBeActive,
  mustBeShown,
  readAccount,
  shownAccountsSql,
} from '../visibility/accounts.js';
import {
  actorIsHeardSql,
  actorIsNotHiddenSql,
  outlastsProtectionSql,
  subjectStandsSql,
} from '../visibility/notices.js';
import { groupCondition, type GroupKey } from './notices.js';

export interface Group extends GroupKey {
  count: number;
  /** The latest, newest first. */
  actors: bigint[];
  position: number;
  unread: boolean;
}

interface GroupPage {
  groups: Group[];
  /** 0 at the end. */
  next: number;
  unreadCount: number;
}

interface GroupQuery {
  count: number;
  /** Exclusive. */
  below?: bigint;
  types?: readonly string[];
}

export const MOST_UNREAD = 100;
const ACTORS_SHOWN = 3;
/** Enough to show some while the notifier has yet to hide others. */
const ACTORS_READ = 6;

const COLUMNS = 'g.type, g.subject, g.total, g.pos, g.actor';
const STANDS = `${subjectStandsSql('g')} AND (g.total > 1 OR ${actorIsHeardSql('g')})`;

type Row = [type: Buffer, subject: string, total: string, pos: string, actor: string];

/** One seek for each type, so that a rare one costs no more than a common one. */
const seeks = (
  columns: string,
  owner: bigint,
  types: readonly string[],
  where: string,
  most: number,
  stands = STANDS,
) =>
  types
    .map(
      (type) =>
        `(SELECT ${columns} FROM notice_groups g FORCE INDEX (by_pos) WHERE g.owner = ${owner} ` +
        `AND g.type = '${type}' AND ${where} AND ${stands} ORDER BY g.pos DESC LIMIT ${most})`,
    )
    .join(' UNION ALL ');

/** Throws a 404 if the owner is withheld. */
async function readMark(sql: Sql, owner: bigint): Promise<number> {
  const [[mark, shown] = []] = await sql.rows(
    `SELECT (SELECT pos FROM notice_marks WHERE owner = ${owner}) AS mark, ` +
      `${shownAccountsSql(String(owner))} AS shown`,
  );
  mustBeShown({ id: owner, withheld: !Number(shown) });
  return Number(mark);
}

/** In order, less any whose latest actors have all just been hidden. */
async function completeGroups(
  sql: Sql,
  owner: bigint,
  rows: Row[],
  mark: number,
): Promise<Group[]> {
  const groups = rows.map(([type, subject, total, pos, actor]) => ({
    owner: String(owner),
    type: type.toString(),
    subject,
    count: Number(total),
    position: Number(pos),
    actors: total === '1' ? [BigInt(actor)] : [],
    unread: Number(pos) > mark,
  }));
  const selects = groups.flatMap((group, index) =>
    group.count === 1
      ? []
      : `(SELECT ${index}, actor, pos, ${actorIsHeardSql('n')} AS heard FROM notices n FORCE INDEX (by_group) ` +
        `WHERE ${groupCondition(group)} AND shown = 1 ORDER BY pos DESC LIMIT ${ACTORS_READ})`,
  );
  const latest =
    selects.length === 0
      ? []
      : await sql.rows<[number, string, string, unknown]>(selects.join(' UNION ALL '));
  for (const [index, actor, , heard] of latest.sort((a, b) => Number(b[2]) - Number(a[2]))) {
    const group = groups[index] as Group;
    if (!Number(heard)) group.count--;
    else if (group.actors.length < ACTORS_SHOWN) group.actors.push(BigInt(actor));
  }
  return groups.filter(({ actors }) => actors.length > 0);
}

export const typesOf = (reactions: readonly string[]): string[] => [
  ...OTHER_NOTICE_TYPES,
  ...reactions,
];

/**
 * The unread groups, by all that is the owner's own or a post's. `actors` are of those that also need
 * their actor to be unprotected. A withheld actor's are left to the notifier, for which its job waits.
 */
export async function surveyUnread(sql: Sql, owner: bigint, types: readonly string[]) {
  const above = `g.pos > COALESCE((SELECT pos FROM notice_marks WHERE owner = ${owner}), 0)`;
  const stands = `${subjectStandsSql('g')} AND (g.total > 1 OR ${actorIsNotHiddenSql('g')})`;
  const columns = `g.type, IF(g.total > 1 OR ${outlastsProtectionSql('g')}, NULL, g.actor) AS actor`;
  const rows = await sql.rows<[Buffer, string | null]>(
    seeks(columns, owner, types, above, MOST_UNREAD, stands),
  );
  const actors = rows.flatMap(([, actor]) => (actor === null ? [] : BigInt(actor)));
  const count = rows.length - actors.length;
  // No type has been cut short while all together are fewer than its limit.
  return count >= MOST_UNREAD
    ? { count, actors: [], isWhole: true }
    : { count, actors, isWhole: rows.length < MOST_UNREAD };
}

export class Notifications {
  /** A kind of reaction that the setting no longer has is not among them. */
  readonly types: readonly string[];

  constructor(
    private readonly database: Pick<Database, 'reads' | 'writes'>,
    private readonly settler: Settler,
    private readonly newTexts: NewTexts,
    reactions: readonly string[],
  ) {
    this.types = typesOf(reactions);
  }

  list(owner: bigint, { count, below, types = this.types }: GroupQuery): Promise<GroupPage> {
    return this.database.reads.snapshot(async (sql) => {
      const mark = await readMark(sql, owner);
      const where = below === undefined ? 'TRUE' : `g.pos < ${below}`;
      const rows = await sql.rows<Row>(
        `SELECT * FROM (${seeks(COLUMNS, owner, [...new Set(types)], where, count + 1)}) found ` +
          `ORDER BY pos DESC LIMIT ${count + 1}`,
      );
      return {
        groups: await completeGroups(sql, owner, rows.slice(0, count), mark),
        next: rows.length > count ? Number(rows[count - 1]?.[3]) : 0,
        unreadCount: await this.countUnread(sql, owner, mark),
      };
    });
  }

  /** Those of one owner's groups that stand, oldest first. */
  named(owner: bigint, keys: readonly GroupKey[]): Promise<Group[]> {
    return this.database.reads.snapshot(async (sql) => {
      const rows = await sql.rows<Row>(
        `SELECT ${COLUMNS} FROM notice_groups g FORCE INDEX (PRIMARY) ` +
          `WHERE (${keys.map(groupCondition).join(' OR ')}) AND ${STANDS} ` +
          `AND ${shownAccountsSql('g.owner')} ORDER BY g.pos`,
      );
      return rows.length === 0 ? [] : completeGroups(sql, owner, rows, await readMark(sql, owner));
    });
  }

  async unread(owner: bigint): Promise<number> {
    const { reads } = this.database;
    return this.countUnread(reads, owner, await readMark(reads, owner));
  }

  /** No further than the last position given out, or it would hide what is yet to come. */
  async mark(owner: bigint, position: bigint, asker: Asker): Promise<void> {
    const texts = this.newTexts.now([owner]);
    const { seq } = await this.settler.observe(() =>
      this.database.writes.transaction(async (sql) => {
        const [[last = '0', stored] = []] = await sql.rows<[string, string | null]>(
          `SELECT last_pos, (SELECT pos FROM notice_marks WHERE owner = ${owner}) AS mark ` +
            'FROM notifier_state WHERE id = 1',
        );
        // Marks only rise, so a late one does harm only by a later `last`.
        await mustBeAwaited(asker);
        const mark = String(position < BigInt(last) ? position : last);
        if (BigInt(mark) <= BigInt(stored ?? 0)) {
          mustBeActive(await readAccount(sql, owner));
          if (stored) await addTexts(sql, texts.values());
          return { seq: (await readLogMarks(sql)).seq };
        }
        await sql.run(
          `INSERT INTO notice_marks (owner, pos) VALUES (${owner}, 0) ON DUPLICATE KEY UPDATE pos = pos`,
        );
        const { affectedRows } = await sql.run(
          `UPDATE notice_marks SET pos = ${mark} WHERE owner = ${owner} AND pos < ${mark}`,
        );
        const facts: OtherFact[] | undefined =
          affectedRows > 0 ? [['mark', String(owner), mark]] : undefined;
        // The entry is what a replica's site waits for, and its lock holds off an erasure.
        const entry = await appendToLog(sql, { lists: [], facts });
        mustBeActive(await readAccount(sql, owner));
        await addTexts(sql, texts.values());
        return { seq: entry.seq, entry };
      }),
    );
    await this.settler.settleThrough(seq);
  }

  private async countUnread(sql: Sql, owner: bigint, mark: number): Promise<number> {
    const unread = seeks('g.pos', owner, this.types, `g.pos > ${mark}`, MOST_UNREAD);
    const [[count] = []] = await sql.rows(`SELECT COUNT(*) FROM (${unread}) unread`);
    return Math.min(Number(count), MOST_UNREAD);
  }
}
