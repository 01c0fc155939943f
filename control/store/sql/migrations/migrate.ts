import { HOUR_MS } from '../../../base/concurrency/time.js';
import type { Settings } from '../../../base/settings/schema.js';
import {
  backOff,
  errnoOf,
  GALERA_ATTEMPTS,
  isConflict,
  NO_SUCH_TABLE,
  wasInterrupted,
} from '../failures.js';
import { readGaleraNode } from '../connection/galera.js';
import { lists } from './001-lists.js';
import { posts } from './002-posts.js';
import { hotLists } from './003-hot-lists.js';
import { hub } from './004-hub.js';
import { feedDates } from './005-feed-dates.js';
import { accounts } from './006-accounts.js';
import { sites } from './007-sites.js';
import { postOutcomes } from './008-post-outcomes.js';
import { databaseId } from './009-database-id.js';
import { looksAndErasedFollows } from './010-looks-and-erased-follows.js';
import { repostsByOrigin } from './011-reposts-by-origin.js';
import { reactionsAndNotifications } from './012-reactions-and-notifications.js';
import { fillThreadsAndReposters } from './012-threads-and-reposters.js';
import { channelsAndLists, fillLinks } from './013-channels-and-lists.js';
import { textIds } from './014-text-ids.js';
import { providerKeys } from './015-provider-keys.js';
import { edits, fillMentionNames } from './016-edits.js';
import { changeFeed } from './017-change-feed.js';
import { owedIdLists } from './018-owed-id-lists.js';
import { repostsByAuthor } from './019-reposts-by-author.js';
import { holders } from './020-holders.js';
import { roster } from './021-roster.js';
import { jobsAndShedding } from './022-jobs-and-shedding.js';
import type { Fill } from './fills.js';
import { SqlPool, type Sql } from '../pool.js';

type Step = string | ((sql: Sql) => Promise<void>);

/** DDL commits at once, so every step must be safe to repeat after an interruption. */
export const MIGRATIONS: readonly Step[][] = [
  lists,
  posts,
  hotLists,
  hub,
  feedDates,
  accounts,
  sites,
  postOutcomes,
  databaseId,
  looksAndErasedFollows,
  repostsByOrigin,
  reactionsAndNotifications,
  channelsAndLists,
  textIds,
  providerKeys,
  edits,
  changeFeed,
  owedIdLists,
  repostsByAuthor,
  holders,
  roster,
  jobsAndShedding,
];

export const SCHEMA_VERSION = MIGRATIONS.length;

const FILLS = [
  { schema: 12, fill: fillThreadsAndReposters },
  { schema: 13, fill: fillLinks },
  { schema: MIGRATIONS.indexOf(edits) + 1, fill: fillMentionNames },
];

/** What rows of an older schema are owed, once they are in today's tables. */
export const fillsSince = (older: number): Fill[] =>
  FILLS.filter(({ schema }) => schema > older).map(({ fill }) => fill);

/** MySQL has no IF EXISTS or IF NOT EXISTS for columns and indexes. */
const ALREADY_DONE = new Set([1060, 1061, 1091]);
const LOCK_NAME = "CONCAT('skein:', LEFT(DATABASE(), 58))";

export interface Migrated {
  from: number;
  to: number;
}

/** 0 in a database that was never migrated. */
export async function readSchemaVersion(sql: Sql): Promise<number> {
  try {
    const [row] = await sql.rows<[number | null]>('SELECT MAX(version) FROM schema_versions');
    return row?.[0] ?? 0;
  } catch (error) {
    if (errnoOf(error) === NO_SUCH_TABLE) return 0;
    throw error;
  }
}

async function upgrade(sql: Sql, migrations: typeof MIGRATIONS): Promise<Migrated> {
  // Closing the connection releases the lock.
  const [locked] = await sql.rows<[unknown]>(`SELECT GET_LOCK(${LOCK_NAME}, 3600)`);
  if (Number(locked?.[0]) !== 1) throw new Error('Another process is still migrating.');
  await sql.run(
    'CREATE TABLE IF NOT EXISTS schema_versions (version INT NOT NULL PRIMARY KEY) ENGINE = InnoDB',
  );
  const from = await readSchemaVersion(sql);
  if (from > migrations.length) {
    throw new Error(
      `The database has schema version ${from}, but this Skein knows only up to ` +
        `${migrations.length}. Upgrade Skein.`,
    );
  }
  for (const [index, steps] of migrations.slice(from).entries()) {
    for (const step of steps) {
      await (typeof step === 'string' ? sql.run(step) : step(sql)).catch((error: unknown) => {
        if (!ALREADY_DONE.has(errnoOf(error))) throw error;
      });
    }
    // The lock does not span Galera's nodes, so a process on another may have got here first.
    await sql.run('INSERT IGNORE INTO schema_versions VALUES (?)', [from + index + 1]);
  }
  return { from, to: migrations.length };
}

export async function migrate(
  settings: Settings['mysql'],
  migrations = MIGRATIONS,
): Promise<Migrated> {
  const pool = new SqlPool(settings, {
    connections: 1,
    isolation: 'READ COMMITTED',
    timeoutMs: 24 * HOUR_MS,
  });
  try {
    for (let attempt = 1; ; attempt++) {
      try {
        return await pool.session((sql) => upgrade(sql, migrations));
      } catch (error) {
        // On Galera another node's DDL interrupts ours. Elsewhere it is the operator's KILL.
        const mayBeRival = wasInterrupted(error) || isConflict(error);
        if (!mayBeRival || !(await pool.session(readGaleraNode))) throw error;
        await backOff((error as Error).cause ?? error, attempt, GALERA_ATTEMPTS);
      }
    }
  } finally {
    await pool.close();
  }
}
