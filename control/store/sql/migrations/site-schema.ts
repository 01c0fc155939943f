import { hotLists } from './003-hot-lists.js';
import { feedDates } from './005-feed-dates.js';
import { roster } from './021-roster.js';
import { jobsAndShedding } from './022-jobs-and-shedding.js';

/** Of a named site's own schema. Its tables must match their namesakes in the main schema. */
export const SITE_MIGRATIONS: readonly string[][] = [
  [
    `CREATE TABLE IF NOT EXISTS site_state (
      id TINYINT NOT NULL PRIMARY KEY,
      name VARBINARY(24),
      revision BIGINT NOT NULL DEFAULT 0,
      cache MEDIUMBLOB,
      history BIGINT,
      era BIGINT NOT NULL DEFAULT 0,
      settled_seq BIGINT NOT NULL DEFAULT 0,
      delivered_seq BIGINT NOT NULL DEFAULT 0,
      delivered_events BIGINT NOT NULL DEFAULT 0,
      unswept_seq BIGINT,
      watermark BIGINT NOT NULL DEFAULT 0,
      paused TINYINT NOT NULL DEFAULT 0,
      retries BIGINT NOT NULL DEFAULT 0,
      worker VARBINARY(64),
      worker_beats BIGINT NOT NULL DEFAULT 0,
      worker_error BLOB
    ) ENGINE = InnoDB`,
    'INSERT IGNORE INTO site_state (id) VALUES (1)',
    ...hotLists,
    ...feedDates,
  ],
  roster,
  jobsAndShedding,
];
