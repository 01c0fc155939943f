import { SkeinError } from './error.js';
import { makeExact } from './exact.js';
import type { Id, Routes } from './routes.js';

export interface ClientOptions {
  /** Where nginx serves the API, with any path prefix. */
  url: string;
  /** A user or service token. A function is asked before each request, so it can renew one. */
  token?: string | (() => string | Promise<string>);
  /** The user for whom a service token acts. */
  actingFor?: Id;
  /** For each request, to the end of its answer. 30,000 by default. */
  timeoutMs?: number;
  /** Aborts every call, which then throws the signal's reason. */
  signal?: AbortSignal;
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
}

export const DEFAULT_TIMEOUT_MS = 30_000;

/** Callers without types can still pass a number. A rounded id would name someone else. */
function sendable(name: string, value: unknown): unknown {
  if (typeof value === 'number' && !Number.isSafeInteger(value)) {
    throw new TypeError(`${value} is not an exact integer (in ${name}). Pass ids as strings.`);
  }
  return typeof value === 'bigint' ? String(value) : value;
}

/** String(null) would be a text id like any other. */
function textOf(name: string, value: unknown): string {
  if (typeof value !== 'object' && value !== undefined) return String(sendable(name, value));
  throw new TypeError(
    `${name} must be a single value, not ${value ? 'an object' : String(value)}.`,
  );
}

function itemOf(name: string, value: unknown): string {
  const text = textOf(name, value);
  if (!text.includes(',')) return text;
  throw new TypeError(`${JSON.stringify(text)} has a comma, and would be two values (in ${name}).`);
}

/** A header loses the blanks at its ends, and would then name someone else. */
function actingHeader(user: unknown): string {
  const id = textOf('actingFor', user);
  if (/^$|^ | $|[\p{Cc}\p{Cs}]/u.test(id)) {
    throw new TypeError(
      `actingFor cannot be ${JSON.stringify(id)}: a header carries no id that is empty, has a ` +
        "space at an end, or is not plain text. Use that user's own token.",
    );
  }
  // fetch sends each character as one byte.
  return String.fromCharCode(...new TextEncoder().encode(id));
}

function queryOf(params: object): string {
  const given = Object.entries(params).filter(([, value]) => value !== undefined);
  const pairs = given.map(([name, value]) => [
    name,
    Array.isArray(value) ? value.map((one) => itemOf(name, one)).join() : textOf(name, value),
  ]);
  return new URLSearchParams(pairs).toString();
}

function secondsToWait(header: string | null): number | undefined {
  if (header === null) return undefined;
  const seconds = /^\d+$/.test(header) ? Number(header) : (Date.parse(header) - Date.now()) / 1000;
  return Number.isNaN(seconds) ? undefined : Math.max(0, seconds);
}

function readReply({ ok, status, headers }: Response, text: string): unknown {
  let body: { errors?: { code?: number; message?: string }[] } | null | undefined;
  try {
    body = JSON.parse(text) as typeof body;
  } catch {
    // A proxy's page: reported below, with its status.
  }
  makeExact(body);
  if (ok && body) return body;
  const { code, message = `The answer (HTTP ${status}) is not one of Skein's.` } =
    body?.errors?.[0] ?? {};
  const retryAfter = secondsToWait(headers.get('Retry-After'));
  throw new SkeinError(message, status, { code, retryAfter });
}

async function exchange(options: ClientOptions, url: string, init: RequestInit): Promise<unknown> {
  const { signal, timeoutMs = DEFAULT_TIMEOUT_MS, fetch: send = fetch } = options;
  signal?.throwIfAborted();
  // Not AbortSignal.any, which in some runtimes leaks for as long as the caller's signal lives.
  const request = new AbortController();
  const abort = () => request.abort();
  const timer = setTimeout(abort, timeoutMs);
  signal?.addEventListener('abort', abort);
  let response, text;
  try {
    response = await send(url, { ...init, signal: request.signal });
    text = await response.text();
  } catch (cause) {
    signal?.throwIfAborted();
    const when = request.signal.aborted ? ` within ${timeoutMs} ms` : '';
    throw new SkeinError(`No answer from ${options.url}${when}.`, 0, { cause });
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', abort);
  }
  return readReply(response, text);
}

/** Gives the parsed reply. A parameter that the route's path names goes there. */
export async function call(
  options: ClientOptions,
  route: keyof Routes,
  given: object,
  extraHeaders: Record<string, string> = {},
): Promise<unknown> {
  const [method, pattern = ''] = route.split(' ');
  const params: Record<string, unknown> = { ...given };
  const path = pattern.replace(/:(\w+)/g, (_all, name: string) => {
    const value = textOf(name, params[name]);
    delete params[name];
    return encodeURIComponent(value);
  });
  const { actingFor } = options;
  const token = typeof options.token === 'function' ? await options.token() : options.token;
  const headers = new Headers(extraHeaders);
  if (token !== undefined) headers.set('Authorization', `Bearer ${token}`);
  if (actingFor !== undefined) headers.set('X-Skein-User', actingHeader(actingFor));
  const url = `${options.url.replace(/\/$/, '')}/1.1/${path}.json`;
  if (method === 'GET') return exchange(options, `${url}?${queryOf(params)}`, { headers });
  headers.set('Content-Type', 'application/json');
  return exchange(options, url, { method, headers, body: JSON.stringify(params, sendable) });
}
