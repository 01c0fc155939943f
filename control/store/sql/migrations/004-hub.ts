export const hub = [
  // `seq` is the hub's place in the change log, and NULL while no user's feed has a subscriber.
  `CREATE TABLE IF NOT EXISTS hub_state (
    id TINYINT NOT NULL PRIMARY KEY,
    seq BIGINT,
    last_payload BIGINT NOT NULL DEFAULT 0,
    claimant VARBINARY(64),
    claimed_until DATETIME(3)
  ) ENGINE = InnoDB`,

  'INSERT IGNORE INTO hub_state (id) VALUES (1)',

  `CREATE TABLE IF NOT EXISTS hub_requests (
    id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
    pair_key BINARY(16) NOT NULL,
    topic_key BINARY(16) NOT NULL,
    host VARBINARY(255) NOT NULL,
    body BLOB NOT NULL,
    created_ms BIGINT NOT NULL,
    finished TINYINT NOT NULL DEFAULT 0,
    error BLOB,
    KEY by_host (finished, host),
    KEY by_age (finished, created_ms)
  ) ENGINE = InnoDB`,

  // `author` is NULL for an external topic. `due_ms` is NULL while there is nothing to send.
  `CREATE TABLE IF NOT EXISTS hub_subscriptions (
    id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
    pair_key BINARY(16) NOT NULL,
    topic_key BINARY(16) NOT NULL,
    host VARBINARY(255) NOT NULL,
    topic VARBINARY(2048) NOT NULL,
    callback VARBINARY(2048) NOT NULL,
    author BIGINT,
    secret VARBINARY(199),
    algorithm VARBINARY(8) NOT NULL,
    since_seq BIGINT NOT NULL,
    expires_ms BIGINT NOT NULL,
    due_ms BIGINT,
    delivered BIGINT NOT NULL DEFAULT 0,
    failed BIGINT NOT NULL DEFAULT 0,
    last_ms BIGINT,
    last_status SMALLINT,
    last_error BLOB,
    UNIQUE KEY by_pair (pair_key),
    KEY by_topic (topic_key),
    KEY by_host (host),
    KEY by_author (author),
    KEY by_expiry (expires_ms),
    KEY by_due (due_ms)
  ) ENGINE = InnoDB`,

  // Either `post_ids`, rendered when they are sent, or an external topic's `body`.
  `CREATE TABLE IF NOT EXISTS hub_payloads (
    id BIGINT NOT NULL PRIMARY KEY,
    created_ms BIGINT NOT NULL,
    post_ids BLOB,
    content_type BLOB,
    body MEDIUMBLOB
  ) ENGINE = InnoDB`,

  `CREATE TABLE IF NOT EXISTS hub_jobs (
    subscription BIGINT NOT NULL,
    dead TINYINT NOT NULL DEFAULT 0,
    payload BIGINT NOT NULL,
    attempts INT NOT NULL DEFAULT 0,
    due_ms BIGINT NOT NULL DEFAULT 0,
    error BLOB,
    PRIMARY KEY (subscription, dead, payload),
    KEY by_payload (payload)
  ) ENGINE = InnoDB`,

  `CREATE TABLE IF NOT EXISTS hub_topics (
    topic_key BINARY(16) NOT NULL PRIMARY KEY,
    url VARBINARY(2048) NOT NULL,
    due_ms BIGINT,
    interval_ms BIGINT NOT NULL,
    pings BIGINT NOT NULL DEFAULT 0,
    fetched_ms BIGINT NOT NULL,
    version MEDIUMBLOB,
    error BLOB,
    KEY by_due (due_ms)
  ) ENGINE = InnoDB`,
];
