import type { IncomingMessage, Server } from 'node:http';
import type { Logger } from 'pino';
import type { Metrics, Served } from '../../ops/metrics/metrics.js';
import { assignRequestId, requestIdOf } from './request-id.js';
import { FEED_PATH } from '../public/feeds.js';

/** nginx's number for a client that left before its answer. */
const CLIENT_GONE = 499;

type Routed = IncomingMessage & { baseUrl?: string; route?: { path: string | string[] | RegExp } };

function patternOf({ baseUrl = '', route }: Routed): string {
  if (!route) return 'none';
  if (route.path === FEED_PATH) return '/feeds/:user.:format';
  const path = String(Array.isArray(route.path) ? route.path[0] : route.path);
  // A mount point comes as the caller spelled it.
  return baseUrl.toLowerCase() + (path === '/' && baseUrl ? '' : path);
}

/** Gives each request an id, then counts and logs it. A path or a query may hold a token. */
export function observe(http: Server, server: Served['server'], metrics: Metrics, log: Logger) {
  http.prependListener('request', (request, response) => {
    const started = performance.now();
    assignRequestId(request, response);
    response.on('close', () => {
      const served = {
        server,
        method: request.method ?? '',
        route: (response as { locals?: { route?: string } }).locals?.route ?? patternOf(request),
        status: response.headersSent ? response.statusCode : CLIENT_GONE,
        seconds: (performance.now() - started) / 1000,
      };
      metrics.count(served);
      if (log.isLevelEnabled('debug')) {
        log.debug({ requestId: requestIdOf(response), ...served }, 'A request ended');
      }
    });
  });
}
