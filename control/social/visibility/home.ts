import { InnerKind, Kind } from '../../store/lists/list.js';
import type { Sql } from '../../store/sql/pool.js';

/** The people who shape a reader's home. Nobody hidden is pushed or pulled. */
export interface Circle {
  /** Only those who have posts. */
  pushed: bigint[];
  pulled: bigint[];
  hidden: Set<bigint>;
}

/** A change to one of a user's lists of these kinds changes that user's home. */
export const CIRCLE_KINDS: readonly string[] = [Kind.friends, Kind.mutes, Kind.bars];

/** Muted, blocked or blocking. */
export async function readHidden(sql: Sql, reader: bigint): Promise<Set<bigint>> {
  const rows = await sql.rows<[string]>(
    'SELECT id FROM entries FORCE INDEX (by_id) ' +
      `WHERE owner = ${reader} AND kind IN ('${Kind.mutes}', '${Kind.bars}')`,
  );
  return new Set(rows.map(([id]) => BigInt(id)));
}

export async function readCircle(sql: Sql, reader: bigint): Promise<Circle> {
  const circle: Circle = { pushed: [], pulled: [], hidden: await readHidden(sql, reader) };
  const rows = await sql.rows<[id: string, pulled: string | null]>(
    'SELECT f.id, p.id FROM entries f FORCE INDEX (by_id) ' +
      `STRAIGHT_JOIN lists l ON l.owner = f.id AND l.kind = '${InnerKind.outbox}' ` +
      'LEFT JOIN pulled_authors p ON p.id = f.id ' +
      `WHERE f.owner = ${reader} AND f.kind = '${Kind.friends}' AND (l.size > 0 OR p.id IS NOT NULL)`,
  );
  for (const [text, pulled] of rows) {
    const id = BigInt(text);
    if (!circle.hidden.has(id)) (pulled === null ? circle.pushed : circle.pulled).push(id);
  }
  return circle;
}
