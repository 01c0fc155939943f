import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../base/errors.js';
import type { Settings } from '../../base/settings/schema.js';
import { mustHoldSort, readSort, settleSort } from '../ids/table.js';
import { errnoOf } from '../sql/failures.js';
import {
  migrate,
  readSchemaVersion,
  SCHEMA_VERSION,
  type Migrated,
} from '../sql/migrations/migrate.js';
import { SqlPool, type Sql } from '../sql/pool.js';
import { siteOf, type Site } from '../sql/site.js';
import { SITE_MIGRATIONS } from '../sql/migrations/site-schema.js';

const REPLICATION_WAIT_MS = 15_000;
/** No such schema, no right to it, or a server that is read-only. */
const NOT_OURS = new Set([1044, 1049, 1142, 1290]);

/** The primary's site migrates, and the changes come here by replication. */
async function awaitSchema(replica: Sql): Promise<Migrated> {
  const deadline = performance.now() + REPLICATION_WAIT_MS;
  for (;;) {
    const version = await readSchemaVersion(replica);
    // The sort of id comes a moment after the tables.
    const isCurrent = version === SCHEMA_VERSION;
    if (isCurrent && (await readSort(replica))) return { from: version, to: version };
    const found = `The replica has schema version ${version}, but this Skein`;
    if (version > SCHEMA_VERSION) {
      throw new Error(`${found} knows only up to ${SCHEMA_VERSION}. Upgrade Skein.`);
    }
    if (performance.now() > deadline) {
      const lack = isCurrent
        ? 'The replica has no sort of id yet'
        : `${found} needs ${SCHEMA_VERSION}`;
      throw new Error(
        `${lack}. Start or upgrade the site that holds the primary first, and check that ` +
          'replication runs.',
      );
    }
    await sleep(100);
  }
}

async function migrateOwnSchema({ server, schema, name, tables }: Site, sql: Sql): Promise<void> {
  // As the default schema, since that is what binlog-ignore-db goes by for a CREATE TABLE.
  await migrate({ ...server, database: schema }, SITE_MIGRATIONS).catch((cause: unknown) => {
    if (!NOT_OURS.has(errnoOf((cause as Error).cause ?? cause))) throw cause;
    throw new Error(
      `Cannot prepare this site's own schema, ${schema} (site.database), which must exist and ` +
        `be writable by the user ${server.user}: ${messageOf(cause)}`,
      { cause },
    );
  });
  // A row that came with a copy of another site's server says nothing about this site's cache.
  await sql.run(
    `UPDATE ${tables.state} SET name = ?, history = NULL WHERE id = 1 AND NOT name <=> ?`,
    [name, name],
  );
}

/** Brings the schemas that this site may change up to date. Gives the main one's versions. */
export async function prepareSchemas(settings: Settings): Promise<Migrated> {
  const site = siteOf(settings);
  const options = { connections: 1, isolation: 'READ COMMITTED', timeoutMs: 10_000 } as const;
  const pool = new SqlPool(site.server, options);
  try {
    const migrated = await (site.hasReplica ? awaitSchema(pool) : migrate(settings.mysql));
    if (!site.hasReplica) await settleSort(pool, settings.ids);
    await mustHoldSort(pool, settings.ids);
    if (site.name === undefined) return migrated;
    await migrateOwnSchema(site, pool);
    // Pruning no longer waits for the places in that row, so nobody may go on from them.
    if (!site.hasReplica) await pool.run('UPDATE site_state SET history = NULL WHERE id = 1');
    return migrated;
  } finally {
    await pool.close();
  }
}
