import { Router } from 'express';
import { examine } from '../doctor/examine.js';
import type { Engine } from '../engine.js';
import { sendJson } from '../http/respond.js';
import type { Metrics } from '../metrics/metrics.js';

export function doctorRoutes(engine: Engine, metrics: Metrics): Router {
  return Router().get('/admin/doctor', async (_request, response) => {
    sendJson(response, await examine(engine, metrics.module));
  });
}
