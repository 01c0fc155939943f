import { setImmediate as nextTurn } from 'node:timers/promises';
import { listCondition } from '../../store/lists/list.js';
import { IDS_PER_CONCAT } from '../../store/sql/limits.js';
import type { Sql } from '../../store/sql/pool.js';
import { offeredTo } from '../../social/visibility/home.js';
import type { Deliveries, Delivery, Pause } from './inboxes.js';
import type { Share } from './roster.js';
import type { Piece } from './tasks.js';

interface Audience {
  deliveries: Deliveries;
  /** For each piece: its last follower's position, if there may be more. */
  ends: (number | undefined)[];
}

/** Other work gets a turn after this many. */
const READERS_AT_ONCE = 2000;

/** Each reader's records, push by push. They are joined only as they are sent. */
type Due = Map<string, (Buffer | undefined)[]>;

function* deliveriesOf(due: Due): Generator<Delivery> {
  for (const [reader, parts] of due) {
    if (!parts.every((part) => part !== undefined)) yield [BigInt(reader), undefined];
    else yield [BigInt(reader), parts.length === 1 ? parts[0] : Buffer.concat(parts)];
  }
}

/**
 * Reads the pieces' followers who are in the share, and gathers what each is due into one delivery.
 * It does not ask who hides whom: an inbox knows its hidden users, and the merge leaves their records out.
 */
export async function readAudience(
  sql: Sql,
  pieces: readonly Piece[],
  share: Share,
  pause: Pause = nextTurn,
): Promise<Audience> {
  const scanned = ({ followers }: Piece): number =>
    Math.min(followers * share.count, IDS_PER_CONCAT);
  // By a hash, since an application's ids may have a pattern in their low bits.
  const own =
    share.count === 1 ? 'id' : `IF(CRC32(id) % ${share.count} = ${share.index}, id, NULL)`;
  // One row a piece: the driver takes longer over a row than memcached does over a delivery.
  const selects = pieces.map(
    (piece, index) =>
      `SELECT ${index}, COUNT(*), MAX(pos), GROUP_CONCAT(${own}) AS readers FROM (` +
      'SELECT pos, id FROM entries FORCE INDEX (PRIMARY) ' +
      `WHERE ${listCondition(offeredTo(piece.push.author))} ` +
      `AND pos > ${piece.push.after} ORDER BY pos LIMIT ${scanned(piece)}) piece`,
  );
  type Row = [piece: number, count: string, end: string | null, readers: Buffer | string | null];
  const due: Due = new Map();
  const ends: Audience['ends'] = [];
  let gathered = 0;
  for (const [index, count, end, text] of await sql.rows<Row>(selects.join(' UNION ALL '))) {
    const piece = pieces[index] as Piece;
    if (Number(count) === scanned(piece)) ends[index] = Number(end);
    for (const reader of text?.toString().split(',') ?? []) {
      const parts = due.get(reader);
      if (parts) parts.push(piece.push.records);
      else due.set(reader, [piece.push.records]);
      if (++gathered % READERS_AT_ONCE === 0) await pause();
    }
  }
  // A delivery that fails is made again, from its first reader.
  return { deliveries: { [Symbol.iterator]: () => deliveriesOf(due) }, ends };
}
