import { slices } from '../../../base/concurrency/batcher.js';
import { IDS_PER_STATEMENT } from '../limits.js';
import { inPieces, type Fill } from './fills.js';

/** The names under which users were mentioned were not kept, so today's stand in for them. */
export const fillMentionNames: Fill = async (sql, after, last) => {
  if (last === undefined) return;
  const posts = await sql.rows<[id: string, mentions: string]>(
    `SELECT id, mentions FROM posts FORCE INDEX (PRIMARY) WHERE id > ${after} AND id <= ${last} ` +
      "AND mentions IS NOT NULL AND (text LIKE '%@%' OR text LIKE '%＠%')",
  );
  const users = new Set(posts.flatMap(([, mentions]) => mentions.split(',')));
  const named = new Map<string, string>();
  for (const ids of slices([...users], IDS_PER_STATEMENT)) {
    const rows = await sql.rows<[string, string]>(
      `SELECT id, screen_name FROM users WHERE id IN (${ids.join()}) AND screen_name IS NOT NULL`,
    );
    for (const [id, name] of rows) named.set(id, `${id}:${name}`);
  }
  const rows = posts.map(([id, mentions]) => {
    const names = mentions.split(',').flatMap((user) => named.get(user) ?? []);
    return [id, 0, '', names.join() || null];
  });
  for (const some of slices(rows, 500)) {
    await sql.run(
      'INSERT INTO posts (id, author, text, mention_names) VALUES ? ' +
        'ON DUPLICATE KEY UPDATE mention_names = VALUES(mention_names)',
      [some],
    );
  }
};

export const edits = [
  // `mention_names` is as in "7:kim,9:bob". `pinned_tags` is a JSON array, like `channels`.
  'ALTER TABLE posts ADD COLUMN edited_ms BIGINT, ADD COLUMN mention_names TEXT, ADD COLUMN pinned_tags TEXT',
  'ALTER TABLE log_head ADD COLUMN named_id BIGINT NOT NULL DEFAULT -1',
  inPieces('named_id', fillMentionNames),
];
