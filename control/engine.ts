// The service's parts, wired group by group from the bottom up, with no HTTP in them.
import type { Logger } from 'pino';
import { Cards } from './api/cards/cards.js';
import { cardRules } from './api/cards/rules.js';
import { CardStore } from './api/cards/store.js';
import { startRoutine, type Routine } from './base/concurrency/routine.js';
import { HOUR_MS } from './base/concurrency/time.js';
import { Jobs } from './base/jobs/jobs.js';
import type { Settings } from './base/settings/schema.js';
import { Broker } from './delivery/broker/broker.js';
import { KnownDatabase } from './delivery/broker/database-id.js';
import { ChangeFeed } from './delivery/changes/feed.js';
import { Inboxes } from './delivery/fanout/inboxes.js';
import { Queue } from './delivery/fanout/queue.js';
import { Sweeper } from './delivery/fanout/sweeps.js';
import { FanoutWorker } from './delivery/fanout/worker.js';
import { Hub } from './delivery/hub/hub.js';
import { FeedDates } from './delivery/syndication/dates.js';
import { Feeds } from './delivery/syndication/feeds.js';
import { Accounts } from './maintenance/accounts/accounts.js';
import { Importer } from './maintenance/import/importer.js';
import { RunningImports } from './maintenance/import/running.js';
import { AbandonedRestores } from './maintenance/import/staging/runs.js';
import { Tagger } from './maintenance/tagging.js';
import { ValueChecker } from './maintenance/verify/values.js';
import { Verifier } from './maintenance/verify/verify.js';
import { HotLists } from './maintenance/warming/hot-lists.js';
import { Warmer } from './maintenance/warming/warmer.js';
import { CuratedLists } from './social/curated/lists.js';
import { Edges } from './social/graph/edges.js';
import { Follows } from './social/graph/follows.js';
import { Privacy } from './social/graph/privacy.js';
import { Notifications } from './social/notifications/notifications.js';
import { Notifier } from './social/notifications/notifier.js';
import { pruneKeyUses } from './social/posts/idempotency.js';
import { PostCache } from './social/posts/post-cache.js';
import { Publisher } from './social/posts/publisher.js';
import { Tallies } from './social/reactions/tallies.js';
import { Merges } from './social/timelines/merges.js';
import { Timelines } from './social/timelines/timelines.js';
import { ProfileCache } from './social/users/profile-cache.js';
import { ProfileWriter } from './social/users/profile-writer.js';
import { Users } from './social/users/users.js';
import { pruneErasedFollows } from './social/visibility/former-followers.js';
import { Sight } from './social/visibility/sight.js';
import { Writer } from './social/writes/writer.js';
import { Links } from './store/cache/memcached/link.js';
import { applySettings } from './store/cache/nodes/resolve.js';
import { wireCache } from './store/cache/wire.js';
import { AppIds } from './store/ids/app-ids.js';
import { Intersections } from './store/lists/intersection.js';
import { ListCache } from './store/lists/list-cache.js';
import { pruneLog } from './store/log/consumers.js';
import { Settler } from './store/log/settler.js';
import { wireProvider } from './store/provider/provider.js';
import { JobTable } from './store/sites/job-table.js';
import { prepareSchemas } from './store/sites/prepare.js';
import { ReplicaWrites } from './store/sites/replica-writes.js';
import { Replica } from './store/sites/replica.js';
import { Shedding } from './store/sites/shedding.js';
import { Database } from './store/sql/database.js';
import { Watchdog } from './store/sql/watchdog.js';

const UPKEEP_PAUSE_MS = 200;
/** For a process that hears of others' writes only through the log: a worker, or any of a site. */
const FOLLOWING_PAUSE_MS = 20;
const SAVING_PAUSE_MS = 30_000;
const JOBS_PAUSE_MS = 1000;
const PRUNING_PAUSE_MS = 2000;
const RESUMING_PAUSE_MS = 2000;

function wireStore(settings: Settings, log: Logger) {
  const database = new Database(settings);
  const tier = wireCache(database, settings.cache.timeoutMs, log);
  const { trust, leaps, cache } = tier;
  const watchdog = new Watchdog();
  trust.onView(() => watchdog.heard());
  // Both are undefined at the site that holds the primary.
  const replica = database.site.hasReplica
    ? new Replica(settings, trust, () => settler.position)
    : undefined;
  const remote = replica && new ReplicaWrites(replica, trust, settings.site.writeWaitMs);
  const settler: Settler = new Settler(database, trust, leaps, cache, remote);
  const guard = <T>(write: () => Promise<T>) => remote?.guard(write) ?? write();
  const ids = new AppIds(settings.ids, database, trust, cache, guard);
  const lists = new ListCache(database, cache, settings.ids);
  return {
    settings,
    log,
    database,
    ...tier,
    watchdog,
    replica,
    remote,
    guard,
    settler,
    ids,
    lists,
    shed: new Shedding(database.upkeep, database.site.tables.state, trust),
    intersections: new Intersections(database, trust),
  };
}

function wireReads(below: ReturnType<typeof wireStore>) {
  const {
    settings,
    database: { reads },
    trust,
    cache,
  } = below;
  const profiles = new ProfileCache(reads, cache);
  const tallies = new Tallies(reads, settings.reactions.kinds);
  const cardStore = new CardStore(settings.ids, reads, cache, tallies);
  const sight = new Sight(reads, profiles, cache, cardStore.followedBy);
  const posts = new PostCache(cache, sight);
  const merges = new Merges(settings.timeline.window, cache, sight, below.lists);
  const timelines = new Timelines(reads, trust, merges, sight, below.ids);
  const cards = new Cards(cardStore, sight, tallies);
  return {
    ...below,
    cards,
    profiles,
    sight,
    posts,
    merges,
    timelines,
    tallies,
    users: new Users(reads, cardStore.idsByName),
  };
}

function wireSocial(below: ReturnType<typeof wireReads>) {
  const { settings, database, trust, cache, settler, users, sight, merges } = below;
  const { newTexts } = below.ids;
  const writer = new Writer(database.writes, settler, newTexts, settings.timeline.pullAbove);
  return {
    ...below,
    writer,
    edges: new Edges(database.reads, writer),
    curated: new CuratedLists(database, cache, settler, writer, sight, merges, newTexts),
    follows: new Follows(writer),
    privacy: new Privacy(database.writes, settler, writer),
    profileWriter: new ProfileWriter(database.writes, settler, newTexts),
    publisher: new Publisher(settings.timeline, database, trust, users, writer),
    notifier: new Notifier(database.notifier, settler),
    notifications: new Notifications(database, settler, newTexts, settings.reactions.kinds),
  };
}

/** Undefined if none is set. */
function wireBroker(below: ReturnType<typeof wireSocial>): Broker | undefined {
  const { settings, log, database, replica, publisher } = below;
  const { url } = settings.broker;
  if (url === undefined) return undefined;
  const known = new KnownDatabase(database.upkeep, settings, log);
  const checkWritable = () => replica?.checkWritable();
  const destination = { writes: database.writes, publisher, checkWritable, sort: settings.ids };
  return new Broker({ ...settings.broker, url }, known, destination, log);
}

function wireDelivery(below: ReturnType<typeof wireSocial>) {
  const { settings, log, database, trust, leaps, cache, guard, settler, ids } = below;
  const { posts, timelines, profiles, publisher } = below;
  const { site } = database;
  // Its own connections, so that no reader or writer waits behind a large delivery.
  const fanoutLinks = new Links(settings.cache.timeoutMs);
  const inboxes = new Inboxes(settings.timeline.window, fanoutLinks);
  const sweeper = new Sweeper(database, trust, publisher);
  const fanout = new FanoutWorker(
    database,
    trust,
    leaps,
    cache,
    settler,
    inboxes,
    sweeper,
    publisher.precedence,
  );
  const queue = new Queue(database.upkeep, site.tables.state, trust, settler);
  const feeds = new Feeds(
    settings,
    timelines,
    posts,
    profiles,
    ids,
    new FeedDates(database, cache),
  );
  const hub = new Hub({ settings, site, guard, ids, profiles, posts, log }, settler, below.shed);
  const changes = new ChangeFeed(database.reads, settler, settings.changes.keepHours);
  const broker = wireBroker(below);
  return { ...below, fanoutLinks, sweeper, fanout, queue, feeds, hub, changes, broker };
}

function wireMaintenance(below: ReturnType<typeof wireDelivery>) {
  const { settings, log, database, trust, links, leftovers, settler, lists } = below;
  const { timelines, curated, merges, edges, privacy, notifier, queue, hub, ids } = below;
  const jobs = new Jobs(
    new JobTable(database.upkeep, database.site.tables.jobs, below.watchdog),
    log,
    (message) => ids.inMessage(message),
  );
  const accounts = new Accounts(
    database,
    settler,
    queue,
    jobs,
    hub.primary,
    leftovers,
    privacy,
    notifier,
    ids,
  );
  const imports = new RunningImports(database.writes, settler);
  const importer = new Importer(settings, settler, queue, trust, privacy, imports);
  const hot = new HotLists(database.upkeep, database.site.tables.hotLists, settings.ids);
  const warmer = new Warmer(database.reads, jobs, hot, lists, timelines, curated, merges);
  const values = new ValueChecker(links, trust, settler, queue);
  const verifier = new Verifier(
    database,
    settler,
    lists,
    edges,
    values,
    ids,
    cardRules(below.cards.store.source),
  );
  const tagger = new Tagger(database.writes, below.writer, settler, queue);
  return { ...below, tagger, jobs, accounts, imports, importer, hot, warmer, verifier };
}

export function createEngine(settings: Settings, log: Logger) {
  const parts = wireMaintenance(wireDelivery(wireSocial(wireReads(wireStore(settings, log)))));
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

  // Only a process that takes tokens starts it.
  const provider = wireProvider(settings.auth, database, log);
  return { ...parts, provider, start, stop };
}
