export const postOutcomes = [
  // What became of each request that came through the broker: its posts' ids, or its refusal.
  // It holds nothing that a user wrote, so erasing an account need not touch it.
  `CREATE TABLE IF NOT EXISTS post_outcomes (
    ticket BINARY(16) NOT NULL PRIMARY KEY,
    created_ms BIGINT NOT NULL,
    post_ids TEXT,
    error_status SMALLINT,
    error_code SMALLINT,
    error_message TEXT,
    KEY by_age (created_ms)
  ) ENGINE = InnoDB CHARACTER SET utf8mb4`,
];
