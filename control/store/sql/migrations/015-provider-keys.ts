export const providerKeys = [
  // What an identity provider last published. `source` is the SHA-256 of its URL.
  `CREATE TABLE IF NOT EXISTS provider_keys (
    source BINARY(32) NOT NULL PRIMARY KEY,
    body MEDIUMBLOB NOT NULL,
    asked_ms BIGINT NOT NULL
  ) ENGINE = InnoDB`,
];
