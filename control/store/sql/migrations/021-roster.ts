/** For the main schema, and for each site's own. */
export const roster = [
  // The processes that share the site's fan-out, as JSON. NULL makes them all begin again.
  'ALTER TABLE site_state ADD COLUMN roster MEDIUMTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin',
  'ALTER TABLE site_state DROP COLUMN worker, DROP COLUMN worker_beats, DROP COLUMN worker_error',
];
