export const lists = [
  `CREATE TABLE IF NOT EXISTS lists (
    owner BIGINT NOT NULL,
    kind VARBINARY(32) NOT NULL,
    version BIGINT NOT NULL DEFAULT 0,
    size BIGINT NOT NULL DEFAULT 0,
    oldest_pos BIGINT NOT NULL DEFAULT 0,
    newest_pos BIGINT NOT NULL DEFAULT 0,
    next_pos BIGINT NOT NULL DEFAULT 2,
    PRIMARY KEY (owner, kind)
  ) ENGINE = InnoDB`,

  `CREATE TABLE IF NOT EXISTS entries (
    owner BIGINT NOT NULL,
    kind VARBINARY(32) NOT NULL,
    pos BIGINT NOT NULL,
    id BIGINT NOT NULL,
    created_ms BIGINT NOT NULL,
    PRIMARY KEY (owner, kind, pos),
    UNIQUE KEY by_id (owner, kind, id)
  ) ENGINE = InnoDB`,

  `CREATE TABLE IF NOT EXISTS users (
    id BIGINT NOT NULL PRIMARY KEY,
    screen_name VARCHAR(64),
    name_key VARBINARY(768),
    name VARCHAR(200),
    UNIQUE KEY by_name (name_key)
  ) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin`,

  `CREATE TABLE IF NOT EXISTS log_head (
    id TINYINT NOT NULL PRIMARY KEY,
    seq BIGINT NOT NULL
  ) ENGINE = InnoDB`,

  'INSERT IGNORE INTO log_head (id, seq) VALUES (1, 0)',

  `CREATE TABLE IF NOT EXISTS change_log (
    seq BIGINT NOT NULL PRIMARY KEY,
    created_ms BIGINT NOT NULL,
    body LONGBLOB NOT NULL
  ) ENGINE = InnoDB`,

  `CREATE TABLE IF NOT EXISTS site_state (
    id TINYINT NOT NULL PRIMARY KEY,
    revision BIGINT NOT NULL DEFAULT 0,
    cache MEDIUMBLOB,
    settled_seq BIGINT NOT NULL DEFAULT 0
  ) ENGINE = InnoDB`,

  'INSERT IGNORE INTO site_state (id) VALUES (1)',
];
