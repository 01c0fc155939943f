// What a screen name looks like, after UTS #39 (Unicode Security Mechanisms).
// The results are stored, so a change here needs a migration that sets `users.look` back to 0.
import unhomoglyph from 'unhomoglyph';
import { ownerOfText } from '../cache/json-value.js';
import { nameKey } from './names.js';

/** Unicode's own, and the three blank letters and marks that it does not count. */
const INVISIBLE = /\p{Default_Ignorable_Code_Point}|\u{13441}|\u{13442}|\u{16fe4}/gu;
/** It takes the place of the letter's own dot. */
const DOT_ON_DOTTED = /(?<=\p{Soft_Dotted})\u0307/gu;

/** Says what is wrong with a name that has an invisible character. */
export function describeInvisible(screenName: string): string | undefined {
  const code = screenName.match(INVISIBLE)?.[0].codePointAt(0);
  if (code === undefined) return undefined;
  return `has the invisible character U+${code.toString(16).toUpperCase().padStart(4, '0')}`;
}

/** Unicode's mappings go first: they take a long s for an f, where NFKD makes it an s. */
const skeleton = (text: string): string =>
  unhomoglyph(unhomoglyph(text.normalize('NFD')).normalize('NFKD')).normalize('NFD');

function lookOf(screenName: string): string {
  const shown = skeleton(screenName.replace(INVISIBLE, '')).replace(DOT_ON_DOTTED, '');
  return String(ownerOfText(skeleton(shown.toLowerCase())));
}

/**
 * Hashes of the name as written and in lower case. Names that share one look alike. One would not
 * do: "I" is both an "l" to the eye and the capital of "i", yet "mail" is not "mali".
 */
export type Looks = [look: string, lowerLook: string];

export function looksOf(screenName: string): Looks {
  const [look, lower] = [lookOf(screenName), nameKey(screenName)];
  return [look, lower === screenName ? look : lookOf(lower)];
}
