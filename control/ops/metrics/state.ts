import { Gauge, Registry } from 'prom-client';
import { members } from '../../store/cache/state.js';
import type { Engine } from '../../engine.js';
import { hubCounts } from '../../delivery/hub/reports.js';
import type { Streams } from '../../delivery/stream/streams.js';

/** A registry for one scrape, so that what cannot be read is absent and never out of date. */
export async function readState(engine: Engine, streams: Streams): Promise<Registry> {
  const ask = <T>(work: () => Promise<T>) => engine.watchdog.guard(work).catch(() => undefined);
  const [view, queue, hub] = await Promise.all([
    ask(() => engine.trust.refresh()),
    ask(() => engine.queue.report()),
    ask(() => hubCounts(engine.hub.context.pool)),
  ]);

  const registry = new Registry();
  const gauge = (name: string, help: string, labelNames: string[] = []) =>
    new Gauge({ name: `skein_${name}`, help, labelNames, registers: [registry] });

  gauge('database_up', '1 if the database answered this scrape.').set(view ? 1 : 0);
  gauge('streams_open', 'Event streams that this process holds.').set(streams.size);
  gauge('log_settled', 'How far the cache has followed the log.').set(engine.settler.position);
  const { replica } = engine;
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
    gauge('queue_pending', 'Events that fan-out has yet to deliver.').set(queue.pending);
    gauge('queue_lag_seconds', 'The age of the oldest of them.').set(queue.lagSeconds);
    gauge('queue_paused', '1 while the queue is paused.').set(Number(queue.paused));
  }
  if (hub) {
    gauge('hub_subscriptions', 'Subscriptions in force.').set(hub.subscriptions);
    gauge('hub_requests_unverified', 'Requests that await verification.').set(hub.unverified);
    gauge('hub_deliveries_pending', 'Deliveries yet to be made.').set(hub.pending);
    gauge('hub_deliveries_dead', 'Deliveries that were given up.').set(hub.dead);
  }
  return registry;
}
