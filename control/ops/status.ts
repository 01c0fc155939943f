// The service at a glance: whether it should be sent requests, and where it stands.
import { addon } from '../base/addon.js';
import { unavailable } from '../base/errors.js';
import type { Jobs } from '../base/jobs/jobs.js';
import { members } from '../store/cache/nodes/state.js';
import type { Trust } from '../store/cache/trust.js';
import type { Settler } from '../store/log/settler.js';
import type { Replica } from '../store/sites/replica.js';
import type { Database } from '../store/sql/database.js';
import type { Watchdog } from '../store/sql/watchdog.js';

export interface Site {
  database: Database;
  trust: Trust;
  replica?: Replica;
}

/** Only SQL decides: without its cache the service is slower, but right. */
export async function mustBeReady(parts: Site & { watchdog: Watchdog }): Promise<void> {
  const { database, trust, replica, watchdog } = parts;
  await watchdog.guard(() => trust.refresh());
  const fault = await watchdog.guard(() => database.lackOfRoom());
  if (fault) throw unavailable(`The database takes no writes, as when its disk is full: ${fault}`);
  const lateness = replica?.lateness;
  if (lateness) throw unavailable(lateness);
}

export async function readStatus(parts: Site & { settler: Settler; jobs: Jobs }) {
  const { database, trust, replica, settler, jobs } = parts;
  const { state, logHead } = await trust.refresh();
  return {
    uptimeSeconds: Math.round(process.uptime()),
    site: {
      name: database.site.name ?? null,
      role: replica ? 'replica' : 'primary',
      primaryReachable: replica?.primaryFault === undefined,
      lagSeconds: replica?.lagSeconds ?? 0,
    },
    log: { head: logHead, settled: settler.position },
    cache: {
      format: addon.format,
      replicas: state.replicas,
      nodes: members(state).map(({ name, status }) => ({ address: name, status })),
    },
    runningJobs: jobs.runningHere,
  };
}
