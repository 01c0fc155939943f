import { inPieces, type Fill } from './fills.js';

/** An author's rows learn which post each repost repeats, and which other user each reply answers. */
export const fillLinks: Fill = async (sql, after, last) => {
  if (last === undefined) return;
  await sql.run(
    'UPDATE posts p FORCE INDEX (PRIMARY) STRAIGHT_JOIN timelines t FORCE INDEX (PRIMARY) ' +
      "ON t.owner = p.author AND t.kind IN ('P', 'p') AND t.id = p.id " +
      'SET t.link = COALESCE(p.original_id, p.reply_to_user) ' +
      `WHERE p.id > ${after} AND p.id <= ${last} AND (p.original_id IS NOT NULL OR p.reply_to_user <> p.author)`,
  );
};

export const channelsAndLists = [
  // `channels` is a JSON array of names. `closed_in` is the id of the one, if that is closed.
  'ALTER TABLE posts ADD COLUMN channels TEXT, ADD COLUMN channels_only TINYINT, ADD COLUMN closed_in BIGINT',
  'ALTER TABLE timelines ADD COLUMN link BIGINT',
  'ALTER TABLE log_head ADD COLUMN linked_id BIGINT NOT NULL DEFAULT -1, ' +
    'ADD COLUMN tagged_id BIGINT NOT NULL DEFAULT -1',

  // An id is a hash of the name. In `timelines`, `pulled_authors` and an outbox's row it is negated.
  `CREATE TABLE IF NOT EXISTS channels (
    id BIGINT NOT NULL PRIMARY KEY,
    name VARCHAR(161) NOT NULL,
    closed TINYINT NOT NULL DEFAULT 0
  ) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin`,

  `CREATE TABLE IF NOT EXISTS curated_lists (
    id BIGINT NOT NULL PRIMARY KEY,
    owner BIGINT NOT NULL,
    is_public TINYINT NOT NULL,
    name VARCHAR(100) NOT NULL,
    description VARCHAR(500) NOT NULL,
    created_ms BIGINT NOT NULL,
    KEY by_owner (owner, id)
  ) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin`,

  inPieces('linked_id', fillLinks),
];
