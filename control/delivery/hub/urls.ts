import { createHash } from 'node:crypto';

export const LONGEST_URL = 2048;

/** Spellings of one URL that differ in their escapes, or in a fragment, come out the same. */
export function canonical(text: string): string {
  const url = new URL(text);
  url.hash = '';
  return url.href.replace(/%[\da-f]{2}/gi, (escape) => {
    const character = String.fromCharCode(parseInt(escape.slice(1), 16));
    return /[\w.~-]/.test(character) ? character : escape.toUpperCase();
  });
}

const keyOf = (...urls: string[]): Buffer =>
  createHash('sha256').update(urls.map(canonical).join(' ')).digest().subarray(0, 16);

export const topicKey = (topic: string): Buffer => keyOf(topic);

/** A topic and a callback make one subscription. */
export const pairKey = (pair: { topic: string; callback: string }): Buffer =>
  keyOf(pair.topic, pair.callback);

export const hostOf = (url: string): string => new URL(url).hostname.replace(/\.$/, '');

/** The callback's own query stays first, as it was written. */
export function withParameters(callback: string, values: Record<string, string | undefined>): URL {
  const url = new URL(callback);
  const added = Object.entries(values).flatMap(([name, value]) =>
    value === undefined ? [] : `${name}=${encodeURIComponent(value)}`,
  );
  url.search = (url.search === '' ? added : [url.search, ...added]).join('&');
  return url;
}

export function withoutPassword(text: string): string {
  const url = new URL(text);
  if (url.password === '') return text;
  url.password = '***';
  return url.href;
}
