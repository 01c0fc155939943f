import { Gauge, Registry } from 'prom-client';
import type { Broker } from '../../delivery/broker/broker.js';
import { INTAKE_STATES } from '../../delivery/broker/intake.js';

/** A registry for one scrape. It needs no database, so it shows the queue grow during an outage. */
export async function readBroker(broker: Broker | undefined): Promise<Registry> {
  const registry = new Registry();
  if (!broker) return registry;
  const gauge = (name: string, help: string, labelNames: string[] = []) =>
    new Gauge({ name: `skein_broker_${name}`, help, labelNames, registers: [registry] });

  const { state, depth, workers, unreadable } = await broker.report();
  const states = gauge('state', '1 for the state in which this process finds it.', ['state']);
  for (const each of INTAKE_STATES) states.set({ state: each }, Number(each === state));
  if (depth !== null) gauge('depth', 'Requests that await their outcome.').set(depth);
  if (workers !== null) gauge('workers', '1 while a worker is active.').set(workers);
  if (unreadable !== null) gauge('unreadable', 'Messages that were set aside.').set(unreadable);
  return registry;
}
