import { createHash, timingSafeEqual } from 'node:crypto';
import type { Express, RequestHandler } from 'express';
import type { Engine } from '../engine.js';
import { ApiError } from '../errors.js';
import { plainExpress } from '../http/app.js';
import { bearerToken, noToken } from '../http/caller.js';
import { refuseUnknownRoute, sendErrors } from '../http/respond.js';
import { cacheRoutes } from './cache.js';
import { healthRoutes } from './health.js';
import { hubRoutes } from './hub.js';
import { importRoutes } from './import.js';
import { jobRoutes } from './jobs.js';
import { nginxRoutes } from './nginx.js';
import { queueRoutes } from './queue.js';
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

export function createAdminApp(engine: Engine): Express {
  return plainExpress().use(
    healthRoutes(engine),
    requireToken(engine.settings.admin.token),
    statusRoutes(engine),
    importRoutes(engine),
    jobRoutes(engine),
    cacheRoutes(engine),
    queueRoutes(engine),
    hubRoutes(engine),
    nginxRoutes(engine),
    refuseUnknownRoute,
    sendErrors(engine.log),
  );
}
