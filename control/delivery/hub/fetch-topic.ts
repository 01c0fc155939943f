import { createHash } from 'node:crypto';
import { newEntries } from '../syndication/foreign.js';
import { isSuccess } from '../../base/outbound/client.js';
import { download } from '../../base/outbound/download.js';
import type { HubContext } from './context.js';
import type { Content } from './jobs.js';

/** What is known of an external topic's last content. Stored as JSON. */
export interface Version {
  etag?: string;
  modified?: string;
  digest: string;
  seen: [string, string][];
}

export interface Fetched {
  /** Absent if the known version still holds. */
  version?: Version;
  news?: Content;
}

/** Escaped, a version must fit a default max_allowed_packet. */
const MOST_SEEN_BYTES = 3_000_000;

export async function fetchTopic(
  { client, settings }: Pick<HubContext, 'client' | 'settings'>,
  url: string,
  known?: Version,
  pinged = false,
): Promise<Fetched> {
  const conditions = {
    ...(known?.etag && { 'If-None-Match': known.etag }),
    // A date is too coarse to overrule a publisher who says that there is news.
    ...(known?.modified && !pinged && { 'If-Modified-Since': known.modified }),
  };
  const reply = await download(client, new URL(url), conditions, settings.hub.maxBodyBytes);
  const { status, headers, body } = reply;
  if (status === 304 && known) return {};
  if (!isSuccess(status)) throw new Error(`The topic answered ${status}.`);

  const { etag, date, 'last-modified': modified } = headers;
  // A second change within the present second would carry the same date.
  const validators = { etag, modified: modified === date ? undefined : modified };
  const digest = createHash('sha256').update(body).digest('base64');
  if (digest === known?.digest) return { version: { ...known, ...validators } };

  const contentType = headers['content-type'] ?? 'application/octet-stream';
  const feed = newEntries(body, contentType, new Map(known?.seen));
  const seen = feed ? [...feed.seen] : (known?.seen ?? []);
  if (Buffer.byteLength(JSON.stringify(seen)) > MOST_SEEN_BYTES) {
    throw new Error('The feed has too many entries to keep track of.');
  }
  const changed = feed ? feed.body : body;
  return {
    version: { ...validators, digest, seen },
    news: changed && { body: changed, contentType },
  };
}
