const NO_LIMIT = '18446744073709551615';

/**
 * The first statement on every connection. A server's defaults, and its init_connect, which
 * overrides the handshake, would otherwise change what is stored and which rows come back.
 */
export const SESSION_SETTINGS = [
  'SET NAMES utf8mb4 COLLATE utf8mb4_general_ci',
  // The driver escapes with backslashes, which a server's own mode could turn off.
  "sql_mode = 'STRICT_ALL_TABLES'",
  'autocommit = 1',
  "completion_type = 'NO_CHAIN'",
  "time_zone = '+00:00'",
  `sql_select_limit = ${NO_LIMIT}`,
  `max_join_size = ${NO_LIMIT}`,
  'sql_big_selects = 1',
  'sql_safe_updates = 0',
  'sql_auto_is_null = 0',
  'unique_checks = 1',
  'foreign_key_checks = 1',
  'group_concat_max_len = 1000000',
].join(', ');
