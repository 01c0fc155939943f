import { Router } from 'express';
import type { Broker } from '../../delivery/broker/broker.js';
import { examine } from '../../ops/doctor/examine.js';
import type { Engine } from '../../engine.js';
import { sendJson } from '../http/respond.js';
import type { Metrics } from '../../ops/metrics/metrics.js';

export function doctorRoutes(engine: Engine, metrics: Metrics, broker?: Broker): Router {
  const { watchdog, database, trust, siteRow, links, queue, replica } = engine;
  return Router().get('/admin/doctor', async (_request, response) => {
    sendJson(
      response,
      await examine(
        {
          watchdog,
          database,
          trust,
          siteRow,
          links,
          queue,
          module: metrics.module,
          replica,
          broker,
        },
        engine.settings,
      ),
    );
  });
}
