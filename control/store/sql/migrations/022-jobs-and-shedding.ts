/** For the main schema, and for each site's own. */
export const jobsAndShedding = [
  // `seen` is on the database's clock, which all processes share.
  `CREATE TABLE IF NOT EXISTS jobs (
    id VARBINARY(36) NOT NULL PRIMARY KEY,
    running TINYINT NOT NULL,
    seen DATETIME(3) NOT NULL,
    body MEDIUMBLOB NOT NULL
  ) ENGINE = InnoDB`,

  // A bit for each feature that is switched off.
  'ALTER TABLE site_state ADD COLUMN shed TINYINT NOT NULL DEFAULT 0',
];
