// Starts the service's parts, keeps their routines going, and stops them in order.
import type { Logger } from 'pino';
import { addon } from './base/addon.js';
import { startRoutine, type Routine } from './base/concurrency/routine.js';
import { HOUR_MS } from './base/concurrency/time.js';
import type { Settings } from './base/settings/schema.js';
import { AbandonedRestores } from './maintenance/import/staging/runs.js';
import { pruneKeyUses } from './social/posts/idempotency.js';
import { pruneErasedFollows } from './social/visibility/former-followers.js';
import { applySettings } from './store/cache/nodes/resolve.js';
import { pruneLog } from './store/log/consumers.js';
import { prepareSchemas } from './store/sites/prepare.js';
import { wireParts } from './wiring.js';

const UPKEEP_PAUSE_MS = 200;
/** For a process that hears of others' writes only through the log: a worker, or any of a site. */
const FOLLOWING_PAUSE_MS = 20;
const SAVING_PAUSE_MS = 30_000;
const JOBS_PAUSE_MS = 1000;
const PRUNING_PAUSE_MS = 2000;
const RESUMING_PAUSE_MS = 2000;
const RELEASING_PAUSE_MS = 5000;

export function createEngine(settings: Settings, log: Logger) {
  const parts = wireParts(settings, log);
  const { database, replica, settler, hot, hub } = parts;
  const routines: Routine[] = [];

  function repeat(name: string, step: () => Promise<unknown>, pauseMs = UPKEEP_PAUSE_MS): void {
    routines.push(startRoutine(name, pauseMs, log, step));
  }

  async function start({ asWorker = false } = {}): Promise<void> {
    const { nodes, replicas, warmRate } = settings.cache;
    await prepareSchemas(settings);
    await applySettings(parts.cluster, nodes, { replicas, leaseMs: settings.trust.leaseMs });
    await hot.load();
    await parts.monitor.start(() => parts.warmer.rewarm(warmRate));
    await settler.catchUp();
    await replica?.start(database.upkeep);

    repeat('Listening to the database', () => parts.trust.refresh());
    repeat('Saving the hot lists', () => hot.save(), SAVING_PAUSE_MS);
    repeat('Saving jobs', parts.jobs.save, JOBS_PAUSE_MS);
    repeat('Saving what is shed', parts.shed.save);
    repeat('Watching the cache nodes', () => parts.monitor.check());
    repeat('Removing values under old keys', () => parts.leftovers.sweep());
    repeat(
      'Releasing memory',
      () => Promise.resolve(addon.releaseFreedMemory()),
      RELEASING_PAUSE_MS,
    );
    const hearsByLog = asWorker || database.site.name !== undefined;
    const followingMs = hearsByLog ? FOLLOWING_PAUSE_MS : UPKEEP_PAUSE_MS;
    repeat('Following the change log', () => settler.catchUp(), followingMs);
    if (settings.fanout.enabled) {
      repeat('Sharing fan-out', () => parts.fanout.keepShift(asWorker), 0);
      repeat('Fan-out', () => parts.fanout.takeNew(), 0);
      repeat('Long fan-out', () => parts.fanout.takeLong(), 0);
    }
    if (replica) repeat('Reaching the primary', () => replica.readPrimaryHead());
    else startPrimaryDuties();
  }

  /** What is done once for all sites. */
  function startPrimaryDuties(): void {
    const { writes, site } = database;
    hub.start();
    repeat('Resuming account jobs', () => parts.accounts.resume(), RESUMING_PAUSE_MS);
    repeat('Following changes of protection', () => parts.privacy.followAll(), RESUMING_PAUSE_MS);
    repeat('Indexing screen names', () => parts.profileWriter.indexNames(), RESUMING_PAUSE_MS);
    repeat('Pruning idempotency keys', () => pruneKeyUses(writes), PRUNING_PAUSE_MS);
    const restores = new AbandonedRestores(writes, settings.mysql);
    async function endAbandoned(): Promise<void> {
      if (await parts.imports.logAbandoned()) restores.lookAgain();
    }
    repeat('Logging abandoned imports', endAbandoned, RESUMING_PAUSE_MS);
    repeat('Clearing up after restores', () => restores.clear(), RESUMING_PAUSE_MS);
    const prune = () => pruneLog(writes, site.tables, settings.changes.keepHours * HOUR_MS);
    repeat('Pruning the change log', prune, PRUNING_PAUSE_MS);
    repeat('Pruning erased follows', () => pruneErasedFollows(writes), PRUNING_PAUSE_MS);
    if (!settings.fanout.enabled) return;
    repeat('Making notifications', () => parts.notifier.step(), 0);
    repeat('Sweeping up after a leap', () => parts.sweeper.sweepOwed());
  }

  async function stop(): Promise<void> {
    await parts.broker?.stop();
    parts.leftovers.stop();
    parts.privacy.stop();
    await hub.stop();
    await Promise.all(routines.map((routine) => routine.stop()));
    await parts.jobs.stop();
    await hot.save().catch(() => undefined);
    parts.watchdog.stop();
    await parts.fanout.stop();
    parts.links.closeExcept();
    parts.fanoutLinks.closeExcept();
    await Promise.all([database.close(), replica?.stop()]);
  }

  return { ...parts, start, stop };
}
