export const feedDates = [
  `CREATE TABLE IF NOT EXISTS feed_dates (
    feed BIGINT NOT NULL PRIMARY KEY,
    digest VARBINARY(32) NOT NULL,
    dated_s BIGINT NOT NULL
  ) ENGINE = InnoDB`,
];
