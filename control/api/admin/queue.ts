import type { Broker } from '../../delivery/broker/broker.js';
import type { Queue } from '../../delivery/fanout/queue.js';
import type { Hub } from '../../delivery/hub/hub.js';
import { hubCounts } from '../../delivery/hub/reports.js';
import type { Asker } from '../../social/writes/asker.js';
import { json } from '../routing/answers.js';
import { route, type Method } from '../routing/route.js';
import * as shapes from './shapes.js';

export interface Queues {
  queue: Queue;
  hub: Hub;
  broker?: Broker;
}

/** Each answers with how the queues stand afterwards. */
const queueRoute = (
  method: Method,
  path: string,
  summary: string,
  act?: (queues: Queues, asker: Asker) => Promise<unknown>,
) =>
  route(method, path, {
    summary,
    access: 'admin',
    answer: json(shapes.Queue),
    async handle({ caller }, queues: Queues) {
      await act?.(queues, caller);
      const fanout = await queues.queue.report();
      const hub = await hubCounts(queues.hub.context.pool);
      return { ...fanout, dead: hub.dead, hub, broker: await queues.broker?.report() };
    },
  });

export const queueRoutes = [
  queueRoute('GET', '/admin/queue', 'Fan-out, notifications and deliveries'),
  queueRoute('POST', '/admin/queue/pause', 'Hold fan-out', ({ queue }, asker) =>
    queue.setPaused(true, asker),
  ),
  queueRoute('POST', '/admin/queue/resume', 'Resume fan-out', ({ queue }, asker) =>
    queue.setPaused(false, asker),
  ),
  queueRoute('POST', '/admin/queue/retry', 'Retry failed work at once', ({ queue, hub }) =>
    Promise.all([queue.retry(), hub.retry()]),
  ),
];
