export const looksAndErasedFollows = [
  // Who followed an erased account, `id`, and had not muted it. Their streams may still be owed its
  // deletes, so a row stays until the change log is pruned past `seq`.
  `CREATE TABLE IF NOT EXISTS erased_follows (
    id BIGINT NOT NULL,
    owner BIGINT NOT NULL,
    seq BIGINT NOT NULL,
    PRIMARY KEY (id, owner),
    KEY by_seq (seq)
  ) ENGINE = InnoDB`,

  // Hashes of what a screen name looks like. Not unique, since names from before may look alike.
  // 0 until they are computed, and then NULL for a user with no screen name.
  'ALTER TABLE users ADD COLUMN look BIGINT DEFAULT 0, ADD COLUMN lower_look BIGINT DEFAULT 0, ' +
    'ADD KEY by_look (look), ADD KEY by_lower_look (lower_look)',
];
