// A stream is owed the deletes of an author whom its reader followed until the author was withheld.
import { slices } from '../../base/concurrency/batcher.js';
import { Kind } from '../../store/lists/list.js';
import { readWithheld } from '../../store/lists/withheld.js';
import type { Sql } from '../../store/sql/pool.js';
import { IDS_PER_STATEMENT } from '../../store/sql/limits.js';

const PRUNED_AT_ONCE = 5000;

const unmutedIn = (table: string): string =>
  `NOT EXISTS (SELECT 1 FROM ${table} m ` +
  `WHERE m.owner = f.owner AND m.kind = '${Kind.mutes}' AND m.id = f.id)`;

const selectHiddenFollows = (where: string): string =>
  `SELECT id, owner FROM hidden_entries f WHERE kind = '${Kind.friends}' AND ${where} ` +
  `AND ${unmutedIn('entries')} AND ${unmutedIn('hidden_entries')}`;

/** Call it in the transaction that deletes an account's hidden entries, and before the mutes go. */
export async function keepErasedFollows(sql: Sql, account: bigint, kind: string, owners: bigint[]) {
  if (kind !== Kind.friends) return;
  const follows = await sql.rows<[string, string, string]>(
    `SELECT kept.*, seq FROM (${selectHiddenFollows(`id = ${account} AND owner IN (${owners.join()})`)}) kept, ` +
      'log_head WHERE log_head.id = 1',
  );
  if (follows.length === 0) return;
  await sql.run('INSERT IGNORE INTO erased_follows (id, owner, seq) VALUES ?', [follows]);
}

/** Removes a bounded number of those that no entry of the log can concern any more. */
export async function pruneErasedFollows(sql: Sql): Promise<void> {
  const [[oldest] = []] = await sql.rows<[string]>(
    'SELECT COALESCE((SELECT MIN(seq) FROM change_log), seq + 1) FROM log_head WHERE id = 1',
  );
  await sql.run(`DELETE FROM erased_follows WHERE seq < ${oldest ?? 0} LIMIT ${PRUNED_AT_ONCE}`);
}

/** For those of the authors who are withheld, the readers who followed and had not muted them. */
export async function readFormerFollowers(
  sql: Sql,
  authors: readonly string[],
  readers: Pick<ReadonlySet<string>, 'keys'>,
): Promise<Map<string, string[]>> {
  const followers = new Map<string, string[]>();
  const withheld = await readWithheld(sql, authors.map(BigInt));
  for (const ids of slices([...withheld], IDS_PER_STATEMENT)) {
    for (const owners of slices([...readers.keys()], IDS_PER_STATEMENT)) {
      const where = `id IN (${ids.join()}) AND owner IN (${owners.join()})`;
      // One statement, as an erasure may be moving the rows.
      const rows = await sql.rows<[string, string]>(
        `${selectHiddenFollows(where)} UNION SELECT id, owner FROM erased_follows WHERE ${where}`,
      );
      for (const [author, reader] of rows) {
        if (!followers.get(author)?.push(reader)) followers.set(author, [reader]);
      }
    }
  }
  return followers;
}
