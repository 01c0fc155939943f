import { Router } from 'express';
import type { Engine } from '../engine.js';
import { sendJson } from '../http/respond.js';

export function queueRoutes({ queue }: Engine): Router {
  const router = Router().get('/admin/queue', async (_request, response) => {
    sendJson(response, await queue.report());
  });
  const actions = {
    pause: () => queue.setPaused(true),
    resume: () => queue.setPaused(false),
    retry: () => queue.retry(),
  };
  for (const [name, action] of Object.entries(actions)) {
    router.post(`/admin/queue/${name}`, async (_request, response) => {
      await action();
      sendJson(response, await queue.report());
    });
  }
  return router;
}
