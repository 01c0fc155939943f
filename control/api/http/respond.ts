import type { ErrorRequestHandler, Request, RequestHandler, Response } from 'express';
import type { Logger } from 'pino';
import { ApiError, invalid, messageOf, notFound, unavailable } from '../../base/errors.js';
import type { RenderedPage } from '../../base/addon.js';
import { cacheControlOf, PERSONAL } from './caching.js';
import { toJson, type Show } from './json.js';
import { requestIdOf } from './request-id.js';
import { BODY_LIMIT } from './request.js';

const TYPES = { json: 'application/json; charset=utf-8', xml: 'application/xml; charset=utf-8' };

export type Format = keyof typeof TYPES;

export const formatOf = (request: Request): Format =>
  request.path.toLowerCase().endsWith('.xml') ? 'xml' : 'json';

function send(response: Response, status: number, format: Format, body: string | Buffer): void {
  response.writeHead(status, {
    'Content-Type': TYPES[format],
    'Content-Length': Buffer.byteLength(body),
    'Cache-Control': status < 400 ? cacheControlOf(response.req) : PERSONAL,
  });
  response.end(body);
}

export function sendJson(response: Response, value: unknown, status = 200, show?: Show): void {
  send(response, status, 'json', toJson(value, show));
}

/** Express would ignore If-None-Match on a request that also says no-cache, as fetch's do. */
export function hasEtag(request: Request, etag: string): boolean {
  const tags = request.headers['if-none-match']?.split(',').map((tag) => tag.trim()) ?? [];
  return tags.some((tag) => tag === '*' || tag === etag || tag === `W/${etag}`);
}

export function sendPage(request: Request, response: Response, page: RenderedPage): void {
  response.setHeader('ETag', page.etag).setHeader('X-Skein-Cache', 'miss');
  if (request.method !== 'POST' && hasEtag(request, page.etag))
    response.writeHead(304, { 'Cache-Control': cacheControlOf(request) }).end();
  else send(response, 200, formatOf(request), page.body);
}

const escapeXml = (text: string): string =>
  text
    .replace(/[\p{Cc}\p{Cs}\ufffe\uffff]/gu, '\ufffd')
    .replace(/[<>&]/g, (character) => `&#${String(character.charCodeAt(0))};`);

/** Logs the cause, and gives what the caller is told in its place. */
export function reportInternal(error: unknown, response: Response, log: Logger): ApiError {
  const { path } = response.req;
  log.error({ err: error, requestId: requestIdOf(response), path }, 'A request failed');
  return new ApiError(500, 131, "Internal error; the service's log has the cause.");
}

export const stillStarting = (): ApiError =>
  unavailable('The service is starting, and waits for its database.');

function toApiError(error: unknown): ApiError | undefined {
  if (error instanceof ApiError) return error;
  // Express and its body parser mark what is the client's fault.
  const { status } = error as { status?: number };
  if (status === 413) {
    return new ApiError(413, 44, `The body is larger than ${BODY_LIMIT} bytes.`);
  }
  return status !== undefined && status < 500 ? invalid(`${messageOf(error)}.`) : undefined;
}

export const refuseUnknownRoute: RequestHandler = (request) => {
  throw notFound(`There is no route ${request.method} ${request.path}.`);
};

export function sendErrors(log: Logger): ErrorRequestHandler {
  return (error: unknown, request, response, next) => {
    if (response.headersSent) {
      next(error);
      return;
    }
    const { status, code, message } = toApiError(error) ?? reportInternal(error, response, log);
    if (status === 401) response.setHeader('WWW-Authenticate', 'Bearer');
    if (status === 429 || status === 503) response.setHeader('Retry-After', '1');
    if (formatOf(request) === 'json') {
      sendJson(response, { errors: [{ code, message }] }, status);
    } else {
      const element = `<error code="${code}">${escapeXml(message)}</error>`;
      send(response, status, 'xml', `<errors>${element}</errors>`);
    }
  };
}
