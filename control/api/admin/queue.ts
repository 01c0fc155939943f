import { Router } from 'express';
import type { Broker } from '../../delivery/broker/broker.js';
import type { Engine } from '../../engine.js';
import { sendJson } from '../http/respond.js';
import { hubCounts } from '../../delivery/hub/reports.js';

export function queueRoutes({ queue, hub }: Engine, broker?: Broker): Router {
  async function report(): Promise<object> {
    const fanout = await queue.report();
    const counts = await hubCounts(hub.context.pool);
    return { ...fanout, dead: counts.dead, hub: counts, broker: await broker?.report() };
  }

  const router = Router().get('/admin/queue', async (_request, response) => {
    sendJson(response, await report());
  });
  const actions = {
    pause: () => queue.setPaused(true),
    resume: () => queue.setPaused(false),
    retry: () => Promise.all([queue.retry(), hub.retry()]),
  };
  for (const [name, action] of Object.entries(actions)) {
    router.post(`/admin/queue/${name}`, async (_request, response) => {
      await action();
      sendJson(response, await report());
    });
  }
  return router;
}
