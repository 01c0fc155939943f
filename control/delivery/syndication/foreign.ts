import { createHash } from 'node:crypto';
import { decodeXml } from './encoding.js';
import { findEntries, MOST_ENTRIES } from './entries.js';

/** A digest of each entry's content, by a digest of what identifies it. Newest first. */
type Seen = Map<string, string>;

interface Entry {
  start: number;
  end: number;
  key: string;
  content: string;
}

const LARGEST_FEED = 4 * 1024 * 1024;
/** Entries that have left the feed are remembered up to this total, in case they come back. */
const REMEMBERED = 1000;

const digest = (data: string | Buffer): string =>
  createHash('sha256').update(data).digest('base64url').slice(0, 16);

function readEntries(body: Buffer, contentType: string): Entry[] | undefined {
  if (body.length > LARGEST_FEED) return undefined;
  try {
    const { text, bytesOf } = decodeXml(body, contentType);
    return findEntries(text).map(({ first, last, id, link }) => {
      const [[start], [, end]] = [bytesOf(first), bytesOf(last)];
      const content = digest(body.subarray(start, end));
      return { start, end, content, key: digest(id.trim() || link.trim() || content) };
    });
  } catch {
    return undefined;
  }
}

function remember(entries: readonly Entry[], earlier: Seen): Seen {
  const seen: Seen = new Map();
  // Some feeds give many entries one id or link.
  for (const { key, content } of entries) seen.set(seen.has(key) ? content : key, content);
  for (const [key, content] of earlier) {
    if (seen.size >= Math.min(entries.length + REMEMBERED, MOST_ENTRIES)) break;
    if (!seen.has(key)) seen.set(key, content);
  }
  return seen;
}

function without(body: Buffer, entries: readonly Entry[]): Buffer {
  const kept = entries.map(({ start }, index) => body.subarray(entries[index - 1]?.end, start));
  return Buffer.concat([...kept, body.subarray(entries.at(-1)?.end)]);
}

/**
 * Cuts the entries already seen out of somebody's feed, and leaves every other byte as it was.
 * Undefined if it is not Atom or RSS. `body` is undefined if no entry is new or changed.
 */
export function newEntries(
  body: Buffer,
  contentType: string,
  seen: Seen,
): { seen: Seen; body: Buffer | undefined } | undefined {
  const entries = readEntries(body, contentType);
  if (!entries) return undefined;
  // An entry's content includes what identifies it.
  const known = new Set(seen.values());
  const old = entries.filter(({ content }) => known.has(content));
  return {
    seen: remember(entries, seen),
    body: old.length < entries.length ? without(body, old) : undefined,
  };
}
