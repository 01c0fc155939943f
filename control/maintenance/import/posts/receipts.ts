// A receipt says that a row was imported once. It outlives the post, so that no later run brings
// a deleted post back.
import { createHash } from 'node:crypto';
import { slices } from '../../../base/concurrency/batcher.js';
import type { Sql } from '../../../store/sql/pool.js';
import { msOf, type PostRow } from './read.js';
import { selectFor } from './stored.js';

const ROWS_PER_STATEMENT = 10_000;

// Receipts are stored, so what goes into them never changes.
const digest = (...parts: (bigint | number | string | undefined)[]): string =>
  createHash('sha256')
    .update(JSON.stringify(parts.map((part) => part?.toString())))
    .digest()
    .toString('hex', 0, 16);

/** The receipt of a row that has an id. */
export function receiptById({ author, externalId, skeinId }: PostRow): string | undefined {
  if (externalId !== undefined) return digest(author, externalId);
  return skeinId === undefined ? undefined : digest(author, 'skein', skeinId);
}

/** Gives each row's receipt. The rows must come in order of time. */
export function receiptMaker(): (row: PostRow) => string {
  const twins = new Map<string, number>();
  let lastMs = -1;
  return (row) => {
    const byId = receiptById(row);
    if (byId) return byId;
    const { author, text, data, replyTo, repostOf } = row;
    const ms = msOf(row);
    if (ms !== lastMs) twins.clear();
    lastMs = ms;
    // Identical rows are so many posts, told apart by their number.
    const content = digest(author, ms, text, data, replyTo, repostOf);
    const earlier = twins.get(content) ?? 0;
    twins.set(content, earlier + 1);
    return earlier === 0 ? content : digest(content, 'twin', earlier);
  };
}

export async function readReceipts(sql: Sql, receipts: readonly string[]): Promise<Set<string>> {
  const rows = await selectFor<[Buffer]>(
    sql,
    receipts.map((hex) => `x'${hex}'`),
    (some) => `SELECT receipt FROM imported_posts WHERE receipt IN (${some.join()})`,
  );
  return new Set(rows.map(([receipt]) => receipt.toString('hex')));
}

export async function saveReceipts(sql: Sql, receipts: readonly string[]): Promise<void> {
  for (const slice of slices(receipts.toSorted(), ROWS_PER_STATEMENT)) {
    const rows = slice.map((hex) => `(x'${hex}')`);
    await sql.run(`INSERT INTO imported_posts (receipt) VALUES ${rows.join()}`);
  }
}
