// Gauges that are read anew for each scrape, so that what cannot be read is absent, and never stale.
import { Gauge, Registry } from 'prom-client';
import type { Broker, BrokerReport } from '../../delivery/broker/broker.js';
import { INTAKE_STATES } from '../../delivery/broker/intake.js';
import type { Queue } from '../../delivery/fanout/queue.js';
import type { Hub } from '../../delivery/hub/hub.js';
import { hubCounts } from '../../delivery/hub/reports.js';
import type { Streams } from '../../delivery/stream/streams.js';
import { members } from '../../store/cache/nodes/state.js';
import type { Trust } from '../../store/cache/trust.js';
import type { Settler } from '../../store/log/settler.js';
import type { Replica } from '../../store/sites/replica.js';
import type { Watchdog } from '../../store/sql/watchdog.js';

export interface Gauged {
  watchdog: Watchdog;
  trust: Trust;
  settler: Settler;
  queue: Queue;
  hub: Hub;
  streams: Streams;
  replica?: Replica;
  broker?: Broker;
}

type NewGauge = (name: string, help: string, labelNames?: string[]) => Gauge;

function gaugeBroker(gauge: NewGauge, { state, depth, workers, unreadable }: BrokerReport): void {
  const states = gauge('broker_state', '1 for the state in which this process finds it.', [
    'state',
  ]);
  for (const each of INTAKE_STATES) states.set({ state: each }, Number(each === state));
  if (depth !== null) gauge('broker_depth', 'Requests that await their outcome.').set(depth);
  if (workers !== null) gauge('broker_workers', '1 while a worker is active.').set(workers);
  if (unreadable !== null) {
    gauge('broker_unreadable', 'Messages that were set aside.').set(unreadable);
  }
}

export async function readState(parts: Gauged): Promise<Registry> {
  const { watchdog, settler, streams, replica } = parts;
  const ask = <T>(work: () => Promise<T>) => watchdog.guard(work).catch(() => undefined);
  const [view, queue, hub, broker] = await Promise.all([
    ask(() => parts.trust.refresh()),
    ask(() => parts.queue.report()),
    ask(() => hubCounts(parts.hub.context.pool)),
    // It needs no database, so it shows the queue grow during an outage.
    parts.broker?.report(),
  ]);

  const registry = new Registry();
  const gauge: NewGauge = (name, help, labelNames = []) =>
    new Gauge({ name: `skein_${name}`, help, labelNames, registers: [registry] });

  gauge('database_up', '1 if the database answered this scrape.').set(view ? 1 : 0);
  gauge('streams_open', 'Event streams that this process holds.').set(streams.size);
  gauge('log_settled', 'How far the cache has followed the log.').set(settler.position);
  if (replica) {
    gauge('primary_up', '1 if this site can use the primary.').set(replica.primaryFault ? 0 : 1);
    gauge('replication_lag_seconds', 'How far this site is behind it.').set(replica.lagSeconds);
  }
  if (view) {
    gauge('log_head', "The change log's last entry.").set(view.logHead);
    const nodes = gauge('cache_node_in', '1 if the node is read, 0 if it is out.', ['node']);
    for (const { name, status } of members(view.state)) {
      nodes.set({ node: name }, status === 'in' ? 1 : 0);
    }
  }
  if (queue) {
    const { pending, notifications, lagSeconds } = queue;
    gauge('queue_pending', 'Work that awaits fan-out or the notifier.').set(pending);
    gauge('queue_notifications_pending', "The notifier's part of that work.").set(notifications);
    gauge('queue_lag_seconds', 'The age of the oldest write that awaits either.').set(lagSeconds);
    gauge('queue_workers', 'Processes that share fan-out at this site.').set(queue.workers.length);
    gauge('queue_paused', '1 while fan-out is paused. The notifier goes on.').set(
      Number(queue.paused),
    );
  }
  if (hub) {
    gauge('hub_subscriptions', 'Subscriptions in force.').set(hub.subscriptions);
    gauge('hub_requests_unverified', 'Requests that await verification.').set(hub.unverified);
    gauge('hub_deliveries_pending', 'Deliveries yet to be made.').set(hub.pending);
    gauge('hub_deliveries_dead', 'Deliveries that were given up.').set(hub.dead);
  }
  if (broker) gaugeBroker(gauge, broker);
  return registry;
}
