import type { Sql } from '../pool.js';

const LISTS_AT_ONCE = 20_000;
/** Together they bound a statement's rows. */
const [POSITIONS_PER_STRETCH, STRETCHES_AT_ONCE] = [100, 100];

/** Conditions on `entries` that cover every list of mutes. */
async function* stretchesOfMutes(sql: Sql): AsyncGenerator<string> {
  for (let after = '-1'; ;) {
    const [[last] = []] = await sql.rows<[string | null]>(
      'SELECT MAX(owner) FROM (SELECT owner FROM lists FORCE INDEX (PRIMARY) ' +
        `WHERE owner > ${after} ORDER BY owner LIMIT ${LISTS_AT_ONCE}) piece`,
    );
    if (last == null) return;
    const lists = await sql.rows<[string, string, string]>(
      'SELECT owner, oldest_pos, newest_pos FROM lists FORCE INDEX (PRIMARY) ' +
        `WHERE owner > ${after} AND owner <= ${last} AND kind = 'M' AND total > 0`,
    );
    for (const [owner, oldest, newest] of lists) {
      for (let low = Number(oldest); low <= Number(newest); low += POSITIONS_PER_STRETCH) {
        yield `owner = ${owner} AND kind = 'M' AND pos >= ${low} AND pos < ${low + POSITIONS_PER_STRETCH}`;
      }
    }
    after = last;
  }
}

async function fillHolders(sql: Sql): Promise<void> {
  const stretches: string[] = [];
  const copy = () =>
    sql.run(
      'INSERT IGNORE INTO holders (id, kind, owner) SELECT id, kind, owner ' +
        `FROM entries FORCE INDEX (PRIMARY) WHERE ${stretches.splice(0).join(' OR ')}`,
    );
  for await (const stretch of stretchesOfMutes(sql)) {
    if (stretches.push(stretch) === STRETCHES_AT_ONCE) await copy();
  }
  if (stretches.length > 0) await copy();
}

export const holders = [
  // The rows of `entries` by id, for the few kinds that need it. An index would tax them all.
  `CREATE TABLE IF NOT EXISTS holders (
    id BIGINT NOT NULL,
    kind VARBINARY(32) NOT NULL,
    owner BIGINT NOT NULL,
    PRIMARY KEY (id, kind, owner)
  ) ENGINE = InnoDB`,

  fillHolders,
];
