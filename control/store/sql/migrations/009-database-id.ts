export const databaseId = [
  // It tells this database's queued posts from any other's. Replicas share it; snapshots leave it out.
  "ALTER TABLE log_head ADD COLUMN database_id VARBINARY(32) NOT NULL DEFAULT ''",
  "UPDATE log_head SET database_id = REPLACE(UUID(), '-', '') WHERE database_id = ''",
];
