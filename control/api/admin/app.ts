import { createHash, timingSafeEqual } from 'node:crypto';
import type { Express, RequestHandler } from 'express';
import type { Broker } from '../../delivery/broker/broker.js';
import type { Engine } from '../../engine.js';
import { ApiError } from '../../base/errors.js';
import { plainExpress } from '../public/app.js';
import { bearerToken } from '../http/caller.js';
import { refuseUnknownRoute, sendErrors } from '../http/respond.js';
import { refuseUntil } from '../http/starting.js';
import type { Metrics } from '../../ops/metrics/metrics.js';
import { noToken } from '../../social/visibility/viewer.js';
import { accountRoutes } from './accounts.js';
import { cacheRoutes } from './cache.js';
import { doctorRoutes } from './doctor.js';
import { exportRoutes } from './export.js';
import { healthRoutes } from './health.js';
import { hubRoutes } from './hub.js';
import { importRoutes } from './import.js';
import { jobRoutes } from './jobs.js';
import { metricsRoutes } from './metrics.js';
import { nginxRoutes } from './nginx.js';
import { openApiRoutes } from './openapi.js';
import { pageDataRoutes } from './page-data.js';
import { pageRoutes } from './page.js';
import { queueRoutes } from './queue.js';
import { sheddingRoutes } from './shedding.js';
import { statusRoutes } from './status.js';

const digest = (text: string): Buffer => createHash('sha256').update(text).digest();

function requireToken(adminToken: string): RequestHandler {
  return (request, _response, next) => {
    const token = bearerToken(request);
    if (token === undefined) throw noToken();
    if (!timingSafeEqual(digest(token), digest(adminToken))) {
      throw new ApiError(401, 89, 'That is not the admin token.');
    }
    next();
  };
}

export function createAdminApp(engine: Engine, metrics: Metrics, broker?: Broker): Express {
  const started = refuseUntil(() => broker?.engineStarted ?? true);
  return plainExpress()
    .use('/readyz', started)
    .use(
      healthRoutes(engine),
      pageRoutes(),
      requireToken(engine.settings.admin.token),
      metricsRoutes(metrics),
      sheddingRoutes(engine),
      started,
      statusRoutes(engine),
      pageDataRoutes(engine, metrics),
      doctorRoutes(engine, metrics, broker),
      importRoutes(engine),
      exportRoutes(engine),
      accountRoutes(engine),
      jobRoutes(engine),
      cacheRoutes(engine),
      queueRoutes(engine, broker),
      hubRoutes(engine),
      nginxRoutes(engine),
      openApiRoutes(engine),
      refuseUnknownRoute,
      sendErrors(engine.log),
    );
}
