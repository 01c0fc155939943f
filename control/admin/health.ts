import { Router } from 'express';
import type { Engine } from '../engine.js';
import { unavailable } from '../errors.js';
import { sendJson } from '../http/respond.js';

export function healthRoutes({ trust, watchdog, replica }: Engine): Router {
  return Router()
    .get('/healthz', (_request, response) => {
      sendJson(response, { ok: true });
    })
    .get('/readyz', async (_request, response) => {
      // Only SQL decides: without its cache the service is slower, but right.
      await watchdog.guard(() => trust.refresh());
      const lateness = replica?.lateness;
      if (lateness) throw unavailable(lateness);
      sendJson(response, { ok: true });
    });
}
