export const posts = [
  // A deleted post leaves an emptied row, so that its id is never drawn again.
  `CREATE TABLE IF NOT EXISTS posts (
    id BIGINT NOT NULL PRIMARY KEY,
    author BIGINT NOT NULL,
    deleted TINYINT NOT NULL DEFAULT 0,
    text TEXT NOT NULL,
    data TEXT,
    external_id BIGINT,
    reply_to BIGINT,
    reply_to_user BIGINT,
    original_id BIGINT,
    mentions TEXT,
    UNIQUE KEY by_external_id (external_id),
    UNIQUE KEY by_original (original_id, author)
  ) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin`,

  `CREATE TABLE IF NOT EXISTS timelines (
    owner BIGINT NOT NULL,
    kind BINARY(1) NOT NULL,
    id BIGINT NOT NULL,
    external_id BIGINT,
    origin BIGINT,
    flags TINYINT NOT NULL,
    PRIMARY KEY (owner, kind, id)
  ) ENGINE = InnoDB`,

  `CREATE TABLE IF NOT EXISTS pulled_authors (
    id BIGINT NOT NULL PRIMARY KEY,
    since_id BIGINT NOT NULL
  ) ENGINE = InnoDB`,

  `CREATE TABLE IF NOT EXISTS idempotency_keys (
    owner BIGINT NOT NULL,
    key_hash BINARY(16) NOT NULL,
    request_hash BINARY(16) NOT NULL,
    post_id BIGINT NOT NULL,
    created_ms BIGINT NOT NULL,
    PRIMARY KEY (owner, key_hash),
    KEY by_age (created_ms)
  ) ENGINE = InnoDB`,

  `CREATE TABLE IF NOT EXISTS imported_posts (
    receipt BINARY(16) NOT NULL PRIMARY KEY
  ) ENGINE = InnoDB`,

  'ALTER TABLE log_head ADD COLUMN last_id BIGINT NOT NULL DEFAULT 0',
  'ALTER TABLE log_head ADD COLUMN events BIGINT NOT NULL DEFAULT 0',
  'ALTER TABLE change_log ADD COLUMN has_events TINYINT NOT NULL DEFAULT 0',
  'ALTER TABLE site_state ADD COLUMN delivered_seq BIGINT NOT NULL DEFAULT 0',
  'ALTER TABLE site_state ADD COLUMN delivered_events BIGINT NOT NULL DEFAULT 0',
  'ALTER TABLE site_state ADD COLUMN watermark BIGINT NOT NULL DEFAULT 0',
  'ALTER TABLE site_state ADD COLUMN paused TINYINT NOT NULL DEFAULT 0',
  'ALTER TABLE site_state ADD COLUMN retries BIGINT NOT NULL DEFAULT 0',
  'ALTER TABLE site_state ADD COLUMN worker VARBINARY(64)',
  'ALTER TABLE site_state ADD COLUMN worker_beats BIGINT NOT NULL DEFAULT 0',
  'ALTER TABLE site_state ADD COLUMN worker_error BLOB',
];
