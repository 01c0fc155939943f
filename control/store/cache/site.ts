import { unavailable } from '../../base/errors.js';
import type { Sql } from '../sql/pool.js';
import { MAIN_TABLES, type Site, type SiteTables } from '../sql/site.js';
import { withLayoutNoted, type CacheState } from './nodes/state.js';
import type { QueueState } from './view.js';

export interface SiteState {
  /** Of the site that the row belongs to. Undefined in the main schema. */
  name: string | undefined;
  revision: number;
  /** Undefined in a new database. */
  state: CacheState | undefined;
  /** The server that answered. */
  server: string;
  era: number;
  /** The history that the cache and the places belong to. Undefined for a new site. */
  history: string | undefined;
  settledSeq: number;
  shed: number;
  queue: Omit<QueueState, 'watermarkSince'>;
  log: {
    seq: number;
    /** When the newest entry was written, unless it is pruned. */
    writtenMs: number | undefined;
    lastId: bigint;
    events: number;
    history: string;
    /** Whether the history was drawn on the server that answered. */
    drawnHere: boolean;
  };
}

/** SQL about `log_head`. */
export const DRAWN_HERE = 'origin = CAST(@origin AS BINARY)';

type Text = Buffer | null;
type Digits = string | null;
type Row = [Text, Text, Text, string, string, Digits, string, Digits, ...unknown[]];

/** SQL for when a log entry was written. NULL if it is pruned. */
export const writtenMs = (seq: string): string =>
  `(SELECT created_ms FROM change_log WHERE seq = ${seq})`;

const optional = (value: unknown): number | undefined =>
  value === null ? undefined : Number(value);

/** The site's row and the log's head, of one moment. */
export async function readSite(sql: Sql, tables: SiteTables): Promise<SiteState> {
  const [row] = await sql.rows<Row>(
    `SELECT ${tables.state === MAIN_TABLES.state ? 'NULL' : 's.name'}, ` +
      's.cache, s.roster, s.watermark, h.last_id, s.history, h.history, s.unswept_seq, ' +
      `@server, ${writtenMs('h.seq')}, ` +
      `s.revision, s.era, s.settled_seq, h.seq, h.event_total, ${DRAWN_HERE}, ` +
      'h.event_total - s.delivered_events, s.delivered_seq, s.delivered_events, s.paused, s.retries, s.shed ' +
      `FROM ${tables.state} s, log_head h WHERE s.id = 1 AND h.id = 1`,
  );
  if (!row) throw unavailable('The database has no site state. Restart the service.');
  const [name, cache, roster, watermark, lastId, own, history, unswept, ...rest] = row;
  const [server, newest, ...numbers] = rest;
  const next = (): number => Number(numbers.shift());
  return {
    name: name?.toString(),
    state: cache ? withLayoutNoted(JSON.parse(cache.toString()) as CacheState) : undefined,
    server: String(server),
    history: own ?? undefined,
    revision: next(),
    era: next(),
    settledSeq: next(),
    log: {
      seq: next(),
      events: next(),
      drawnHere: next() === 1,
      lastId: BigInt(lastId),
      history,
      writtenMs: optional(newest),
    },
    queue: {
      roster: roster?.toString(),
      watermark: BigInt(watermark),
      unsweptSeq: optional(unswept),
      pending: next(),
      deliveredSeq: next(),
      deliveredEvents: next(),
      paused: next() !== 0,
      retries: next(),
    },
    shed: next(),
  };
}

/** False if another process has changed the state since `revision`. */
export async function saveCacheState(
  sql: Sql,
  tables: SiteTables,
  revision: number,
  state: CacheState,
): Promise<boolean> {
  const { affectedRows } = await sql.run(
    `UPDATE ${tables.state} SET revision = revision + 1, cache = ? WHERE id = 1 AND revision = ?`,
    [JSON.stringify(state), revision],
  );
  return affectedRows > 0;
}

/** The site's row of `site_state`. */
export class SiteRow {
  /** Set while the row is another site's. Nothing is trusted then. */
  mixUp: string | undefined;

  constructor(
    readonly sql: Sql,
    readonly site: Site,
  ) {}

  /** Another site's row would lead this one to that site's cache nodes and places in the log. */
  async read(): Promise<SiteState> {
    const { tables, schema, name } = this.site;
    const found = await readSite(this.sql, tables);
    this.mixUp =
      found.name === name
        ? undefined
        : `${schema} holds the state of the site ${found.name ?? '(none)'}, and this is ${String(name)}`;
    if (this.mixUp) throw unavailable(`${this.mixUp}. Run skein doctor.`);
    return found;
  }
}
