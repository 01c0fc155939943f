import type { RequestHandler } from 'express';
import { CORS_HEADERS } from '../../base/settings/gateway.js';
import { VARY } from './caching.js';

/** For callers who reach the service itself. nginx replaces these headers with its own. */
export function allowOrigins(origins: readonly string[]): RequestHandler {
  const allowed = new Set(origins);
  const always = { ...CORS_HEADERS.always, Vary: `${CORS_HEADERS.always.Vary}, ${VARY}` };
  return (request, response, next) => {
    const origin = allowed.has('*') ? '*' : (request.headers.origin ?? '');
    if (allowed.has(origin)) response.setHeader('Access-Control-Allow-Origin', origin);
    response.set(always);
    if (request.method === 'OPTIONS' && request.headers['access-control-request-method']) {
      response.writeHead(204, CORS_HEADERS.preflight).end();
    } else next();
  };
}
