import type { Replica } from '../../store/sites/replica.js';
import type { Database } from '../../store/sql/database.js';
import { failed, fine, warning, type Finding } from './check.js';
import { checkDisk } from './disk.js';

export const judgeMixUp = (mixUp: string): Finding =>
  failed(
    mixUp,
    'Give each site a schema of its own, keep it out of replication with binlog_ignore_db ' +
      'on every server, and restart the services.',
  );

async function checkOwnSchema({ reads, site }: Database): Promise<Finding> {
  const [[logs, format] = []] = await reads.rows<unknown[]>(
    'SELECT @@log_bin, @@global.binlog_format',
  );
  if (Number(logs) === 1 && String(format) !== 'ROW') {
    return failed(`binlog_format is ${String(format)}`, 'Set binlog_format = ROW.');
  }
  return fine(`${String(site.name)}, with its state in ${site.schema}`);
}

function checkReplication(
  { primaryFault, lateness, lagSeconds }: Replica,
  writeWaitMs: number,
): Finding {
  if (primaryFault) {
    return failed(
      `cut off from the primary, and up to ${lagSeconds.toFixed(1)} s behind: ${primaryFault}`,
      'Check the way to the primary, and that the mysql settings name it. Reads go on meanwhile.',
    );
  }
  const remedy = 'See SHOW REPLICA STATUS on the replica.';
  if (lateness) return failed(lateness, remedy);
  const detail = `${lagSeconds.toFixed(1)} s behind the primary`;
  return lagSeconds * 1000 > writeWaitMs
    ? warning(`${detail}, which is longer than a write here waits`, remedy)
    : fine(detail);
}

/** Of the site's own server, and of its place among the sites if it has a name. */
export function siteChecks(
  database: Database,
  replica: Replica | undefined,
  writeWaitMs: number,
): Record<string, () => Promise<Finding>> {
  return {
    disk: () => checkDisk(database),
    ...(database.site.name !== undefined && { site: () => checkOwnSchema(database) }),
    ...(replica && { replication: () => Promise.resolve(checkReplication(replica, writeWaitMs)) }),
  };
}
