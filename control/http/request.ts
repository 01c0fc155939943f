import express, { type Request } from 'express';
import { ApiError, invalid } from '../errors.js';
import type { Caller } from './caller.js';
import { MOST_NAMES, parseJson } from './json.js';
import { isObject, Params } from './params.js';

export const BODY_LIMIT = 1024 * 1024;
/** Room for the longest post or lookup with every character escaped. Only batches need more. */
const USER_BODY_LIMIT = 128 * 1024;

export const readBody = express.text({ type: () => true, limit: BODY_LIMIT });

/** Call it before `paramsOf`: parsing holds the event loop. */
export function checkBodySize(request: Request, caller: Caller): void {
  const body: unknown = request.body;
  if (caller.isService || typeof body !== 'string') return;
  if (Buffer.byteLength(body) <= USER_BODY_LIMIT) return;
  caller.mustHaveToken();
  throw new ApiError(413, 44, `A body larger than ${USER_BODY_LIMIT} bytes needs a service token.`);
}

function bodyEntries(request: Request): Iterable<[string, unknown]> {
  const body: unknown = request.body;
  if (typeof body !== 'string' || body.trim() === '') return [];
  // `curl -d` labels JSON as a form.
  if (request.is(['json', '+json']) || /^\s*\{/.test(body)) {
    const value = parseJson(body, 'The body');
    if (!isObject(value)) throw invalid('The body must be a JSON object.');
    return Object.entries(value);
  }
  if (request.is('multipart')) throw invalid('Send the body as JSON or as a URL-encoded form.');
  if (body.split('&', MOST_NAMES + 1).length > MOST_NAMES) {
    throw invalid(`The body has over ${MOST_NAMES} parameters.`);
  }
  return new URLSearchParams(body);
}

export function paramsOf(request: Request): Params {
  const mark = request.url.indexOf('?');
  const query = new URLSearchParams(mark < 0 ? '' : request.url.slice(mark));
  return new Params([...query, ...bodyEntries(request)]);
}
