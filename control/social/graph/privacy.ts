// What follows from a change of `protected`, and is too long for its transaction: reposts of the
// account and its posts in open channels are hidden or brought back, and going public accepts its requests.
import { Coalescer } from '../../base/concurrency/coalescer.js';
import { unavailable } from '../../base/errors.js';
import { Kind, MAX_ID } from '../../store/lists/list.js';
import { appendWithEvents, lockLog, type LogEntry } from '../../store/log/log.js';
import type { Settler } from '../../store/log/settler.js';
import type { Sql, SqlPool } from '../../store/sql/pool.js';
import { recountAuthors } from '../posts/authors.js';
import { HiddenKind, TimelineKind } from '../posts/post.js';
import { moveRows, type Row } from '../posts/rows.js';
import { shownAccountsSql } from '../visibility/accounts.js';
import { protectedSql } from '../visibility/barriers.js';
import type { Writer } from '../writes/writer.js';
import { isProtected, replaceRequests, withRequests } from './follows.js';

/** Small, since a turn holds the log's lock. */
const REPOSTS_PER_TURN = 300;
const ROWS_SCANNED_PER_TURN = 5000;
const REQUESTS_PER_TURN = 300;
const ACCOUNTS_AT_ONCE = 100;

interface Debt {
  account: bigint;
  /** Tells this change from a later one. */
  seq: string;
  hides: boolean;
}

type Place = [owner: string, kind: string, id: string];

/** Nothing, while the account is withheld: its restoration comes first. */
async function readDebt(sql: Sql, account: bigint): Promise<Debt | undefined> {
  const [row] = await sql.rows<[string, unknown]>(
    `SELECT o.seq, ${protectedSql('o.id')} FROM owed_privacy o ` +
      `WHERE o.id = ${account} AND ${shownAccountsSql('o.id')}`,
  );
  return row && { account, seq: row[0], hides: Number(row[1]) === 1 };
}

/** The next reposts and channel entries of this kind among the rows whose origin is the account. */
async function readReposts(sql: Sql, account: bigint, wanted: string, [owner, kind, id]: Place) {
  const rows = await sql.rows<[string, Buffer, string, closed: number | null]>(
    'SELECT owner, kind, id, (SELECT c.closed FROM channels c WHERE c.id = -timelines.owner) ' +
      `FROM timelines FORCE INDEX (by_origin) WHERE origin = ${account} ` +
      `AND (owner > ${owner} OR owner = ${owner} AND (kind > '${kind}' OR kind = '${kind}' AND id > ${id})) ` +
      `ORDER BY owner, kind, id LIMIT ${ROWS_SCANNED_PER_TURN}`,
  );
  const reposts: Row[] = [];
  for (const [at, row] of rows.entries()) {
    const next: Place = [row[0], row[1].toString(), row[2]];
    if (next[1] === wanted && !row[3]) reposts.push({ owner: BigInt(row[0]), id: BigInt(row[2]) });
    if (reposts.length === REPOSTS_PER_TURN || at === ROWS_SCANNED_PER_TURN - 1)
      return { reposts, next };
  }
  return { reposts, next: undefined };
}

/** Any process may take the turns, and take them twice. A row of `owed_privacy` stays until the last. */
export class Privacy {
  private readonly runs = new Coalescer<void>();
  private stopped = false;

  constructor(
    private readonly primary: SqlPool,
    private readonly settler: Settler,
    private readonly writer: Writer,
  ) {}

  /** Resolves once nothing is owed for the account, but what must wait for a restoration. */
  follow(account: bigint): Promise<void> {
    return this.runs.run(String(account), async () => {
      for (let debt; (debt = await readDebt(this.primary, account));) {
        if (!(await this.moveReposts(debt))) continue;
        if (!debt.hides && !(await this.acceptRequests(account))) break;
        await this.primary.run(
          `DELETE FROM owed_privacy WHERE id = ${account} AND seq = ${debt.seq}`,
        );
      }
      // Another process may have taken the turns.
      await this.settler.settleAll();
    });
  }

  /** Takes up what an import, a restoration or a killed process has left. */
  async followAll(): Promise<void> {
    for (let after = '-1'; ;) {
      const rows = await this.primary.rows<[string]>(
        `SELECT o.id FROM owed_privacy o WHERE o.id > ${after} AND ${shownAccountsSql('o.id')} ` +
          `ORDER BY o.id LIMIT ${ACCOUNTS_AT_ONCE}`,
      );
      for (const [id] of rows) await this.follow(BigInt((after = id)));
      if (rows.length < ACCOUNTS_AT_ONCE) return;
    }
  }

  stop(): void {
    this.stopped = true;
  }

  private refuseIfStopped(): void {
    if (this.stopped) throw unavailable('The service is stopping.');
  }

  /** False if a later change has taken over. */
  private async moveReposts(debt: Debt): Promise<boolean> {
    const { account, seq, hides } = debt;
    const [from, to] = hides ? [TimelineKind, HiddenKind] : [HiddenKind, TimelineKind];
    for (let place: Place | undefined = [String(-MAX_ID), '', '-1']; place;) {
      this.refuseIfStopped();
      const { reposts, next } = await readReposts(this.primary, account, from.posts, place);
      place = next;
      if (reposts.length === 0) continue;
      const turn = async (sql: Sql): Promise<{ overtaken?: true; entry?: LogEntry }> => {
        const head = await lockLog(sql);
        const now = await readDebt(sql, account);
        if (now?.seq !== seq || now.hides !== hides) return { overtaken: true };
        const moved = await moveRows(sql, from.posts, to.posts, reposts);
        if (moved.length === 0) return {};
        const change = await recountAuthors(sql, moved, hides ? -1 : 1);
        return { entry: await appendWithEvents(sql, head, change) };
      };
      const { overtaken, entry } = await this.settler.observe(() => this.primary.transaction(turn));
      if (overtaken) return false;
      if (entry) await this.settler.settleThrough(entry.seq);
    }
    return true;
  }

  /** Oldest first. False if some are left, of users on their way to or from a suspension. */
  private async acceptRequests(target: bigint): Promise<boolean> {
    let complete = true;
    for (let after = '0'; ;) {
      this.refuseIfStopped();
      const rows = await this.primary.rows<[string, string]>(
        `SELECT pos, id FROM entries FORCE INDEX (PRIMARY) WHERE owner = ${target} ` +
          `AND kind = '${Kind['incoming-requests']}' AND pos > ${after} ORDER BY pos LIMIT ${REQUESTS_PER_TURN}`,
      );
      if (rows.length === 0) return complete;
      after = rows.at(-1)?.[0] as string;
      const edges = rows.map(
        ([, id]) => ({ action: 'create', source: BigInt(id), target }) as const,
      );
      const accept = withRequests(edges, (transaction) => {
        const { drafts } = transaction;
        const own = (owner: bigint) => drafts.list({ kind: Kind['outgoing-requests'], owner });
        const { withheld } = drafts.list({ kind: Kind.followers, owner: target }).summary;
        if (withheld || isProtected(drafts, target)) return false;
        const pending = edges.filter(({ source }) => own(source).has(target));
        const active = pending.filter(({ source }) => !own(source).summary.withheld);
        replaceRequests(transaction, active);
        return active.length === pending.length;
      });
      if (!(await this.writer.submit(accept))) complete = false;
    }
  }
}
