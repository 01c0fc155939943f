import type { Request, RequestHandler } from 'express';
import type { Engine } from '../../engine.js';
import { unavailable, type ApiError } from '../../base/errors.js';

// As lenient as the router, which ignores letter case and a final slash.
const LOOKUP = /^\/1\.1\/(?:users|statuses)\/lookup\.json\/?$/i;
const FULL_POSTS = /^\/feeds\/|^\/1\.1\/statuses\/(?:\w+_timeline\.json|lookup\.json|show[./])/i;

const isWrite = ({ method, path }: Request): boolean => method === 'POST' && !LOOKUP.test(path);

export const writesAreShed = (): ApiError =>
  unavailable('Writes are switched off to shed load. Send this again later.');

/** Refuses what an operator has switched off, before a token or a body is read. */
export const refuseShed =
  ({ shed }: Engine): RequestHandler =>
  (request, _response, next) => {
    if (shed.writes && isWrite(request)) throw writesAreShed();
    if (shed.fullPosts && FULL_POSTS.test(request.path)) {
      throw unavailable('Full posts are switched off to shed load. Pages of ids are still served.');
    }
    next();
  };
