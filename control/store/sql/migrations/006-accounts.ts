export const accounts = [
  // An active account has no row. A state in -ing is unfinished, and any process carries it on
  // from `progress`, or from the start if that is NULL.
  `CREATE TABLE IF NOT EXISTS withheld_accounts (
    id BIGINT NOT NULL PRIMARY KEY,
    state ENUM('suspending', 'suspended', 'restoring', 'erasing', 'erased') NOT NULL,
    progress VARBINARY(255),
    updated_ms BIGINT NOT NULL DEFAULT 0,
    KEY by_state (state)
  ) ENGINE = InnoDB CHARACTER SET ascii`,

  // The rows of `entries` whose `id` is suspended, whatever their owner's state. A suspended
  // account's own lists stay in `entries`. Its mentions and others' reposts of its posts stay in
  // `timelines`, under the kinds 'm' and 'p'. `lists` counts nothing hidden.
  `CREATE TABLE IF NOT EXISTS hidden_entries (
    owner BIGINT NOT NULL,
    kind VARBINARY(32) NOT NULL,
    pos BIGINT NOT NULL,
    id BIGINT NOT NULL,
    created_ms BIGINT NOT NULL,
    PRIMARY KEY (owner, kind, id),
    KEY by_account (id, kind, owner)
  ) ENGINE = InnoDB`,
];
