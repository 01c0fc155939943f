import { readWithheld } from '../../../store/lists/withheld.js';
import type { Sql } from '../../../store/sql/pool.js';
import type { Chunk } from './chunk.js';

const FEW = 1000;

/** The chunk's withheld users, and perhaps others. Mostly there are few, which one statement shows. */
export async function withheldIn(sql: Sql, { from, to }: Chunk): Promise<Set<bigint>> {
  const rows = await sql.rows<[string]>(`SELECT id FROM withheld_accounts LIMIT ${FEW}`);
  if (rows.length < FEW) return new Set(rows.map(([id]) => BigInt(id)));
  return readWithheld(sql, [...from, ...to]);
}
