export const sites = [
  // Log numbers mean the same only within one history. `origin` is the server that takes the writes.
  'ALTER TABLE log_head ADD COLUMN history BIGINT NOT NULL DEFAULT 0',
  "ALTER TABLE log_head ADD COLUMN origin VARBINARY(64) NOT NULL DEFAULT ''",
  'UPDATE log_head SET history = 1 + FLOOR(RAND() * 1e15), origin = @origin WHERE history = 0',

  // `era` grows whenever the site drops its cache and leaps to the log's head. The deletes after
  // `unswept_seq`, if it is set, were leapt over, and may have left reposts behind.
  'ALTER TABLE site_state ADD COLUMN history BIGINT',
  'ALTER TABLE site_state ADD COLUMN era BIGINT NOT NULL DEFAULT 0',
  'ALTER TABLE site_state ADD COLUMN unswept_seq BIGINT',
  'UPDATE site_state SET history = (SELECT history FROM log_head WHERE id = 1)',
];
