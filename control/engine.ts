import type { Logger } from 'pino';
import { Links } from './cache/link.js';
import { Monitor } from './cache/monitor.js';
import { resolveNodes } from './cache/nodes.js';
import { withSettings } from './cache/state.js';
import { Trust } from './cache/trust.js';
import { pruneLog } from './changes/log.js';
import { Settler } from './changes/settler.js';
import { Writer } from './changes/writer.js';
import { startRoutine, type Routine } from './concurrency/routine.js';
import { Jobs } from './jobs/jobs.js';
import { ListCache } from './lists/list-cache.js';
import type { Settings } from './settings/schema.js';
import { Database } from './sql/database.js';
import { migrate } from './sql/migrate.js';
import { Users } from './users/users.js';

const UPKEEP_PAUSE_MS = 200;
const PRUNING_PAUSE_MS = 2000;

/** The service's parts, wired together, with no HTTP in them. */
export class Engine {
  readonly database: Database;
  readonly links: Links;
  readonly trust: Trust;
  readonly lists: ListCache;
  readonly settler: Settler;
  readonly writer: Writer;
  readonly users: Users;
  readonly jobs: Jobs;
  private readonly routines: Routine[] = [];

  constructor(
    readonly settings: Settings,
    readonly log: Logger,
  ) {
    this.database = new Database(settings.mysql);
    this.links = new Links(settings.cache.timeoutMs);
    this.trust = new Trust(this.database.upkeep, log);
    this.lists = new ListCache(this.database, this.trust, this.links);
    this.settler = new Settler(this.database.upkeep, this.trust, (view, changes) =>
      this.lists.settle(
        view,
        changes.flatMap((change) => change.lists),
      ),
    );
    this.writer = new Writer(this.database.writes, this.settler);
    this.users = new Users(this.database);
    this.jobs = new Jobs(log);
  }

  async start(): Promise<void> {
    const { mysql, cache, trust } = this.settings;
    await migrate(mysql);
    const nodes = await resolveNodes(cache.nodes);
    await this.trust.install((state) =>
      withSettings(state, nodes, { replicas: cache.replicas, leaseMs: trust.leaseMs }),
    );
    const monitor = new Monitor(this.trust, this.links, this.log);
    await monitor.check();
    await this.settler.catchUp();

    this.repeat('Watching the cache nodes', () => monitor.check());
    this.repeat('Following the change log', () => this.settler.catchUp());
    this.repeat('Pruning the change log', () => pruneLog(this.database.writes), PRUNING_PAUSE_MS);
  }

  async stop(): Promise<void> {
    await this.jobs.stop();
    await Promise.all(this.routines.map((routine) => routine.stop()));
    this.links.closeExcept();
    await this.database.close();
  }

  private repeat(name: string, step: () => Promise<unknown>, pauseMs = UPKEEP_PAUSE_MS): void {
    this.routines.push(startRoutine(name, pauseMs, this.log, step));
  }
}
