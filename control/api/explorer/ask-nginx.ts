import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { messageOf, unavailable } from '../../base/errors.js';
import { signToken } from '../http/tokens.js';
import { urlOf } from '../../base/settings/address.js';
import type { Settings } from '../../base/settings/schema.js';

const TOKEN_SECONDS = 60;
const TIMEOUT_MS = 8000;

/** Skein knows where nginx listens only if it writes the whole configuration. */
const nginxUrl = ({ nginx, publicUrl }: Settings): string =>
  nginx.configFile && !nginx.snippetDir ? urlOf(nginx) + nginx.prefix : publicUrl;

/** One timed GET as `user`, or else as a service. Follows no redirect. */
export async function askNginx(settings: Settings, user: string | undefined, path: string) {
  const base = nginxUrl(settings);
  const url = base + path;
  const bearer = user === undefined ? { service: true as const } : { user };
  const token = await signToken(settings.secret, bearer, TOKEN_SECONDS);
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const options = { headers: { authorization: `Bearer ${token}` }, signal };
  const started = performance.now();
  try {
    const reply = await new Promise<IncomingMessage>((resolve, reject) => {
      (url.startsWith('https:') ? https : http).get(url, options, resolve).on('error', reject);
    });
    const body = await text(reply);
    const milliseconds = Math.round((performance.now() - started) * 100) / 100;
    const cache = reply.headers['x-skein-cache']?.toString() ?? null;
    return { url, status: reply.statusCode ?? 0, cache, milliseconds, body };
  } catch (error) {
    const cause = signal.aborted ? `${TIMEOUT_MS / 1000} seconds passed` : messageOf(error);
    throw unavailable(`nginx did not answer at ${base}: ${cause}.`, error);
  }
}
