import { notFound, type ApiError } from '../../base/errors.js';

export const SCREEN_NAME_RULE = '1 to 64 letters, digits, _ or -';
export const LONGEST_NAME = 200;

/** Marks count as parts of letters: many scripts cannot be written without them. */
const SCREEN_NAME = /^(?!\p{M})[\p{L}\p{M}\p{Nd}_-]{1,64}$/u;
/** In UTF-16 units, however it is decomposed. To normalise a run of marks takes quadratic time. */
const LONGEST_WRITTEN = 512;

/** The name as it is stored and shown, or undefined if it breaks the rule. */
export function parseScreenName(text: string): string | undefined {
  if (text.length > LONGEST_WRITTEN) return undefined;
  const name = text.normalize('NFC');
  return SCREEN_NAME.test(name) ? name : undefined;
}

/** The same for names that differ only in letter case, "ẞ", "ß" and "SS" included. */
export const nameKey = (screenName: string): string =>
  screenName.toLowerCase().toUpperCase().toLowerCase().normalize('NFC');

export const noSuchName = (screenName: string): ApiError =>
  notFound(`No user is named ${screenName}.`, 50);
