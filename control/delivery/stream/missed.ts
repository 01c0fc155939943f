import { KEPT_MS, SCANNED_AT_ONCE, type Change, type PostEvent } from '../../store/log/log.js';
import type { Sql } from '../../store/sql/pool.js';
import { readAudiences } from './audience.js';

const ENTRIES_AT_ONCE = 50;

/**
 * The last log number, up to `through`, before the id was drawn. It goes back no further than every
 * log is kept, or each client that was away overnight would search all that the change feed keeps.
 */
export async function findSeqBefore(sql: Sql, id: bigint, through: number): Promise<number> {
  const [[oldest, lastMs] = []] = await sql.rows<(string | null)[]>(
    'SELECT MIN(seq), (SELECT created_ms FROM change_log WHERE seq = ?) FROM change_log',
    [through],
  );
  const horizonMs = Number(lastMs ?? Date.now()) - KEPT_MS;
  let low = oldest ? Math.min(Number(oldest) - 1, through) : through;
  let high = through;
  // Most clients were away only briefly, so the search starts from the end.
  for (let reach = 4; low < high; reach *= 4) {
    const probe = Math.max(Math.ceil((low + high) / 2), high - reach);
    const [row] = await sql.rows<[seq: string, lastId: string, createdMs: string]>(
      "SELECT seq, JSON_UNQUOTE(JSON_EXTRACT(CONVERT(body USING ascii), '$.lastId')), created_ms " +
        'FROM change_log WHERE seq > ? AND seq <= ? AND (has_events = 1 OR created_ms < ?) ' +
        'ORDER BY seq DESC LIMIT 1',
      [low, probe, horizonMs],
    );
    if (row && Number(row[2]) >= horizonMs && BigInt(row[1]) >= id) high = Number(row[0]) - 1;
    else low = probe;
  }
  return low;
}

/** A reader's deletes and edits in a bounded stretch of the log, and the log number at which it ends. */
export async function readMissed(
  sql: Sql,
  reader: string,
  { after, through }: { after: number; through: number },
): Promise<{ events: PostEvent[]; end: number }> {
  const scanned = Math.min(through, after + SCANNED_AT_ONCE);
  const rows = await sql.rows<[string, Buffer]>(
    'SELECT seq, body FROM change_log WHERE seq > ? AND seq <= ? AND has_events = 1 ' +
      `AND (body LIKE '%"delete"%' OR body LIKE '%"edit"%') ORDER BY seq LIMIT ?`,
    [after, scanned, ENTRIES_AT_ONCE],
  );
  const events = rows
    .flatMap(([, body]) => (JSON.parse(body.toString()) as Change).events ?? [])
    .filter(({ type }) => type === 'delete' || type === 'edit');
  const audiences = await readAudiences(sql, events, new Set([reader]));
  return {
    events: events.filter((_, index) => audiences[index]?.length),
    end: Number(rows[ENTRIES_AT_ONCE - 1]?.[0] ?? scanned),
  };
}
