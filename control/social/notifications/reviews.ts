// A mute, a block or a change of an account may concern any number of notices. They are judged
// again in pieces, from a queue. All of this needs the notifier's lock.
import { slices } from '../../base/concurrency/batcher.js';
import { RANGES_PER_STATEMENT } from '../../store/lists/queries.js';
import type { Sql } from '../../store/sql/pool.js';
import { Verdict, verdictSql } from '../visibility/notices.js';
import { NOTICE_COLUMNS, noticeOf, saveNotices, type Notice, type NoticeRow } from './notices.js';

/** An actor's notices to one owner, or to all. */
export interface Scope {
  actor: string;
  owner?: string;
}

const ALL = '-1';
const REVIEWS_PER_TURN = 40;
const NOTICES_PER_TURN = 2000;

/** A review that is under way starts again. A pair with no notice, as most are, gets none. */
export async function queueReviews(sql: Sql, scopes: readonly Scope[]): Promise<void> {
  const reviews = scopes.flatMap(({ actor, owner }) => (owner ? [] : `(${actor},${ALL})`));
  const pairs = scopes.flatMap(({ actor, owner }) =>
    owner ? `owner = ${owner} AND actor = ${actor}` : [],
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

type Review = [actor: string, scope: string, owner: string, type: Buffer, subject: string];

async function readPiece(sql: Sql, [actor, scope, owner, type, subject]: Review, most: number) {
  const ofType = `type = '${type.toString()}' AND subject > ${subject}`;
  const rows = await sql.rows<[verdict: unknown, ...NoticeRow]>(
    `SELECT ${verdictSql('n')} AS verdict, ${NOTICE_COLUMNS} FROM notices n FORCE INDEX (by_actor) ` +
      `WHERE actor = ${actor} ${scope === ALL ? '' : `AND owner = ${scope}`} AND (owner > ${owner} ` +
      `OR owner = ${owner} AND (type > '${type.toString()}' OR ${ofType})) ` +
      `ORDER BY owner, type, subject LIMIT ${most}`,
  );
  return rows.map(([verdict, ...row]) => ({ verdict: Number(verdict), notice: noticeOf(row) }));
}

/** Takes a turn of the reviews that have had the fewest, so a long one holds up no other. */
export async function reviewSome(sql: Sql): Promise<void> {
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
    await saveNotices(
      sql,
      wrong.map(({ notice }) => notice),
      flipped,
    );
    const last = piece[most - 1]?.notice;
    const where = `WHERE actor = ${review[0]} AND scope = ${review[1]}`;
    await sql.run(
      last
        ? `UPDATE notice_reviews SET turns = turns + 1, owner = ${last.owner}, ` +
            `type = '${last.type}', subject = ${last.subject} ${where}`
        : `DELETE FROM notice_reviews ${where}`,
    );
  }
}
