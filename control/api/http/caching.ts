// How replies may be cached. nginx-module/ngx_http_skein_filter.c says the same of the module's
// pages, and knows the service's replies by a Vary that ends in these names.
import type { Request, RequestHandler } from 'express';

export const VARY = 'Authorization, X-Skein-User';
export const PERSONAL = 'private, no-cache';

/** For a success. What anyone may have without a token is nobody's own. */
export const cacheControlOf = ({ headers }: Request): string =>
  headers.authorization === undefined ? 'no-cache' : PERSONAL;

/** Comes before every route, so that a reply is private unless it says otherwise. */
export const keepPrivate: RequestHandler = (_request, response, next) => {
  response.setHeader('Vary', VARY).setHeader('Cache-Control', PERSONAL);
  next();
};
