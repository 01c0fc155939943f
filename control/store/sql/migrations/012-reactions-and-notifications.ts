import { errnoOf } from '../failures.js';
import type { Sql } from '../pool.js';
import { fillThreadsAndReposters } from './012-threads-and-reposters.js';
import { inPieces } from './fills.js';

const NO_SUCH_COLUMN = 1054;

/**
 * An older service would show protected accounts to anyone, and looks at the schema's version only
 * as it starts. Every answer of its needs one of these two columns, so it stops answering.
 */
export const RENAMED_COLUMNS = [
  { table: 'log_head', from: 'events', to: 'event_total' },
  { table: 'lists', from: 'size', to: 'total' },
] as const;

async function renameColumns(sql: Sql): Promise<void> {
  for (const { table, from, to } of RENAMED_COLUMNS) {
    await sql
      .run(`ALTER TABLE ${table} CHANGE ${from} ${to} BIGINT NOT NULL DEFAULT 0`)
      .catch((error: unknown) => {
        if (errnoOf(error) !== NO_SUCH_COLUMN) throw error;
      });
  }
}

export const reactionsAndNotifications = [
  renameColumns,
  'ALTER TABLE users ADD COLUMN protected TINYINT NOT NULL DEFAULT 0, ADD COLUMN data TEXT',
  // NULL in a thread's root.
  'ALTER TABLE posts ADD COLUMN conversation_id BIGINT',
  'ALTER TABLE change_log ADD COLUMN notable TINYINT NOT NULL DEFAULT 0',
  'ALTER TABLE log_head ADD COLUMN filled_id BIGINT NOT NULL DEFAULT -1',

  // Accounts whose reposts and requests have yet to follow a change of `protected`, made at `seq`.
  `CREATE TABLE IF NOT EXISTS owed_privacy (
    id BIGINT NOT NULL PRIMARY KEY,
    seq BIGINT NOT NULL
  ) ENGINE = InnoDB`,

  // One act that `owner` may be told of. `subject` is a post, or for a follow or a request a day.
  `CREATE TABLE IF NOT EXISTS notices (
    owner BIGINT NOT NULL,
    actor BIGINT NOT NULL,
    type VARBINARY(24) NOT NULL,
    subject BIGINT NOT NULL,
    pos BIGINT NOT NULL,
    shown TINYINT NOT NULL,
    PRIMARY KEY (owner, actor, type, subject),
    KEY by_group (owner, type, subject, shown, pos),
    KEY by_actor (actor, owner, type, subject)
  ) ENGINE = InnoDB`,

  // The shown notices of one type and subject: how many they are, and the latest.
  `CREATE TABLE IF NOT EXISTS notice_groups (
    owner BIGINT NOT NULL,
    type VARBINARY(24) NOT NULL,
    subject BIGINT NOT NULL,
    total BIGINT NOT NULL,
    pos BIGINT NOT NULL,
    actor BIGINT NOT NULL,
    PRIMARY KEY (owner, type, subject),
    KEY by_pos (owner, type, pos)
  ) ENGINE = InnoDB`,

  // An actor's notices that are to be judged again: those of one owner, or of all if `scope` is -1.
  // An `actor` of -1 stands for all who have notices to that owner. The last three columns are the key of the last notice done.
  `CREATE TABLE IF NOT EXISTS notice_reviews (
    actor BIGINT NOT NULL,
    scope BIGINT NOT NULL,
    turns BIGINT NOT NULL DEFAULT 0,
    owner BIGINT NOT NULL DEFAULT -1,
    type VARBINARY(24) NOT NULL DEFAULT '',
    subject BIGINT NOT NULL DEFAULT -1,
    PRIMARY KEY (actor, scope),
    KEY by_turns (turns)
  ) ENGINE = InnoDB`,

  `CREATE TABLE IF NOT EXISTS notice_marks (
    owner BIGINT NOT NULL PRIMARY KEY,
    pos BIGINT NOT NULL
  ) ENGINE = InnoDB`,

  `CREATE TABLE IF NOT EXISTS notifier_state (
    id TINYINT NOT NULL PRIMARY KEY,
    seq BIGINT NOT NULL DEFAULT 0,
    last_pos BIGINT NOT NULL DEFAULT 0
  ) ENGINE = InnoDB`,

  'INSERT IGNORE INTO notifier_state (id, seq) SELECT 1, seq FROM log_head WHERE id = 1',
  inPieces('filled_id', fillThreadsAndReposters),
];
