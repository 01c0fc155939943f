import { promisify } from 'node:util';
import express, { type Request, type Response } from 'express';
import { invalid } from '../../base/errors.js';
import { isObject, MOST_NAMES, parseJson } from './json.js';

export const BODY_LIMIT = 1024 * 1024;

export const readBody = express.text({
  type: () => true,
  limit: BODY_LIMIT,
  // Throws unless the charset is one of the web's. Express knows others, and is slow at UTF-7.
  verify: (_request, _response, _bytes, charset) => new TextDecoder(charset),
});

const awaitBody = promisify(readBody);

/** Leaves the text in `request.body`. Many writes have all in their query, and need no stream. */
export async function receiveBody(request: Request, response: Response): Promise<void> {
  if (request.headers['content-length'] !== '0') await awaitBody(request, response);
}

export function bodyEntries(request: Request, mostValues: number): Iterable<[string, unknown]> {
  const body: unknown = request.body;
  if (typeof body !== 'string' || body.trim() === '') return [];
  // `curl -d` labels JSON as a form.
  if (request.is(['json', '+json']) || /^\s*\{/.test(body)) {
    const value = parseJson(body, 'The body', mostValues);
    if (!isObject(value)) throw invalid('The body must be a JSON object.');
    return Object.entries(value);
  }
  if (request.is('multipart')) throw invalid('Send the body as JSON or as a URL-encoded form.');
  if (body.split('&', MOST_NAMES + 1).length > MOST_NAMES) {
    throw invalid(`The body has over ${MOST_NAMES} parameters.`);
  }
  // URLSearchParams would join the text anew at each plus sign.
  return new URLSearchParams(body.split('+').join(' '));
}
