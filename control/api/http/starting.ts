import type { RequestHandler } from 'express';
import { unavailable } from '../../base/errors.js';

/** With a broker, the service listens before its engine has started. */
export const refuseUntil =
  (started: () => boolean): RequestHandler =>
  (_request, _response, next) => {
    if (!started()) throw unavailable('The service is starting, and waits for its database.');
    next();
  };
