import { slices } from '../../base/concurrency/batcher.js';
import { forbidden, notFound, type ApiError } from '../../base/errors.js';
import type { Sql } from '../sql/pool.js';
import { IDS_PER_STATEMENT } from '../sql/limits.js';

/**
 * Those of the ids that are suspended or erased, or on their way there or back. The answer holds
 * until the commit once the transaction has locked the log, or any graph list of each id.
 */
export async function readWithheld(sql: Sql, ids: Iterable<bigint>): Promise<Set<bigint>> {
  const withheld = new Set<bigint>();
  for (const slice of slices([...new Set(ids)], IDS_PER_STATEMENT)) {
    const rows = await sql.rows<[string]>(
      `SELECT id FROM withheld_accounts WHERE id IN (${slice.join()})`,
    );
    for (const [id] of rows) withheld.add(BigInt(id));
  }
  return withheld;
}

export const withheldFromWrites = (id: bigint): ApiError =>
  forbidden(`User ${id} is suspended or erased.`, 64);

export const withheldFromReads = (id: bigint): ApiError =>
  notFound(`User ${id} is suspended or erased.`, 50);
