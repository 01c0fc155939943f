import { createHash, timingSafeEqual } from 'node:crypto';
import { Router, type Express, type RequestHandler } from 'express';
import type { Logger } from 'pino';
import { ApiError } from '../../base/errors.js';
import type { Broker } from '../../delivery/broker/broker.js';
import { noToken } from '../../social/visibility/viewer.js';
import type { AppIds } from '../../store/ids/app-ids.js';
import { bearerToken, type Access } from '../http/caller.js';
import { receiveBody } from '../http/request.js';
import { refuseUnknownRoute, sendErrors, stillStarting } from '../http/respond.js';
import { plainExpress } from '../http/server.js';
import { givenBy } from '../routing/given.js';
import { mount } from '../routing/mount.js';
import type { PartsOf, Route } from '../routing/route.js';
import { adminRoutes } from './table.js';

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

const hasParamsInBody = ({ methods, paths, params = {}, body }: Route): boolean =>
  !body &&
  methods.some((method) => method === 'POST' || method === 'PUT') &&
  Object.keys(params).some((name) => !paths[0]?.includes(`:${name}`));

export function createAdminApp(
  parts: PartsOf<typeof adminRoutes> & { broker?: Broker; log: Logger; ids: AppIds },
): Express {
  /** With a broker, the service listens before its engine has started. */
  function mustHaveStarted(): void {
    if (parts.broker?.engineStarted === false) throw stillStarting();
  }

  function routerFor(access: Access): Router {
    const router = Router();
    const table = adminRoutes.filter((route) => route.access === access);
    mount(router, table, parts, {
      ids: parts.ids,
      async enter(route, request, response) {
        if (!route.whileStarting) mustHaveStarted();
        if (hasParamsInBody(route)) await receiveBody(request, response);
        return { given: givenBy(request) };
      },
    });
    return router;
  }

  // The token comes before the routing, so that no route can be added without it.
  return plainExpress()
    .use(routerFor('none'), requireToken(parts.settings.admin.token), routerFor('admin'))
    .use((request, response, next) => {
      mustHaveStarted();
      refuseUnknownRoute(request, response, next);
    })
    .use(sendErrors(parts.log));
}
