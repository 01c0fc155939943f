export const hotLists = [
  `CREATE TABLE IF NOT EXISTS hot_lists (
    id TINYINT NOT NULL PRIMARY KEY,
    scores MEDIUMBLOB NOT NULL
  ) ENGINE = InnoDB`,
];
