import express, { type Request } from 'express';
import { invalid } from '../errors.js';
import { parseJson } from './json.js';
import { isObject, Params } from './params.js';

export const BODY_LIMIT = 1024 * 1024;

export const readBody = express.text({ type: () => true, limit: BODY_LIMIT });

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
  return new URLSearchParams(body);
}

export function paramsOf(request: Request): Params {
  const mark = request.url.indexOf('?');
  const query = new URLSearchParams(mark < 0 ? '' : request.url.slice(mark));
  return new Params([...query, ...bodyEntries(request)]);
}
