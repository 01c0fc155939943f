import type { LogEntry } from '../../store/log/log.js';
import type { Sql, SqlPool } from '../../store/sql/pool.js';

/** How far a phase has come: up to two ids. Both start below every id. */
export type Place = [bigint, bigint];

export const START: Place = [-1n, -1n];

export interface Turn {
  /** A transaction that holds the lock on the account's state. */
  sql: Sql;
  account: bigint;
  place: Place;
  hubPool: SqlPool;
}

/** As much of a turn as it takes to read. */
export type Reading = Omit<Turn, 'hubPool'>;

export interface Advance {
  /** Absent once the phase is over. */
  next?: Place;
  entry?: LogEntry;
}

/** Does a bounded piece of work, which is safe to do again. Only its log entry reaches a cache. */
export type Phase = (turn: Turn) => Promise<Advance>;

export const placeAt = (id: bigint | undefined): Place | undefined =>
  id === undefined ? undefined : [id, -1n];

export const selectIds = async (sql: Sql, query: string): Promise<bigint[]> =>
  (await sql.rows<[string]>(query)).map(([id]) => BigInt(id));
