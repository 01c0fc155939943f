// The service's parts, wired group by group from the bottom up, with no HTTP in them.
import type { Logger } from 'pino';
import { Cards } from './api/cards/cards.js';
import { cardRules } from './api/cards/rules.js';
import { CardStore } from './api/cards/store.js';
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
import { PostCache } from './social/posts/post-cache.js';
import { Publisher } from './social/posts/publisher.js';
import { Tallies } from './social/reactions/tallies.js';
import { Merges } from './social/timelines/merges.js';
import { Timelines } from './social/timelines/timelines.js';
import { ProfileCache } from './social/users/profile-cache.js';
import { ProfileWriter } from './social/users/profile-writer.js';
import { Users } from './social/users/users.js';
import { Sight } from './social/visibility/sight.js';
import { Writer } from './social/writes/writer.js';
import { Links } from './store/cache/memcached/link.js';
import { wireCache } from './store/cache/wire.js';
import { AppIds } from './store/ids/app-ids.js';
import { Intersections } from './store/lists/intersection.js';
import { ListCache } from './store/lists/list-cache.js';
import { Settler } from './store/log/settler.js';
import { wireProvider } from './store/provider/provider.js';
import { JobTable } from './store/sites/job-table.js';
import { ReplicaWrites } from './store/sites/replica-writes.js';
import { Replica } from './store/sites/replica.js';
import { Shedding } from './store/sites/shedding.js';
import { Database } from './store/sql/database.js';
import { Watchdog } from './store/sql/watchdog.js';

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

export function wireParts(settings: Settings, log: Logger) {
  const parts = wireMaintenance(wireDelivery(wireSocial(wireReads(wireStore(settings, log)))));
  // Only a process that takes tokens starts it.
  return { ...parts, provider: wireProvider(settings.auth, parts.database, log) };
}
