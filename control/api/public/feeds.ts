import type { Request } from 'express';
import { z } from 'zod';
import { forbidden } from '../../base/errors.js';
import type { Settings } from '../../base/settings/schema.js';
import type { FeedDate } from '../../delivery/syndication/dates.js';
import type { Feeds } from '../../delivery/syndication/feeds.js';
import { renderFeed } from '../../delivery/syndication/render.js';
import { feedUrl, linkHeader } from '../../delivery/syndication/urls.js';
import { nameKey, noSuchName } from '../../social/users/names.js';
import type { ProfileCache } from '../../social/users/profile-cache.js';
import { isOpenToAll } from '../../social/visibility/viewer.js';
import type { Texts } from '../../store/ids/text.js';
import type { Watchdog } from '../../store/sql/watchdog.js';
import { hasEtag } from '../http/respond.js';
import { withEtag } from '../routing/answers.js';
import { route } from '../routing/route.js';
import { userInPath } from './named-users.js';

type Parts = { settings: Settings; feeds: Feeds; profiles: ProfileCache; watchdog: Watchdog };

const formatOf = (path: string) => (path.endsWith('.atom') ? 'atom' : 'rss');

async function readFeed({ feeds, profiles }: Parts, user: bigint | string, named: Texts) {
  if (typeof user === 'bigint') return feeds.read(user, String(user), named);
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

export const feedRoute = route('GET', ['/feeds/:user.atom', '/feeds/:user.rss'], {
  summary: "A user's newest posts as a feed, if reads are public",
  access: 'none',
  params: { user: userInPath },
  headers: { 'If-Modified-Since': z.string().optional() },
  body: {},
  answer: { replies: (path) => withEtag({ [`application/${formatOf(path)}+xml`]: z.string() }) },
  fullPosts: true,
  label: '/feeds/:user.:format',
  // A feed's URL is a topic of the hub, so it has one spelling. The router would take others.
  only: ({ path }) => /^\/feeds\/.*\.(atom|rss)$/.test(path),
  async handle({ params, ids, request, response }, parts: Parts) {
    const { settings, watchdog } = parts;
    if (!isOpenToAll(settings)) throw forbidden('Feeds need the setting reads to be public.');
    const { content, digest, date } = await watchdog.guard(async () =>
      readFeed(parts, params.user, ids.named),
    );
    const format = formatOf(request.path);
    const selfUrl = feedUrl(settings.publicUrl, String(request.params.user), format);
    const headers = {
      'Cache-Control': 'no-cache',
      ETag: `"${digest}-${format}"`,
      'Last-Modified': httpDate(date),
      Link: linkHeader(settings.publicUrl, selfUrl),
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
  },
});
