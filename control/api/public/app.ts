// What the public port does with a request before its route has it.
import type { Express, Request } from 'express';
import type { Logger } from 'pino';
import { invalid, unavailable } from '../../base/errors.js';
import type { Settings } from '../../base/settings/schema.js';
import type { Broker } from '../../delivery/broker/broker.js';
import type { AppIds } from '../../store/ids/app-ids.js';
import type { Provider } from '../../store/provider/provider.js';
import type { Shedding } from '../../store/sites/shedding.js';
import type { Watchdog } from '../../store/sql/watchdog.js';
import { keepPrivate } from '../http/caching.js';
import { bearerToken, Caller } from '../http/caller.js';
import { allowOrigins } from '../http/cors.js';
import { readBody, receiveBody } from '../http/request.js';
import { refuseUnknownRoute, sendErrors, stillStarting } from '../http/respond.js';
import { plainExpress } from '../http/server.js';
import { TokenVerifier } from '../http/tokens.js';
import { givenBy, parsedAs } from '../routing/given.js';
import { mount, type Port } from '../routing/mount.js';
import { text } from '../routing/params.js';
import type { PartsOf, Route } from '../routing/route.js';
import { refuseHubMethod } from './hub.js';
import { publicRoutes } from './table.js';

interface Parts {
  settings: Settings;
  log: Logger;
  ids: AppIds;
  watchdog: Watchdog;
  provider?: Provider;
  shed: Shedding;
  /** With one, the service listens before its engine has started. */
  broker?: Broker;
}

/** In a JSON body. A post's data has room for 2,048; only a service's batches need more. */
const MOST_USER_VALUES = 5000;

const QUERY_TOKEN = { access_token: text.optional() };

function refuseShed({ methods, access, fullPosts }: Route, shed: Shedding): void {
  // A lookup may be a POST as well as a GET, and the hub has a switch of its own.
  if (shed.has('writes') && !methods.includes('GET') && access !== 'none') {
    throw unavailable('Writes are switched off to shed load. Send this again later.');
  }
  if (shed.has('fullPosts') && fullPosts) {
    throw unavailable('Full posts are switched off to shed load. Pages of ids are still served.');
  }
}

/** An EventSource cannot set a header. */
function adoptQueryToken(request: Request): void {
  const token = parsedAs(QUERY_TOKEN, givenBy(request)).access_token;
  if (token !== undefined && bearerToken(request) === undefined) {
    request.headers.authorization = `Bearer ${encodeURIComponent(token)}`;
  }
}

export function createPublicApp(parts: Parts & PartsOf<typeof publicRoutes>): Express {
  const { settings, log, watchdog, shed, broker } = parts;
  const tokens = new TokenVerifier(settings, parts.provider);

  function refuseWhileStarting(): void {
    if (broker?.engineStarted === false) throw stillStarting();
  }

  const enter: Port['enter'] = async (route, request, response, ids) => {
    if (!route.whileStarting) refuseWhileStarting();
    refuseShed(route, shed);
    if (!route.body) await receiveBody(request, response);
    if (route.access === 'none') return { given: givenBy(request) };
    if (route.access === 'stream') adoptQueryToken(request);
    const caller = await Caller.of(request, tokens, settings, (text) => ids.parse(text));
    const given = givenBy(request, caller.isService ? Infinity : MOST_USER_VALUES);
    for (const name of ['page', 'offset']) {
      if (given.has(name)) throw invalid(`${name} is not supported: page with cursor or max_id.`);
    }
    return { caller, given };
  };

  const app = plainExpress().use(keepPrivate);
  if (settings.cors.origins.length > 0) app.use(allowOrigins(settings.cors.origins));
  mount(app, publicRoutes, parts, { enter, ids: parts.ids, guard: (work) => watchdog.guard(work) });
  app.use((_request, _response, next) => {
    refuseWhileStarting();
    next();
  });
  app.route('/hub').all(refuseHubMethod);
  return app.use(readBody, refuseUnknownRoute, sendErrors(log));
}
