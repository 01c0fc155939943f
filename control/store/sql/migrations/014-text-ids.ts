export const textIds = [
  // Empty until a process has used the database. One that an earlier release used has numbers.
  "ALTER TABLE log_head ADD COLUMN id_sort VARBINARY(8) NOT NULL DEFAULT ''",
  "UPDATE log_head SET id_sort = 'number' WHERE id_sort = '' AND " +
    '(seq > 0 OR EXISTS (SELECT 1 FROM site_state WHERE cache IS NOT NULL))',

  // Under ids=text. An id is a hash of the text.
  `CREATE TABLE IF NOT EXISTS text_ids (
    id BIGINT NOT NULL PRIMARY KEY,
    text VARBINARY(128) NOT NULL
  ) ENGINE = InnoDB`,
];
