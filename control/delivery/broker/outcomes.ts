import type { Outcome } from '../../store/log/commit.js';
import { ApiError } from '../../base/errors.js';
import { readInSlices, runLater } from '../../store/sql/connection/pipeline.js';
import type { Sql } from '../../store/sql/pool.js';
import { IDS_PER_STATEMENT } from '../../store/sql/limits.js';
import { TICKET_LIFE_MS } from './ticket.js';

const PRUNED_AT_ONCE = 20_000;

/** The ids of a ticket's posts, in order, or its refusal. */
export type PostOutcome = Outcome<bigint[]>;

const binary = (ticket: string): Buffer => Buffer.from(ticket, 'hex');

export async function readOutcome(sql: Sql, ticket: string): Promise<PostOutcome | undefined> {
  const [row] = await sql.rows<[string | null, number, number, string]>(
    'SELECT post_ids, error_status, error_code, error_message FROM post_outcomes WHERE ticket = ?',
    [binary(ticket)],
  );
  if (!row) return undefined;
  const [ids, status, code, message] = row;
  if (ids === null) return { refusal: new ApiError(status, code, message) };
  return { value: ids === '' ? [] : ids.split(',').map(BigInt) };
}

/** Those of the tickets that have an outcome. */
export async function readDecided(sql: Sql, tickets: readonly string[]): Promise<Set<string>> {
  const decided = new Set<string>();
  await readInSlices(sql, tickets, IDS_PER_STATEMENT, async (slice) => {
    const rows = await sql.rows<[Buffer]>(
      'SELECT ticket FROM post_outcomes FORCE INDEX (PRIMARY) WHERE ticket IN (?)',
      [slice.map(binary)],
    );
    for (const [ticket] of rows) decided.add(ticket.toString('hex'));
  });
  return decided;
}

export async function saveOutcomes(sql: Sql, outcomes: Map<string, PostOutcome>): Promise<void> {
  if (outcomes.size === 0) return;
  const now = Date.now();
  const rows = Array.from(outcomes, ([ticket, outcome]) => {
    if ('value' in outcome) return [binary(ticket), now, outcome.value.join(), null, null, null];
    const { status, code, message } = outcome.refusal;
    return [binary(ticket), now, null, status, code, message];
  });
  await runLater(
    sql,
    'INSERT INTO post_outcomes ' +
      '(ticket, created_ms, post_ids, error_status, error_code, error_message) VALUES ?',
    [rows],
  );
}

/** Only for a caller who knows that no message with so old an outcome can be delivered again. */
export async function pruneOutcomes(sql: Sql): Promise<void> {
  await sql.run('DELETE FROM post_outcomes WHERE created_ms < ? ORDER BY created_ms LIMIT ?', [
    Date.now() - TICKET_LIFE_MS,
    PRUNED_AT_ONCE,
  ]);
}
