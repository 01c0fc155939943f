import { readFormerFollowers } from '../../social/graph/former-followers.js';
import type { Change, PostEvent } from '../../store/log/log.js';
import { slices } from '../../base/concurrency/batcher.js';
import { Kind } from '../../store/lists/list.js';
import type { Sql } from '../../store/sql/pool.js';

const SCANNED_AT_ONCE = 20_000;
const ENTRIES_AT_ONCE = 50;

/** The last log number, up to `through`, before the id was drawn; or else the log's start. */
export async function findSeqBefore(sql: Sql, id: bigint, through: number): Promise<number> {
  const [[oldest] = []] = await sql.rows<[string | null]>('SELECT MIN(seq) FROM change_log');
  let low = oldest ? Math.min(Number(oldest) - 1, through) : through;
  let high = through;
  // Most clients were away only briefly, so the search starts from the end.
  for (let reach = 4; low < high; reach *= 4) {
    const probe = Math.max(Math.ceil((low + high) / 2), high - reach);
    const [row] = await sql.rows<[seq: string, lastId: string]>(
      "SELECT seq, JSON_UNQUOTE(JSON_EXTRACT(CONVERT(body USING ascii), '$.lastId')) " +
        'FROM change_log WHERE seq > ? AND seq <= ? AND has_events = 1 ORDER BY seq DESC LIMIT 1',
      [low, probe],
    );
    if (row && BigInt(row[1]) >= id) high = Number(row[0]) - 1;
    else low = probe;
  }
  return low;
}

/** The reader, and those of the authors whom the reader follows, or last did, and has not muted. */
async function readHeard(sql: Sql, reader: string, authors: string[]): Promise<Set<string>> {
  const former = await readFormerFollowers(sql, authors, new Set([reader]));
  const heard = new Set([reader, ...former.keys()]);
  for (const slice of slices([...new Set(authors)], 900)) {
    const rows = await sql.rows<[string]>(
      'SELECT f.id FROM entries f FORCE INDEX (by_id) LEFT JOIN entries m FORCE INDEX (by_id) ' +
        `ON m.owner = f.owner AND m.kind = '${Kind.mutes}' AND m.id = f.id ` +
        `WHERE f.owner = ${reader} AND f.kind = '${Kind.friends}' AND f.id IN (${slice.join()}) ` +
        'AND m.id IS NULL',
    );
    for (const [id] of rows) heard.add(id);
  }
  return heard;
}

/** A reader's deletes in a bounded stretch of the log, and the log number at which it ends. */
export async function readDeletes(
  sql: Sql,
  reader: string,
  { after, through }: { after: number; through: number },
): Promise<{ deletes: PostEvent[]; end: number }> {
  const scanned = Math.min(through, after + SCANNED_AT_ONCE);
  const rows = await sql.rows<[string, Buffer]>(
    'SELECT seq, body FROM change_log WHERE seq > ? AND seq <= ? AND has_events = 1 ' +
      `AND body LIKE '%"delete"%' ORDER BY seq LIMIT ?`,
    [after, scanned, ENTRIES_AT_ONCE],
  );
  const deletes = rows
    .flatMap(([, body]) => (JSON.parse(body.toString()) as Change).events ?? [])
    .filter(({ type }) => type === 'delete');
  const heard = await readHeard(
    sql,
    reader,
    deletes.map(({ author }) => author),
  );
  return {
    deletes: deletes.filter(({ author }) => heard.has(author)),
    end: Number(rows[ENTRIES_AT_ONCE - 1]?.[0] ?? scanned),
  };
}
