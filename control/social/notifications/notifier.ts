import { setTimeout as sleep } from 'node:timers/promises';
import { partition } from 'es-toolkit/array/partition';
import { slices } from '../../base/concurrency/batcher.js';
import { RANGES_PER_STATEMENT } from '../../store/lists/queries.js';
import { consumeOnce } from '../../store/log/consumers.js';
import { appendWithEvents, lockLog, type GroupName, type LogEntry } from '../../store/log/log.js';
import type { Settler } from '../../store/log/settler.js';
import type { Sql, SqlPool } from '../../store/sql/pool.js';
import { MAIN_TABLES } from '../../store/sql/site.js';
import { Verdict, verdictSql } from '../visibility/notices.js';
import { actCondition, readActs, readScopes, type Act } from './acts.js';
import { readNotifierBacklog } from './backlog.js';
import {
  groupCondition,
  NOTICE_COLUMNS,
  noticeOf,
  saveNotices,
  type Notice,
  type NoticeRow,
} from './notices.js';
import { queueReviews, reviewSome } from './reviews.js';

const IDLE_MS = 200;
/** Turns start no closer than this, so that under load each takes in many acts. */
const GATHER_MS = 200;
/** How often the place moves past entries that hold nothing for it. */
const PASSING_MS = 1000;

/** Its row is the lock under which notices, groups and reviews change. Gives the last position. */
export async function lockNotifier(sql: Sql): Promise<number> {
  const [[last] = []] = await sql.rows(
    'SELECT last_pos FROM notifier_state WHERE id = 1 FOR UPDATE',
  );
  return Number(last);
}

async function readReplaced(sql: Sql, acts: readonly Act[]): Promise<Notice[]> {
  const stored: Notice[] = [];
  for (const slice of slices(acts, RANGES_PER_STATEMENT)) {
    const rows = await sql.rows<NoticeRow>(
      `SELECT ${NOTICE_COLUMNS} FROM notices n FORCE INDEX (PRIMARY) WHERE ${slice.map(actCondition).join(' OR ')}`,
    );
    stored.push(...rows.map(noticeOf));
  }
  return stored;
}

/** SQL: the act in row `n` has a notice already. */
const HAS_NOTICE =
  '(SELECT 1 FROM notices o FORCE INDEX (PRIMARY) WHERE o.owner = n.owner AND o.actor = n.actor ' +
  'AND o.type = CAST(n.type AS BINARY) AND o.subject = n.subject) IS NOT NULL';

/**
 * By the state of now. Whatever changes it later has a later entry, which brings a review. It also
 * finds the few acts that replace a notice, which costs far less than a range for each.
 */
async function judge(sql: Sql, acts: readonly Act[], lastPosition: number) {
  const [added, repeated]: [Notice[], Act[]] = [[], []];
  for (const slice of slices(acts, RANGES_PER_STATEMENT)) {
    const rows = slice.map(
      (act, at) => `${at}, ${act.owner}, ${act.actor}, '${act.type}', ${act.subject}`,
    );
    const [[text] = []] = await sql.rows<[Buffer | string]>(
      `SELECT GROUP_CONCAT(${verdictSql('n')}, ${HAS_NOTICE} ORDER BY at) AS verdicts FROM ` +
        "(SELECT -1 AS at, 0 AS owner, 0 AS actor, '' AS type, 0 AS subject " +
        `UNION ALL SELECT ${rows.join(' UNION ALL SELECT ')}) n WHERE at >= 0`,
    );
    for (const [at, digits] of String(text).split(',').entries()) {
      const [act, verdict] = [slice[at] as Act, Number(digits[0])];
      if (digits[1] === '1' || act.again) repeated.push(act);
      if (verdict === Verdict.erased) continue;
      const position = lastPosition + added.length + 1;
      added.push({ ...act, position, shown: verdict === Verdict.shown });
    }
  }
  return { added, repeated };
}

/** Gives the groups that have new activity, and the owners of all that have changed. */
async function take(sql: Sql, entries: readonly LogEntry[]) {
  const [standing, undone] = partition(await readActs(sql, entries), ({ stands }) => stands);
  const { added, repeated } = await judge(
    sql,
    standing,
    standing.length > 0 ? await lockNotifier(sql) : 0,
  );
  const owners = await saveNotices(sql, await readReplaced(sql, [...undone, ...repeated]), added);
  const last = added.at(-1)?.position;
  if (last) await sql.run(`UPDATE notifier_state SET last_pos = ${last} WHERE id = 1`);
  await queueReviews(sql, await readScopes(sql, entries));
  const renoticed = [...new Set([...owners, ...(await reviewSome(sql))])];
  const lifted = new Map(
    added.filter(({ shown }) => shown).map((one) => [groupCondition(one), one]),
  );
  const notified = Array.from(lifted.values(), ({ owner, type, subject }): GroupName => [
    owner,
    type,
    subject,
  ]);
  return { notified, renoticed };
}

/** Consumes the log into notifications, on the primary, for every site. Any process may take a turn. */
export class Notifier {
  private seen = -1;
  private turnedAt = -Infinity;
  /** Where this process last found or left the notifier. */
  private place = Infinity;

  constructor(
    private readonly primary: SqlPool,
    private readonly settler: Settler,
  ) {}

  /** One turn, or a wait for work. */
  async step(): Promise<void> {
    await this.settler.passes(this.seen, IDLE_MS);
    this.seen = this.settler.position;
    const began = performance.now();
    const { pending, reviews, place, isAtHead } = await readNotifierBacklog(this.primary);
    const isDue = pending > 0 || (!isAtHead && began - this.turnedAt > PASSING_MS);
    // If another process has just had a turn, it sets the pace.
    this.place = isDue && place <= this.place ? await this.turn() : place;
    if (pending > 0) this.seen = -1;
    const early = began + GATHER_MS - performance.now();
    if (early > 0 && reviews === 0) await sleep(early);
  }

  /** Takes turns until the account's notices are as the log has them through `seq`. */
  async catchUp(actor: bigint, seq: number, signal: AbortSignal): Promise<void> {
    const reviews = `SELECT 1 FROM notice_reviews WHERE actor = ${actor} LIMIT 1`;
    while ((await this.turn()) < seq || (await this.primary.rows(reviews)).length > 0) {
      signal.throwIfAborted();
    }
    await this.settler.settleAll(signal);
  }

  /** Gives the new place. */
  private async turn(): Promise<number> {
    this.turnedAt = performance.now();
    const { place = 0, entry } = await this.settler.observe(async () => {
      const made: { entry?: LogEntry } = {};
      const end = await consumeOnce(this.primary, MAIN_TABLES, 'notifier', async (sql, entries) => {
        const changed = await take(sql, entries);
        // For the streams and the cache of every process and site.
        made.entry =
          changed.renoticed.length === 0
            ? undefined
            : await appendWithEvents(sql, await lockLog(sql), {
                lists: [],
                events: [],
                ...changed,
              });
      });
      return { place: end, ...made };
    });
    if (entry) await this.settler.settleThrough(entry.seq);
    return place;
  }
}
