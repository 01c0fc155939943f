import { listCondition } from '../../store/lists/list.js';
import type { Sql } from '../../store/sql/pool.js';
import { offeredTo } from '../../social/visibility/home.js';
import type { Deliveries } from './inboxes.js';
import type { Piece } from './tasks.js';

export interface Audience {
  deliveries: Deliveries;
  /** For each piece: its last follower's position, if there may be more. */
  ends: (number | undefined)[];
}

/**
 * Reads the pieces' followers, and gathers what each is due into one delivery. It does not ask who
 * hides whom: an inbox knows its hidden users, and the merge leaves their records out.
 */
export async function readAudience(sql: Sql, pieces: readonly Piece[]): Promise<Audience> {
  // One row a piece: the driver takes longer over a row than memcached does over a delivery.
  const selects = pieces.map(
    ({ push, followers }, index) =>
      `SELECT ${index}, MAX(pos), GROUP_CONCAT(id) FROM (` +
      'SELECT pos, id FROM entries FORCE INDEX (PRIMARY) ' +
      `WHERE ${listCondition(offeredTo(push.author))} ` +
      `AND pos > ${push.after} ORDER BY pos LIMIT ${followers}) piece`,
  );
  type Row = [piece: number, end: string | null, readers: Buffer | string | null];
  const audience: Audience = { deliveries: new Map(), ends: [] };
  const { deliveries, ends } = audience;
  for (const [index, end, text] of await sql.rows<Row>(selects.join(' UNION ALL '))) {
    const { push, followers } = pieces[index] as Piece;
    const readers = text?.toString().split(',').map(BigInt) ?? [];
    if (readers.length === followers) ends[index] = Number(end);
    for (const reader of readers) {
      const earlier = deliveries.get(reader);
      if (!deliveries.has(reader)) deliveries.set(reader, push.records);
      else
        deliveries.set(reader, earlier && push.records && Buffer.concat([earlier, push.records]));
    }
  }
  return audience;
}
