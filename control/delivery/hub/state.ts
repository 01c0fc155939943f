import { randomUUID } from 'node:crypto';
import type { Sql, SqlPool } from '../../store/sql/pool.js';
import type { SiteTables } from '../../store/sql/site.js';

const CLAIM_MS = 2000;

export interface Survey {
  /** Undefined while no user's feed has a subscriber. */
  place: number | undefined;
  logHead: number;
  paused: boolean;
  hasRequests: boolean;
  hasSubscriptions: boolean;
  /** Whether anything is stored that will need pruning. */
  hasRows: boolean;
  deliveryDueMs: number;
  fetchDueMs: number;
}

/** The one query of an idle hub. */
export async function survey(sql: Sql, tables: SiteTables): Promise<Survey> {
  const any = (table: string): string => `EXISTS (SELECT 1 FROM ${table})`;
  const [row = []] = await sql.rows<(string | number | null)[]>(
    'SELECT seq, (SELECT seq FROM log_head WHERE id = 1), ' +
      `(SELECT paused FROM ${tables.state} WHERE id = 1), ` +
      `${any('hub_requests WHERE finished = 0')}, ${any('hub_subscriptions')}, ` +
      `${['hub_requests', 'hub_payloads', 'hub_topics'].map(any).join(' OR ')}, ` +
      '(SELECT MIN(due_ms) FROM hub_subscriptions), (SELECT MIN(due_ms) FROM hub_topics) ' +
      'FROM hub_state WHERE id = 1',
  );
  const [place, head, paused, requests, subscriptions, rows, delivery, fetch] = row.map((value) =>
    value === null ? undefined : Number(value),
  );
  return {
    place,
    logHead: head ?? 0,
    paused: Boolean(paused),
    hasRequests: Boolean(requests),
    hasSubscriptions: Boolean(subscriptions),
    hasRows: Boolean(rows) || Boolean(subscriptions) || place !== undefined,
    deliveryDueMs: delivery ?? Infinity,
    fetchDueMs: fetch ?? Infinity,
  };
}

/** Changes to the hub's tables take turns at one row. `work` gets the place in the change log. */
export function exclusively<T>(
  pool: SqlPool,
  work: (sql: Sql, place: number | undefined) => Promise<T>,
): Promise<T> {
  return pool.transaction(async (sql) => {
    const [[seq] = []] = await sql.rows<[string | null]>(
      'SELECT seq FROM hub_state WHERE id = 1 FOR UPDATE',
    );
    return work(sql, seq == null ? undefined : Number(seq));
  });
}

export async function movePlace(sql: Sql, seq: number): Promise<void> {
  await sql.run('UPDATE hub_state SET seq = ? WHERE id = 1', [seq]);
}

/**
 * One process at a time claims all of the hub's jobs, which costs one write however many there
 * are. A claim lapses by the database's clock unless it is renewed.
 */
export class Claim {
  private readonly claimant = randomUUID();
  private heldUntil = 0;

  constructor(private readonly sql: Sql) {}

  get held(): boolean {
    return performance.now() < this.heldUntil;
  }

  async take(): Promise<boolean> {
    const askedAt = performance.now();
    if (this.heldUntil - askedAt > CLAIM_MS * 0.75) return true;
    const { affectedRows } = await this.sql.run(
      'UPDATE hub_state SET claimant = ?, ' +
        `claimed_until = UTC_TIMESTAMP(3) + INTERVAL ${CLAIM_MS * 1000} MICROSECOND ` +
        'WHERE id = 1 AND (claimant IS NULL OR claimant = ? OR claimed_until < UTC_TIMESTAMP(3))',
      [this.claimant, this.claimant],
    );
    this.heldUntil = affectedRows > 0 ? askedAt + CLAIM_MS : 0;
    return this.held;
  }

  async release(): Promise<void> {
    if (!this.held) return;
    this.heldUntil = 0;
    await this.sql.run('UPDATE hub_state SET claimant = NULL WHERE id = 1 AND claimant = ?', [
      this.claimant,
    ]);
  }
}
