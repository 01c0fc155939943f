import type { Server } from 'node:http';
import type { Logger } from 'pino';
import type { Metrics, Served } from '../../ops/metrics/metrics.js';
import { assignRequestId, requestIdOf } from './request-id.js';

/** nginx's number for a client that left before its answer. */
const CLIENT_GONE = 499;

/** Gives each request an id, then counts and logs it. A path or a query may hold a token. */
export function observe(http: Server, server: Served['server'], metrics: Metrics, log: Logger) {
  http.prependListener('request', (request, response) => {
    const started = performance.now();
    assignRequestId(request, response);
    response.on('close', () => {
      const served = {
        server,
        method: request.method ?? '',
        route: (response as { locals?: { route?: string } }).locals?.route ?? 'none',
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
