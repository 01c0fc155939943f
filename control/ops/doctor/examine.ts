import type { Broker } from '../../delivery/broker/broker.js';
import type { Links } from '../../store/cache/memcached/link.js';
import { members, type CacheNode } from '../../store/cache/nodes/state.js';
import type { Queue } from '../../delivery/fanout/queue.js';
import type { Settings } from '../../base/settings/schema.js';
import type { SiteRow } from '../../store/cache/site.js';
import type { Trust } from '../../store/cache/trust.js';
import type { Provider } from '../../store/provider/provider.js';
import type { Replica } from '../../store/sites/replica.js';
import type { Shedding } from '../../store/sites/shedding.js';
import type { Database } from '../../store/sql/database.js';
import type { Watchdog } from '../../store/sql/watchdog.js';
import { messageOf } from '../../base/errors.js';
import type { Metrics } from '../metrics/metrics.js';
import type { ModuleCounts } from '../metrics/module-counts.js';
import { addon } from '../../base/addon.js';
import { SCHEMA_VERSION } from '../../store/sql/migrations/migrate.js';
import { diagnosisOf, failed, skipped, type Check, type Diagnosis, type Finding } from './check.js';
import type { Evictions } from './evictions.js';
import { checkIds } from './ids.js';
import {
  judgeBroker,
  judgeDurability,
  judgeFormats,
  judgeNode,
  judgeOldQueue,
  judgePolling,
  judgeProvider,
  judgeQueue,
  judgeSchema,
  judgeShedding,
  judgeVersion,
  judgeWorkers,
} from './judges.js';
import { judgeMixUp, siteChecks } from './site.js';

export interface Examined {
  settings: Settings;
  watchdog: Watchdog;
  database: Database;
  trust: Trust;
  siteRow: SiteRow;
  links: Links;
  queue: Queue;
  metrics: Metrics;
  shed: Shedding;
  evictions: Evictions;
  replica?: Replica;
  broker?: Broker;
  provider?: Provider;
}

const LEAST_SILENCE_MS = 5000;
const DATABASE_REMEDY = "Check that the database runs, the mysql settings, and the service's log.";

function checkModule(module: ModuleCounts, leaseMs: number): Check[] {
  const withinMs = Math.max(LEAST_SILENCE_MS, leaseMs);
  const formats = module.formatsWithin(withinMs);
  const format = formats.length > 0 ? judgeFormats(formats, addon.format) : skipped('needs nginx');
  return [
    { name: 'nginx', ...judgePolling(formats, withinMs, module.outdatedWithin(withinMs)) },
    { name: 'cache-format', ...format },
  ];
}

async function checkBroker(broker: Broker, drainQueue?: string): Promise<Check[]> {
  const [report, old] = await Promise.all([broker.report(), broker.oldQueues()]);
  const oldChecks = old
    ?.filter(({ depth }) => depth > 0)
    .map(({ name, depth }) => ({
      name: `old-queue ${name}`,
      ...judgeOldQueue(name, depth, drainQueue),
    }));
  return [
    { name: 'broker', ...judgeBroker(report) },
    ...(oldChecks ?? [{ name: 'old-queue', ...skipped('needs the broker') }]),
  ];
}

async function checkNode({ links, evictions }: Examined, node: CacheNode): Promise<Check[]> {
  const name = (check: string): string => `${check} ${node.name}`;
  try {
    const stats = await links.to(node.address).stats();
    return [
      { name: name('cache-node'), ...judgeNode(node) },
      { name: name('memcached'), ...judgeVersion('memcached', stats.get('version') ?? '?') },
      {
        name: name('evictions'),
        ...evictions.judge(node.address, Number(stats.get('evictions') ?? 0)),
      },
    ];
  } catch (error) {
    const remedy = 'Start it, or take it out of the nodes with PUT /admin/cache/nodes.';
    return [{ name: name('cache-node'), ...failed(messageOf(error), remedy) }];
  }
}

/** The checks that need the database, each of which gives one or more results. */
function databaseChecks(parts: Examined) {
  const { settings, database, queue, trust } = parts;
  const row = async (query: string) => (await database.reads.rows<unknown[]>(query))[0] ?? [];
  return {
    async schema() {
      const [found] = await row('SELECT MAX(version) FROM schema_versions');
      return judgeSchema(Number(found), SCHEMA_VERSION);
    },
    ids: () => checkIds(database.reads, settings.ids),
    async durability() {
      const [flush, binlog, sync] = await row(
        'SELECT @@innodb_flush_log_at_trx_commit, @@log_bin, @@sync_binlog',
      );
      return judgeDurability(Number(flush), Number(binlog) === 1, Number(sync));
    },
    async queue() {
      const report = await queue.report();
      return [
        { name: 'queue', ...judgeQueue(report) },
        { name: 'workers', ...judgeWorkers(report.workers, queue.pulse.hasStopped) },
      ];
    },
    async 'cache-node'() {
      const nodes = members((await trust.refresh()).state);
      return (await Promise.all(nodes.map((node) => checkNode(parts, node)))).flat();
    },
  };
}

export async function examine(parts: Examined, fetchKeys: boolean): Promise<Diagnosis> {
  const { settings, watchdog, metrics, broker, provider } = parts;
  async function run(name: string, check: () => Promise<Finding | Check[]>): Promise<Check[]> {
    const found = await watchdog
      .guard(check)
      .catch((error: unknown) => failed(messageOf(error), DATABASE_REMEDY));
    return Array.isArray(found) ? found : [{ name, ...found }];
  }

  // It stops the service, so every other check would only blame the database.
  const { mixUp } = parts.siteRow;
  if (mixUp) return diagnosisOf([{ name: 'site', ...judgeMixUp(mixUp) }]);

  const keys = provider?.examine(fetchKeys);
  const reached = { database: false };
  const database = await run('database', async () => {
    const [row] = await parts.database.reads.rows<[unknown]>('SELECT VERSION()');
    const version = String(row?.[0]);
    reached.database = true;
    return judgeVersion(version.includes('MariaDB') ? 'MariaDB' : 'MySQL', version);
  });
  const others = await Promise.all(
    Object.entries({
      ...databaseChecks(parts),
      ...siteChecks(parts.database, parts.replica, settings.site.writeWaitMs),
    }).map(async ([name, check]) =>
      reached.database ? run(name, check) : [{ name, ...skipped('needs the database') }],
    ),
  );
  return diagnosisOf([
    { name: 'node', ...judgeVersion('Node.js', process.versions.node) },
    ...database,
    ...others.flat(),
    { name: 'shedding', ...judgeShedding(parts.shed) },
    ...(broker ? await checkBroker(broker, settings.broker.drainQueue) : []),
    ...(keys ? [{ name: 'provider-keys', ...judgeProvider(await keys) }] : []),
    ...checkModule(metrics.module, settings.trust.leaseMs),
  ]);
}
