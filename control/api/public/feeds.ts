import type { Request, RequestHandler } from 'express';
import type { Engine } from '../../engine.js';
import { forbidden } from '../../base/errors.js';
import type { FeedDate } from '../../delivery/syndication/dates.js';
import { renderFeed } from '../../delivery/syndication/render.js';
import { feedUrl, linkHeader, type FeedFormat } from '../../delivery/syndication/urls.js';
import { nameKey, noSuchName } from '../../social/users/names.js';
import { parsePathUser } from './named-users.js';
import { hasEtag } from '../http/respond.js';
import { isOpenToAll } from '../../social/visibility/viewer.js';

export const FEED_PATH = /^\/feeds\/(?<user>[^/]+)\.(?<format>atom|rss)$/;

async function readFeed({ feeds, profiles }: Engine, text: string) {
  const user = parsePathUser(text);
  if (typeof user === 'bigint') return feeds.read(user, String(user));
  const id = await profiles.idByName(user);
  if (id === undefined) throw noSuchName(user);
  return feeds.read(id, nameKey(user));
}

/** A date must match exactly, as in nginx: a later one may come from a clock that runs ahead. */
function isUnchanged(request: Request, etag: string, { seconds, own }: FeedDate): boolean {
  if (request.headers['if-none-match'] !== undefined) return hasEtag(request, etag);
  return own && Date.parse(request.headers['if-modified-since'] ?? '') === seconds * 1000;
}

/** A date that is another content's is never given out. The one before it can match no more. */
const httpDate = ({ seconds, own }: FeedDate): string =>
  new Date((own ? seconds : seconds - 1) * 1000).toUTCString();

export function serveFeed(engine: Engine): RequestHandler {
  const { publicUrl } = engine.settings;
  return async (request, response) => {
    if (!isOpenToAll(engine.settings))
      throw forbidden('Feeds need the setting reads to be public.');
    const { user, format } = request.params as { user: string; format: FeedFormat };
    const { content, digest, date } = await engine.watchdog.guard(() => readFeed(engine, user));
    const selfUrl = feedUrl(publicUrl, user, format);
    const headers = {
      'Cache-Control': 'no-cache',
      ETag: `"${digest}-${format}"`,
      'Last-Modified': httpDate(date),
      Link: linkHeader(publicUrl, selfUrl),
    };
    if (isUnchanged(request, headers.ETag, date)) {
      response.writeHead(304, headers).end();
      return;
    }
    const { body, contentType } = renderFeed({ ...content, selfUrl, format });
    response.writeHead(200, {
      ...headers,
      'Content-Type': contentType,
      'Content-Length': body.length,
      'X-Content-Type-Options': 'nosniff',
    });
    response.end(body);
  };
}
