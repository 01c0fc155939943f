import express, { type Express, type Request } from 'express';
import type { Broker } from '../../delivery/broker/broker.js';
import type { Engine } from '../../engine.js';
import type { Streams } from '../../delivery/stream/streams.js';
import { keepPrivate } from '../http/caching.js';
import { Caller } from '../http/caller.js';
import { allowOrigins } from '../http/cors.js';
import { publicRoutes } from './table.js';
import { givenBy } from '../routing/given.js';
import { mount } from '../routing/mount.js';
import { paramsOf, readBody, receiveBody } from '../http/request.js';
import { refuseUnknownRoute, sendErrors, sendJson, sendPage } from '../http/respond.js';
import type { Call } from '../http/route.js';
import { blockRoutes } from './blocks.js';
import { FEED_PATH, serveFeed } from './feeds.js';
import { followListRoutes } from './follow-lists.js';
import { friendshipRoutes } from './friendships.js';
import { hubRouter } from './hub.js';
import { idListRoutes } from '../http/routes/idlists.js';
import { outcomeRoute, queuedPostRouter } from './queued-posts.js';
import { statusRoutes } from './statuses.js';
import { STREAM_PATH, streamHandler } from './stream.js';
import { timelineRoutes } from './timelines.js';
import { userRoutes } from './users.js';
import { refuseShed } from '../http/shedding.js';
import { refuseUntil } from '../http/starting.js';
import { TokenVerifier } from '../http/tokens.js';

export const routes = [
  ...statusRoutes,
  outcomeRoute,
  ...timelineRoutes,
  ...friendshipRoutes,
  ...followListRoutes,
  ...idListRoutes,
  ...userRoutes,
  ...blockRoutes,
];

/** In a JSON body. A post's data has room for 2,048; only a service's batches need more. */
const MOST_USER_VALUES = 5000;

export const plainExpress = (): Express =>
  express().disable('x-powered-by').disable('etag').set('query parser', false);

export function createPublicApp(engine: Engine, streams: Streams, broker?: Broker): Express {
  const tokens = new TokenVerifier(engine.settings);

  async function callOf(request: Request): Promise<Call> {
    const caller = await Caller.of(request, tokens, engine.settings);
    const params = paramsOf(request, caller.isService ? Infinity : MOST_USER_VALUES);
    for (const name of ['page', 'offset']) {
      if (params.has(name)) params.refuse(name, 'is not supported: page with cursor or max_id');
    }
    return { engine, caller, params, request };
  }

  const app = plainExpress().use(keepPrivate);
  const { origins } = engine.settings.cors;
  if (origins.length > 0) app.use(allowOrigins(origins));
  if (broker)
    app.use(
      queuedPostRouter(engine, broker, callOf),
      refuseUntil(() => broker.engineStarted),
    );
  app.use('/hub', hubRouter(engine)).use(refuseShed(engine));
  // It reads its parameters before it knows the caller, so it is given no body.
  app.get(STREAM_PATH, streamHandler(streams, callOf));
  mount(app, publicRoutes, engine, {
    async enter(_route, request, response) {
      await receiveBody(request, response);
      const { caller } = await callOf(request);
      return { caller, given: givenBy(request) };
    },
    guard: (work) => engine.watchdog.guard(work),
  });
  app.use(readBody);
  for (const route of routes) {
    app[route.method](route.paths, async (request, response) => {
      const call = await callOf(request);
      const { watchdog } = engine;
      if ('page' in route)
        sendPage(request, response, await watchdog.guard(() => route.page(call)));
      else sendJson(response, await watchdog.guard(() => route.json(call)));
    });
  }
  app.get(FEED_PATH, serveFeed(engine));
  return app.use(refuseUnknownRoute, sendErrors(engine.log));
}
