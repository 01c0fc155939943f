import { Router } from 'express';
import type { Engine } from '../../engine.js';
import { unavailable } from '../../base/errors.js';
import { sendJson } from '../http/respond.js';

export function healthRoutes({ database, trust, watchdog, replica }: Engine): Router {
  return Router()
    .get('/healthz', (_request, response) => {
      sendJson(response, { ok: true });
    })
    .get('/readyz', async (_request, response) => {
      // Only SQL decides: without its cache the service is slower, but right.
      await watchdog.guard(() => trust.refresh());
      const fault = await watchdog.guard(() => database.lackOfRoom());
      if (fault)
        throw unavailable(`The database takes no writes, as when its disk is full: ${fault}`);
      const lateness = replica?.lateness;
      if (lateness) throw unavailable(lateness);
      sendJson(response, { ok: true });
    });
}
