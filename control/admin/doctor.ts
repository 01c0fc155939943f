import { Router } from 'express';
import type { Broker } from '../broker/broker.js';
import { examine } from '../doctor/examine.js';
import type { Engine } from '../engine.js';
import { sendJson } from '../http/respond.js';
import type { Metrics } from '../metrics/metrics.js';

export function doctorRoutes(engine: Engine, metrics: Metrics, broker?: Broker): Router {
  return Router().get('/admin/doctor', async (_request, response) => {
    sendJson(response, await examine(engine, metrics.module, broker));
  });
}
