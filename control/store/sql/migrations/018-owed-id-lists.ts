export const owedIdLists = [
  // The application's kinds of list that an erasure has yet to take `id` out of. It is done with
  // the lists of the owners up to `after_owner`.
  `CREATE TABLE IF NOT EXISTS owed_id_lists (
    id BIGINT NOT NULL,
    kind VARBINARY(32) NOT NULL,
    after_owner BIGINT NOT NULL DEFAULT -1,
    PRIMARY KEY (id, kind)
  ) ENGINE = InnoDB`,
];
