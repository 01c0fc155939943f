// The application's ids: those of users, of id lists and their entries, and external ids of posts.
// Inside they are numbers. Under `ids=text`, a number is a hash of the text, so that nobody need
// look it up; the table `text_ids` leads back, and keeps two texts from sharing one.
import type { Items } from '../../base/addon.js';
import { ApiError, unavailable } from '../../base/errors.js';
import type { Settings } from '../../base/settings/schema.js';
import { ownerOfText } from '../cache/json-value.js';
import { parseId } from '../lists/list.js';

export type IdSort = Settings['ids'];

export const LONGEST_TEXT_ID = 128;

/** What an id must be, for a message. */
export const ID_RULE: Readonly<Record<IdSort, string>> = {
  number: 'an id from 0 to 2^63-1',
  text: `an id of 1 to ${LONGEST_TEXT_ID} bytes of UTF-8, with no comma or control character`,
};

/** U+FFFD stands for any bytes that were not UTF-8, and XML cannot carry the two after it. */
const NOT_IN_AN_ID = /[,\p{Cc}\p{Cs}\ufffd-\uffff]/u;

export const isTextId = (text: string): boolean =>
  text !== '' && Buffer.byteLength(text) <= LONGEST_TEXT_ID && !NOT_IN_AN_ID.test(text);

/** The same as ngx_http_skein_texts.c has. */
export const numberOfText = ownerOfText;

export function parseAppId(sort: IdSort, text: string): bigint | undefined {
  if (sort === 'number') return parseId(text);
  return isTextId(text) ? numberOfText(text) : undefined;
}

/** Texts by their numbers. */
export type Texts = ReadonlyMap<bigint, string>;

/** A text is lacking only if a failover lost it, until the write that named it ends or is repeated. */
export function textIn(texts: Texts, id: bigint): string {
  const text = texts.get(id);
  if (text !== undefined) return text;
  throw unavailable(`A failover lost the text of id number ${id}. Repeat the write that named it.`);
}

export const itemsOf = (ids: readonly string[]): Items =>
  Buffer.from(ids.length === 0 ? '' : `${JSON.stringify(ids).slice(1, -1)},`);

export const sameHash = (text: string): ApiError =>
  new ApiError(409, 120, `The id ${JSON.stringify(text)} cannot be used: another has its hash.`);
