import { unavailable } from '../errors.js';
import type { Sql } from '../sql/pool.js';
import type { CacheState } from './state.js';
import type { QueueState } from './view.js';

export interface Site {
  revision: number;
  /** Undefined in a new database. */
  state: CacheState | undefined;
  settledSeq: number;
  logHead: number;
  queue: Omit<QueueState, 'watermarkSince'>;
}

/** The site's row and the log's head, of one moment. */
export async function readSite(sql: Sql): Promise<Site> {
  const [row] = await sql.rows<[Buffer | null, Buffer | null, string, ...unknown[]]>(
    'SELECT s.cache, s.worker, s.watermark, s.revision, s.settled_seq, h.seq, ' +
      'h.events - s.delivered_events, s.delivered_seq, s.paused, s.retries, s.worker_beats ' +
      'FROM site_state s, log_head h WHERE s.id = 1 AND h.id = 1',
  );
  if (!row) throw unavailable('The database has no site state. Restart the service.');
  const [cache, worker, watermark, ...numbers] = row;
  const next = (): number => Number(numbers.shift());
  return {
    state: cache ? (JSON.parse(cache.toString()) as CacheState) : undefined,
    revision: next(),
    settledSeq: next(),
    logHead: next(),
    queue: {
      worker: worker?.toString(),
      watermark: BigInt(watermark),
      pending: next(),
      deliveredSeq: next(),
      paused: next() !== 0,
      retries: next(),
      beats: next(),
    },
  };
}

/** False if another process has changed the state since `revision`. */
export async function saveCacheState(
  sql: Sql,
  revision: number,
  state: CacheState,
): Promise<boolean> {
  const { affectedRows } = await sql.run(
    'UPDATE site_state SET revision = revision + 1, cache = ? WHERE id = 1 AND revision = ?',
    [JSON.stringify(state), revision],
  );
  return affectedRows > 0;
}
