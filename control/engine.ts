import type { Logger } from 'pino';
import { Accounts } from './maintenance/accounts/accounts.js';
import { pruneErasedFollows } from './social/visibility/former-followers.js';
import type { Cache } from './store/cache/cache.js';
import type { Cluster } from './store/cache/nodes/cluster.js';
import type { Leftovers } from './store/cache/nodes/leftovers.js';
import { Links } from './store/cache/memcached/link.js';
import type { Monitor } from './store/cache/nodes/monitor.js';
import { applySettings } from './store/cache/nodes/resolve.js';
import type { SiteRow } from './store/cache/site.js';
import type { Trust } from './store/cache/trust.js';
import { wireCache } from './store/cache/wire.js';
import { pruneLog } from './store/log/consumers.js';
import { Settler } from './store/log/settler.js';
import { startRoutine, type Routine } from './base/concurrency/routine.js';
import { Inboxes } from './delivery/fanout/inboxes.js';
import { Sweeper } from './delivery/fanout/sweeps.js';
import { Queue } from './delivery/fanout/queue.js';
import { FanoutWorker } from './delivery/fanout/worker.js';
import { FeedDates } from './delivery/syndication/dates.js';
import { Feeds } from './delivery/syndication/feeds.js';
import { Hub } from './delivery/hub/hub.js';
import { Jobs } from './base/jobs/jobs.js';
import { Edges } from './social/graph/edges.js';
import { Writer } from './social/writes/writer.js';
import { ListCache } from './store/lists/list-cache.js';
import { pruneKeyUses } from './social/posts/idempotency.js';
import { PostCache } from './social/posts/post-cache.js';
import { Publisher } from './social/posts/publisher.js';
import type { Settings } from './base/settings/schema.js';
import { prepareSchemas } from './store/sites/prepare.js';
import { Replica } from './store/sites/replica.js';
import { ReplicaWrites } from './store/sites/replica-writes.js';
import { Database } from './store/sql/database.js';
import { Watchdog } from './store/sql/watchdog.js';
import { Timelines } from './social/timelines/timelines.js';
import { ProfileCache } from './social/users/profile-cache.js';
import { Users } from './social/users/users.js';
import { Importer } from './maintenance/import/importer.js';
import { HotLists } from './maintenance/warming/hot-lists.js';
import { ValueChecker } from './maintenance/verify/values.js';
import { Verifier } from './maintenance/verify/verify.js';
import { Warmer } from './maintenance/warming/warmer.js';

const UPKEEP_PAUSE_MS = 200;
/** A site hears of the writes of other sites only through the log. */
const FOLLOWING_PAUSE_MS = 20;
const SAVING_PAUSE_MS = 30_000;
const PRUNING_PAUSE_MS = 2000;
const RESUMING_PAUSE_MS = 2000;

/** The service's parts, wired together, with no HTTP in them. */
export class Engine {
  readonly database: Database;
  readonly links: Links;
  readonly trust: Trust;
  readonly cluster: Cluster;
  readonly siteRow: SiteRow;
  readonly cache: Cache;
  /** Undefined at the site that holds the primary. */
  readonly replica: Replica | undefined;
  readonly lists: ListCache;
  readonly settler: Settler;
  readonly writer: Writer;
  readonly edges: Edges;
  readonly users: Users;
  readonly profiles: ProfileCache;
  readonly feeds: Feeds;
  readonly posts: PostCache;
  readonly publisher: Publisher;
  readonly timelines: Timelines;
  readonly queue: Queue;
  readonly hub: Hub;
  readonly jobs: Jobs;
  readonly accounts: Accounts;
  readonly importer: Importer;
  readonly hot: HotLists;
  readonly warmer: Warmer;
  readonly verifier: Verifier;
  readonly watchdog = new Watchdog();
  /** What an operator has switched off in this process. */
  readonly shed = { fullPosts: false, writes: false };
  private readonly monitor: Monitor;
  private readonly leftovers: Leftovers;
  private readonly sweeper: Sweeper;
  private readonly fanout: FanoutWorker;
  /** Its own connections, so that no reader or writer waits behind a large delivery. */
  private readonly fanoutLinks: Links;
  private readonly routines: Routine[] = [];

  constructor(
    readonly settings: Settings,
    readonly log: Logger,
  ) {
    const { window } = settings.timeline;
    this.fanoutLinks = new Links(settings.cache.timeoutMs);
    const database = (this.database = new Database(settings));
    const { site } = database;
    const tier = wireCache(database, settings.cache.timeoutMs, log);
    const { trust, leaps, cache } = tier;
    this.trust = trust;
    this.cache = cache;
    this.links = tier.links;
    this.cluster = tier.cluster;
    this.siteRow = tier.siteRow;
    this.monitor = tier.monitor;
    this.leftovers = tier.leftovers;
    trust.onView(() => this.watchdog.heard());
    const replica = (this.replica = site.hasReplica
      ? new Replica(settings, trust, () => this.settler.position)
      : undefined);
    const remote = replica && new ReplicaWrites(replica, trust, settings.site.writeWaitMs);
    this.lists = new ListCache(database, cache);
    this.posts = new PostCache(cache);
    this.timelines = new Timelines(window, database.reads, trust, this.posts, cache);
    this.profiles = new ProfileCache(database.reads, cache);
    const dates = new FeedDates(database, cache);
    this.feeds = new Feeds(settings, this.timelines, this.profiles, dates);

    const settler = (this.settler = new Settler(database, trust, leaps, cache, remote));
    this.writer = new Writer(database.writes, settler, settings.timeline.pullAbove);
    this.edges = new Edges(database.reads, this.writer);
    this.users = new Users(database, settler);
    this.publisher = new Publisher(settings.timeline, database, trust, this.users, this.writer);

    const inboxes = new Inboxes(window, this.fanoutLinks);
    this.sweeper = new Sweeper(database, trust, this.publisher);
    this.fanout = new FanoutWorker(database, trust, leaps, cache, settler, inboxes, this.sweeper);
    this.queue = new Queue(database.upkeep, site.tables.state, trust);
    const guard = <T>(write: () => Promise<T>) => remote?.guard(write) ?? write();
    this.hub = new Hub(
      { settings, site, guard, profiles: this.profiles, posts: this.posts, log },
      settler,
    );
    this.jobs = new Jobs(log);
    this.accounts = new Accounts(
      database,
      settler,
      this.queue,
      this.jobs,
      this.hub.primary,
      this.leftovers,
    );
    this.importer = new Importer(settings, settler, this.queue, trust);
    this.hot = new HotLists(database.upkeep, site.tables.hotLists);
    this.warmer = new Warmer(database.reads, this.jobs, this.hot, this.lists, this.timelines);
    const values = new ValueChecker(this.links, trust, settler, this.queue);
    this.verifier = new Verifier(database, settler, this.lists, this.edges, values);
  }

  async start({ logPauseMs = UPKEEP_PAUSE_MS } = {}): Promise<void> {
    const { cache, trust } = this.settings;
    await prepareSchemas(this.settings);
    await applySettings(this.cluster, cache.nodes, {
      replicas: cache.replicas,
      leaseMs: trust.leaseMs,
    });
    await this.hot.load();
    await this.monitor.start(() => this.warmer.rewarm(cache.warmRate));
    await this.settler.catchUp();
    const { replica } = this;
    await replica?.start(this.database.upkeep);

    this.repeat('Listening to the database', () => this.trust.refresh());
    this.repeat('Saving the hot lists', () => this.hot.save(), SAVING_PAUSE_MS);
    this.repeat('Watching the cache nodes', () => this.monitor.check());
    this.repeat('Removing values under old keys', () => this.leftovers.sweep());
    const followingMs = this.database.site.name === undefined ? logPauseMs : FOLLOWING_PAUSE_MS;
    this.repeat('Following the change log', () => this.settler.catchUp(), followingMs);
    if (this.settings.fanout.enabled) this.repeat('Fan-out', () => this.fanout.step(), 0);
    if (replica) this.repeat('Reaching the primary', () => replica.readPrimaryHead());
    else this.startPrimaryDuties();
  }

  async stop(): Promise<void> {
    this.leftovers.stop();
    await this.hub.stop();
    await Promise.all(this.routines.map((routine) => routine.stop()));
    await this.jobs.stop();
    await this.hot.save().catch(() => undefined);
    this.watchdog.stop();
    await this.fanout.stop();
    this.links.closeExcept();
    this.fanoutLinks.closeExcept();
    await Promise.all([this.database.close(), this.replica?.stop()]);
  }

  /** What is done once for all sites. */
  private startPrimaryDuties(): void {
    const { writes, site } = this.database;
    this.hub.start();
    this.repeat('Resuming account jobs', () => this.accounts.resume(), RESUMING_PAUSE_MS);
    this.repeat('Indexing screen names', () => this.users.indexNames(), RESUMING_PAUSE_MS);
    this.repeat('Pruning idempotency keys', () => pruneKeyUses(writes), PRUNING_PAUSE_MS);
    this.repeat('Pruning the change log', () => pruneLog(writes, site.tables), PRUNING_PAUSE_MS);
    this.repeat('Pruning erased follows', () => pruneErasedFollows(writes), PRUNING_PAUSE_MS);
    if (!this.settings.fanout.enabled) return;
    this.repeat('Sweeping up after a leap', () => this.sweeper.sweepOwed());
  }

  private repeat(name: string, step: () => Promise<unknown>, pauseMs = UPKEEP_PAUSE_MS): void {
    this.routines.push(startRoutine(name, pauseMs, this.log, step));
  }
}
