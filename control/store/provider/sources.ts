// Where an identity provider's keys come from: its URL, or a file.
import { createReadStream } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { isIP } from 'node:net';
import { promisify } from 'node:util';
import { messageOf } from '../../base/errors.js';
import { hostOf } from '../../base/outbound/addresses.js';
import { nearbyLookup } from '../../base/outbound/nearby.js';
import type { Settings } from '../../base/settings/schema.js';
import { describeLack, parseJwks, parseKeyFile, type KeySet } from './key-set.js';

const MOST_BYTES = 256 * 1024;
const TIMEOUT_MS = 5000;
const FILE_REFRESH_MS = 1000;

export interface KeySource {
  setting: 'auth.jwksUrl' | 'auth.publicKeyFile';
  /** Set if every process that has this source sees the same keys. */
  url?: string;
  refreshMs: number;
  /** `freshMs` is how long the provider allows the text to be kept. */
  read(stopping: AbortSignal): Promise<{ text: string; freshMs?: number }>;
  parse(text: string): KeySet;
  /** Throws for a fault that is the operator's, and no outage of the provider. */
  check(): Promise<unknown>;
}

async function textOf(stream: AsyncIterable<Buffer>): Promise<string> {
  const chunks = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > MOST_BYTES) throw new Error(`it is larger than ${MOST_BYTES} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

/** Follows no redirect, which could lead away from https. */
async function fetchText(url: URL, signal: AbortSignal) {
  const headers = { Accept: 'application/jwk-set+json, application/json', 'User-Agent': 'Skein' };
  const options = { agent: false, headers, signal };
  const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
    const request =
      url.protocol === 'https:'
        ? https.get(url, options, resolve)
        : http.get(url, { ...options, lookup: nearbyLookup() }, resolve);
    request.on('error', reject);
  });
  const { location, 'cache-control': caching = '' } = response.headers;
  if (response.statusCode !== 200) {
    response.destroy();
    throw new Error(`it answered ${response.statusCode}${location ? `, for ${location}` : ''}`);
  }
  const maxAge = /\bmax-age=(\d+)/i.exec(caching)?.[1];
  return { text: await textOf(response), freshMs: maxAge ? Number(maxAge) * 1000 : undefined };
}

async function fetchInTime(url: URL, stopping: AbortSignal) {
  stopping.throwIfAborted();
  const ending = new AbortController();
  const end = (): void => ending.abort();
  const timer = setTimeout(end, TIMEOUT_MS);
  stopping.addEventListener('abort', end);
  try {
    return await fetchText(url, ending.signal);
  } catch (cause) {
    // Failing on each of several addresses gives an error with no message.
    const message = messageOf(cause) || 'the connection failed';
    const late = `no whole answer came in ${TIMEOUT_MS / 1000} s`;
    throw new Error(ending.signal.aborted ? late : message, { cause });
  } finally {
    clearTimeout(timer);
    stopping.removeEventListener('abort', end);
  }
}

function urlSource(url: URL, refreshSeconds: number): KeySource {
  const plainName = url.protocol === 'http:' && isIP(hostOf(url)) === 0;
  return {
    setting: 'auth.jwksUrl',
    url: url.href,
    refreshMs: refreshSeconds * 1000,
    read: (stopping) => fetchInTime(url, stopping),
    parse: parseJwks,
    check: async () => plainName && (await promisify(nearbyLookup())(url.hostname, {})),
  };
}

function fileSource(path: string): KeySource {
  const read = async () => ({ text: await textOf(createReadStream(path)) });
  return {
    setting: 'auth.publicKeyFile',
    refreshMs: FILE_REFRESH_MS,
    read,
    parse: parseKeyFile,
    async check() {
      const set = parseKeyFile((await read()).text);
      if (set.keys.size === 0) throw new Error(describeLack(set));
    },
  };
}

/** Undefined if no provider is set. */
export function keySourceOf(auth: Settings['auth']): KeySource | undefined {
  if (auth.jwksUrl !== undefined) return urlSource(new URL(auth.jwksUrl), auth.refreshSeconds);
  return auth.publicKeyFile === undefined ? undefined : fileSource(auth.publicKeyFile);
}
