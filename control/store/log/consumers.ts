// Who follows the change log. They are declared here, and not by whatever runs in this process,
// since pruning must also wait for a consumer that runs elsewhere, or is down.
import type { Sql, SqlPool } from '../sql/pool.js';
import { MAIN_TABLES, type SiteTables } from '../sql/site.js';
import { moveFeedStart, readLastWithChanges } from './feed-start.js';
import {
  isPrunedPast,
  KEPT_MS,
  readLog,
  readLogMarks,
  type ENTRIES,
  type LogEntry,
} from './log.js';

interface Declaration {
  reads: keyof typeof ENTRIES;
  /** Of a stretch, if less than usual. */
  mostBytes?: number;
  /**
   * The column that has the last log number it is done with, in row 1 of the table; or NULL while
   * it needs no entry. Without one, its place is in memory, and pruning does not wait for it.
   */
  stored?: { column: string; table: (site: SiteTables) => string };
}

const ofSite = (column: string) => ({ column, table: ({ state }: SiteTables) => state });

const CONSUMERS = {
  settler: { reads: 'all', stored: ofSite('settled_seq') },
  fanout: { reads: 'events', stored: ofSite('delivered_seq') },
  sweeps: { reads: 'deletes', stored: ofSite('unswept_seq') },
  hub: { reads: 'events', stored: { column: 'seq', table: () => 'hub_state' } },
  // A mention of a few bytes makes several rows, and a line in the notifier's own entry.
  notifier: {
    reads: 'notable',
    mostBytes: 200_000,
    stored: { column: 'seq', table: () => 'notifier_state' },
  },
  streams: { reads: 'events', stored: undefined },
} satisfies Record<string, Declaration>;

type Name = keyof typeof CONSUMERS;
type StoredName = { [N in Name]: (typeof CONSUMERS)[N]['stored'] extends object ? N : never }[Name];

export interface Consumer<T> {
  name: Name;
  /** The last log number that it has taken. */
  place: number;
  /** Takes the next entries, which may be none. Its place is then `end`. */
  take(entries: LogEntry[], end: number): T | Promise<T>;
  /** Runs instead, if entries after the place are pruned. Without it, they are passed over. */
  overtaken?: () => Promise<T>;
}

const PRUNED_AT_ONCE = 5000;

/** Gives the consumer one bounded stretch of the log, up to `through` at most. */
export async function consume<T>(sql: Sql, consumer: Consumer<T>, through: number): Promise<T> {
  const { name, place, overtaken } = consumer;
  const { reads, mostBytes }: Declaration = CONSUMERS[name];
  const { entries, end } = await readLog(sql, place, through, reads, { mostBytes });
  // Pruning takes the oldest first, so it has taken nothing that follows an entry which was read.
  const mayHaveGap = entries[0]?.seq !== place + 1;
  if (overtaken && mayHaveGap && (await isPrunedPast(sql, place))) return overtaken();
  return consumer.take(entries, end);
}

/**
 * For a consumer whose work is in SQL: one stretch, in a transaction that also moves its place, so
 * that each entry is taken once. Gives the new place, if it has one.
 */
export function consumeOnce(
  pool: SqlPool,
  tables: SiteTables,
  name: StoredName,
  take: (sql: Sql, entries: LogEntry[]) => Promise<void>,
): Promise<number | undefined> {
  const { column, table } = CONSUMERS[name].stored;
  return pool.transaction(async (sql) => {
    const [[place] = []] = await sql.rows<[string | null]>(
      `SELECT ${column} FROM ${table(tables)} WHERE id = 1 FOR UPDATE`,
    );
    if (place == null) return undefined;
    const takeAndMove = async (entries: LogEntry[], end: number): Promise<number> => {
      // First, since `take` may end with the log's lock.
      await sql.run(`UPDATE ${table(tables)} SET ${column} = ? WHERE id = 1`, [end]);
      await take(sql, entries);
      return end;
    };
    const { seq: head } = await readLogMarks(sql);
    return consume(sql, { name, place: Number(place), take: takeAndMove }, head);
  });
}

/** SQL for the lowest stored place at a site. */
export function slowestPlaceSql(tables: SiteTables, except: readonly Name[] = []): string {
  const places = Object.entries(CONSUMERS).flatMap(([name, { stored }]) =>
    stored && !except.includes(name as Name)
      ? `(SELECT COALESCE(c.${stored.column}, ${Number.MAX_SAFE_INTEGER}) ` +
        `FROM ${stored.table(tables)} c WHERE c.id = 1)`
      : [],
  );
  return `LEAST(${places.join()})`;
}

/**
 * Removes a bounded number of entries that are old, and that every consumer is done with. The places
 * of other sites are on their own servers: a site that is overtaken leaps.
 */
export async function pruneLog(sql: Sql, tables = MAIN_TABLES, keptMs = 0): Promise<void> {
  const [row] = await sql.rows<[string | null]>(
    'SELECT MAX(seq) FROM (SELECT seq, created_ms FROM change_log ORDER BY seq LIMIT ?) oldest ' +
      `WHERE created_ms < ? AND seq <= ${slowestPlaceSql(tables)}`,
    [PRUNED_AT_ONCE, Date.now() - Math.max(keptMs, KEPT_MS)],
  );
  if (!row?.[0]) return;
  const through = Number(row[0]);
  const lost = await readLastWithChanges(sql, through);
  if (lost) await moveFeedStart(sql, lost);
  await sql.run('DELETE FROM change_log WHERE seq <= ?', [through]);
}
