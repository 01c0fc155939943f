import { InnerKind, Kind } from '../../store/lists/list.js';
import type { ListChange, PostEvent } from '../../store/log/log.js';
import { readInSlices, runLater } from '../../store/sql/connection/pipeline.js';
import type { Sql } from '../../store/sql/pool.js';
import { isChannelSource } from '../channels/names.js';
import type { Account } from '../visibility/accounts.js';
import { IDS_PER_STATEMENT } from '../../store/sql/limits.js';

/** An author, or a channel as a source. */
export interface Author extends Account {
  protected?: boolean;
  followers: number;
  posts: number;
  /** Of the author's list of posts, which has a row in `lists` but no entries. */
  version: number;
  /** Set while followers pull this author: the id above which nothing was pushed. */
  pulledSince?: bigint;
}

export async function readAuthors(sql: Sql, ids: readonly bigint[]): Promise<Map<bigint, Author>> {
  const authors = new Map(
    ids.map((id): [bigint, Author] => [id, { id, followers: 0, posts: 0, version: 0 }]),
  );
  await readInSlices(sql, [...authors.keys()], IDS_PER_STATEMENT, async (slice) => {
    const channels = slice.filter(isChannelSource).map((source) => -source);
    const rows = await sql.rows<[string, Buffer | null, string | null, string]>(
      'SELECT owner, kind, total, version FROM lists FORCE INDEX (PRIMARY) ' +
        `WHERE owner IN (${slice.join()}) AND kind IN ('${Kind.followers}', '${InnerKind.outbox}') ` +
        `UNION ALL SELECT id, NULL, since_id, 0 FROM pulled_authors WHERE id IN (${slice.join()}) ` +
        `UNION ALL SELECT id, NULL, NULL, 1 FROM users WHERE id IN (${slice.join()}) AND protected ` +
        `UNION ALL SELECT id, NULL, NULL, 0 FROM withheld_accounts WHERE id IN (${slice.join()})` +
        (channels.length === 0
          ? ''
          : ` UNION ALL SELECT -owner, kind, total, 0 FROM lists WHERE owner IN (${channels.join()}) AND kind = '${Kind['channel-followers']}'`),
    );
    for (const [id, kind, value, version] of rows) {
      const author = authors.get(BigInt(id)) as Author;
      if (value === null) author[Number(version) === 1 ? 'protected' : 'withheld'] = true;
      else if (kind === null) author.pulledSince = BigInt(value);
      else if (kind.toString() !== InnerKind.outbox) author.followers = Number(value);
      else Object.assign(author, { posts: Number(value), version: Number(version) });
    }
  });
  return authors;
}

export async function saveAuthors(sql: Sql, authors: readonly Author[]): Promise<void> {
  const rows = authors.map(
    (one) => `(${one.id},'${InnerKind.outbox}',${one.version},${one.posts})`,
  );
  await runLater(
    sql,
    `INSERT INTO lists (owner, kind, version, total) VALUES ${rows.join()} ` +
      'ON DUPLICATE KEY UPDATE version = VALUES(version), total = VALUES(total)',
  );
}

export async function saveMode(sql: Sql, { id, pulledSince }: Author): Promise<void> {
  await runLater(
    sql,
    pulledSince === undefined
      ? `DELETE FROM pulled_authors WHERE id = ${id}`
      : `INSERT INTO pulled_authors (id, since_id) VALUES (${id}, ${pulledSince})`,
  );
}

/**
 * Changes each owner's count of posts by `each` for every row, and has their outboxes rebuilt, with
 * the inboxes that the rows may be in. An id of undefined is in no inbox. Needs the log's lock.
 */
export async function recountAuthors(
  sql: Sql,
  rows: readonly { owner: bigint; id?: bigint }[],
  each: number,
) {
  const authors = await readAuthors(
    sql,
    rows.map(({ owner }) => owner),
  );
  const pushed = new Set<bigint>();
  for (const { owner, id } of rows) {
    const author = authors.get(owner) as Author;
    author.posts += each;
    if (id !== undefined && id <= (author.pulledSince ?? id)) pushed.add(owner);
  }
  const lists: ListChange[] = [];
  const events: PostEvent[] = [];
  for (const author of authors.values()) {
    const push = pushed.has(author.id);
    lists.push([InnerKind.outbox, String(author.id), ++author.version]);
    events.push({ type: 'rebuild', author: String(author.id), id: '0', flags: 0, push });
  }
  if (authors.size > 0) await saveAuthors(sql, [...authors.values()]);
  return { lists, events };
}
