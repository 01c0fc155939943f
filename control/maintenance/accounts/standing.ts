import { recountAuthors } from '../../social/posts/authors.js';
import { dropBlankProfile } from '../../social/users/profile-writer.js';
import type { AccountFact } from '../../store/log/facts.js';
import { appendWithEvents, lockLog, type LogEntry } from '../../store/log/log.js';
import { KIND_ROWS } from '../../store/lists/kinds.js';
import { lockLists, saveLists } from '../../store/lists/store.js';
import type { Sql } from '../../store/sql/pool.js';
import { START, type Place } from './phase.js';
import { ACTION_NAMES, ACTIONS, type State } from './plans.js';

/** A reaction checks its user under the log's lock instead. */
const CLOSED_KINDS = KIND_ROWS.filter(
  (kind) => kind.ownerIsUser && !kind.outlastsSuspension && !kind.named,
);

/** An action is one fact, logged as it takes effect: a restoration only at its end. */
const FACTS: Partial<Record<State, AccountFact>> = {
  suspending: 'suspend',
  active: 'restore',
  erasing: 'erase',
};

/** An account's row in `withheld_accounts`. */
export interface Standing {
  state: State;
  /** Absent before an action's first turn, and after its last. */
  phase?: string;
  place?: Place;
}

export async function readStanding(sql: Sql, id: bigint, lock = ''): Promise<Standing> {
  const [[state, progress] = []] = await sql.rows<[State, Buffer | null]>(
    `SELECT state, progress FROM withheld_accounts WHERE id = ${id} ${lock}`,
  );
  if (!state || !progress) return { state: state ?? 'active' };
  const [phase, ...place] = JSON.parse(progress.toString()) as string[];
  return { state, phase, place: place.map(BigInt) as Place };
}

export const lockStanding = (sql: Sql, id: bigint): Promise<Standing> =>
  readStanding(sql, id, 'FOR UPDATE');

/** An active account has no row to lock, so this gives it one, which the caller must then set. */
export async function claimStanding(sql: Sql, id: bigint): Promise<Standing> {
  const { affectedRows } = await sql.run(
    `INSERT INTO withheld_accounts (id, state) VALUES (${id}, 'restoring') ` +
      'ON DUPLICATE KEY UPDATE updated_ms = updated_ms + 1',
  );
  return affectedRows === 1 ? { state: 'active' } : readStanding(sql, id);
}

export async function saveStanding(sql: Sql, id: bigint, standing: Standing): Promise<void> {
  const { state, phase, place = START } = standing;
  if (state === 'active') {
    await sql.run(`DELETE FROM withheld_accounts WHERE id = ${id}`);
    return;
  }
  const progress = phase === undefined ? null : JSON.stringify([phase, ...place.map(String)]);
  const values = { state, progress, updated_ms: Date.now() };
  await sql.run(`INSERT INTO withheld_accounts SET id = ${id}, ? ON DUPLICATE KEY UPDATE ?`, [
    values,
    values,
  ]);
}

/**
 * Changes the state under every lock that a write naming the account takes before its check, so
 * each such write lies wholly before or after. The log entry outdates the account's cached values.
 */
export async function changeState(sql: Sql, id: bigint, state: State): Promise<LogEntry> {
  const locks = CLOSED_KINDS.map(({ letter }) => ({ kind: letter, owner: id }));
  const { all } = await lockLists(sql, { locks });
  // Locks the profile's row, and leaves none where there was none.
  await sql.run(`INSERT INTO users (id) VALUES (${id}) ON DUPLICATE KEY UPDATE id = id`);
  await dropBlankProfile(sql, id);
  for (const draft of all) draft.touch();
  await saveLists(sql, all);

  const head = await lockLog(sql);
  const outbox = await recountAuthors(sql, [{ owner: id }], 0);
  await saveStanding(sql, id, { state });
  const fact = FACTS[state];
  return appendWithEvents(sql, head, {
    facts: fact && [[fact, String(id)]],
    lists: [...all.map(({ change }) => change), ...outbox.lists],
    events: outbox.events,
    standings: [String(id)],
    withheld: state === 'active' ? undefined : String(id),
  });
}

/** Some accounts whose action nobody has advanced since that time. */
export async function readAbandoned(sql: Sql, sinceMs: number): Promise<[bigint, State][]> {
  const rows = await sql.rows<[string, State]>(
    'SELECT id, state FROM withheld_accounts FORCE INDEX (by_state) ' +
      'WHERE state IN (?) AND updated_ms < ? LIMIT 100',
    [ACTION_NAMES.map((action) => ACTIONS[action].during), sinceMs],
  );
  return rows.map(([id, state]) => [BigInt(id), state]);
}
