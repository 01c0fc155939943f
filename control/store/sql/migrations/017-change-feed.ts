export const changeFeed = [
  'ALTER TABLE change_log ADD COLUMN has_changes TINYINT NOT NULL DEFAULT 0',
  'ALTER TABLE change_log ADD KEY with_changes (has_changes, seq)',

  `CREATE TABLE IF NOT EXISTS change_feed_start (
    id TINYINT NOT NULL PRIMARY KEY,
    seq BIGINT NOT NULL,
    created_ms BIGINT NOT NULL
  ) ENGINE = InnoDB`,

  // Earlier entries lack some facts.
  'INSERT IGNORE INTO change_feed_start (id, seq, created_ms) SELECT 1, seq, 0 FROM log_head WHERE id = 1',

  `CREATE TABLE IF NOT EXISTS running_imports (
    id VARBINARY(36) NOT NULL PRIMARY KEY,
    kind VARCHAR(64) NOT NULL,
    beat_ms BIGINT NOT NULL
  ) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin`,
];
