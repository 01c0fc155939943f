import type { Logger } from 'pino';
import type { Database } from '../sql/database.js';
import { Cache } from './cache.js';
import { Cluster } from './nodes/cluster.js';
import { History } from './history.js';
import { Leaps } from './leaps.js';
import { Leftovers } from './nodes/leftovers.js';
import { Links } from './memcached/link.js';
import { Monitor } from './nodes/monitor.js';
import { NodeMarks } from './nodes/marks.js';
import { SiteRow } from './site.js';
import { Trust } from './trust.js';

/** The parts of this folder, each for the engine to hand to those who use it. */
export function wireCache(database: Database, timeoutMs: number, log: Logger) {
  const links = new Links(timeoutMs);
  const siteRow = new SiteRow(database.upkeep, database.site);
  const history = new History(siteRow, log);
  const trust = new Trust(history.read);
  const cluster = new Cluster(siteRow, trust, log);
  const leaps = new Leaps(history, trust);
  const marks = new NodeMarks(database.upkeep, links, history, cluster, log);
  const cache = new Cache(trust, cluster, links, database);
  const monitor = new Monitor(trust, cluster, leaps, marks, links, log);
  const leftovers = new Leftovers(trust, cluster, timeoutMs, log);
  return { links, siteRow, trust, cluster, leaps, cache, monitor, leftovers };
}
