// A mute, a block or a change of an account may concern any number of notices. They are judged
// again in pieces, from a queue. All of this needs the notifier's lock.
import { slices } from '../../base/concurrency/batcher.js';
import { RANGES_PER_STATEMENT } from '../../store/lists/queries.js';
import type { Sql } from '../../store/sql/pool.js';
import { Verdict, verdictSql } from '../visibility/notices.js';
import {
  checkedId,
  checkedType,
  NOTICE_COLUMNS,
  noticeOf,
  saveNotices,
  type Notice,
  type NoticeRow,
} from './notices.js';

/** The notices of an actor to an owner. One of the two may be left open. */
export interface Scope {
  actor?: string;
  owner?: string;
}

const ALL = '-1';
const REVIEWS_PER_TURN = 40;
const NOTICES_PER_TURN = 2000;

/** A review that is under way starts again. A pair with no notice, as most are, gets none. */
export async function queueReviews(sql: Sql, scopes: readonly Scope[]): Promise<void> {
  const reviews = scopes.flatMap(({ actor, owner }) =>
    actor && owner ? [] : `(${checkedId(actor ?? ALL)},${checkedId(owner ?? ALL)})`,
  );
  const pairs = scopes.flatMap(({ actor, owner }) =>
    actor && owner ? `owner = ${checkedId(owner)} AND actor = ${checkedId(actor)}` : [],
  );
  for (const slice of slices([...new Set(pairs)], RANGES_PER_STATEMENT)) {
    const found = await sql.rows<[string, string]>(
      `SELECT DISTINCT owner, actor FROM notices FORCE INDEX (PRIMARY) WHERE ${slice.join(' OR ')}`,
    );
    reviews.push(...found.map(([owner, actor]) => `(${actor},${owner})`));
  }
  for (const slice of slices(reviews, 5000)) {
    await sql.run(`REPLACE INTO notice_reviews (actor, scope) VALUES ${slice.join()}`);
  }
}

/** `last` is the owner of the last notice done; or its actor, in a review of all actors. */
type Review = [actor: string, scope: string, last: string, type: Buffer, subject: string];

async function readPiece(sql: Sql, [actor, scope, last, type, subject]: Review, most: number) {
  const [index, other] = actor === ALL ? ['PRIMARY', 'actor'] : ['by_actor', 'owner'];
  const within = [
    actor === ALL ? [] : `actor = ${actor}`,
    scope === ALL ? [] : `owner = ${scope}`,
  ].flat();
  const ofType = `type = '${checkedType(type)}' AND subject > ${subject}`;
  const rows = await sql.rows<[verdict: unknown, ...NoticeRow]>(
    `SELECT ${verdictSql('n')} AS verdict, ${NOTICE_COLUMNS} FROM notices n FORCE INDEX (${index}) ` +
      `WHERE ${within.join(' AND ')} AND (${other} > ${last} ` +
      `OR ${other} = ${last} AND (type > '${checkedType(type)}' OR ${ofType})) ` +
      `ORDER BY ${other}, type, subject LIMIT ${most}`,
  );
  return rows.map(([verdict, ...row]) => ({ verdict: Number(verdict), notice: noticeOf(row) }));
}

/** Takes a turn of the reviews that have had the fewest, so a long one holds up no other. Gives what `saveNotices` does. */
export async function reviewSome(sql: Sql): Promise<string[]> {
  const owners: string[] = [];
  const reviews = await sql.rows<Review>(
    'SELECT actor, scope, owner, type, subject FROM notice_reviews FORCE INDEX (by_turns) ' +
      `ORDER BY turns LIMIT ${REVIEWS_PER_TURN}`,
  );
  const most = Math.floor(NOTICES_PER_TURN / reviews.length);
  for (const review of reviews) {
    const piece = await readPiece(sql, review, most);
    const wrong = piece.filter(({ verdict, notice }) => verdict !== Number(notice.shown));
    const flipped = wrong.flatMap(({ verdict, notice }): Notice[] =>
      verdict === Verdict.erased ? [] : [{ ...notice, shown: !notice.shown }],
    );
    owners.push(
      ...(await saveNotices(
        sql,
        wrong.map(({ notice }) => notice),
        flipped,
      )),
    );
    const last = piece[most - 1]?.notice;
    const where = `WHERE actor = ${review[0]} AND scope = ${review[1]}`;
    await sql.run(
      last
        ? `UPDATE notice_reviews SET turns = turns + 1, owner = ${review[0] === ALL ? last.actor : last.owner}, ` +
            `type = '${last.type}', subject = ${last.subject} ${where}`
        : `DELETE FROM notice_reviews ${where}`,
    );
  }
  return owners;
}
