// What a screen name looks like, after UTS #39 (Unicode Security Mechanisms).
// The results are stored, so a change here needs a migration that sets `users.look` back to 0.
import unhomoglyph from 'unhomoglyph';
import { ownerOfText } from '../../store/cache/json-value.js';
import { nameKey } from './names.js';

/** Unicode's own, and the three blank letters and marks that it does not count. */
const INVISIBLE = /\p{Default_Ignorable_Code_Point}|\u{13441}|\u{13442}|\u{16fe4}/gu;
/** It takes the place of the letter's own dot. */
const DOT_ON_DOTTED = /(?<=\p{Soft_Dotted})\u0307/gu;

/** UTS #39 takes в, н, к, м and т for these small capitals, and those for no plain letter. */
const SMALL_CAPITALS = /[ʙʜĸʍᴛ]/g;
const SMALL_K = /ĸ/g;
/** Their plain letters' skeletons. */
const PLAIN_LETTERS: Record<string, string> = { ʙ: 'b', ʜ: 'h', ĸ: 'k', ʍ: 'rn', ᴛ: 't' };
const SCRIPTS = [/\p{sc=Latin}/u, /\p{sc=Cyrillic}/u, /\p{sc=Greek}/u];

/** Says what is wrong with a name that has an invisible character. */
export function describeInvisible(screenName: string): string | undefined {
  const code = screenName.match(INVISIBLE)?.[0].codePointAt(0);
  if (code === undefined) return undefined;
  return `has the invisible character U+${code.toString(16).toUpperCase().padStart(4, '0')}`;
}

/** Unicode's mappings go first: they take a long s for an f, where NFKD makes it an s. */
const skeleton = (text: string): string =>
  unhomoglyph(unhomoglyph(text.normalize('NFD')).normalize('NFKD')).normalize('NFD');

function lookOf(screenName: string, readAsPlain: RegExp): string {
  const shown = skeleton(screenName.replace(INVISIBLE, '')).replace(DOT_ON_DOTTED, '');
  const folded = skeleton(shown.toLowerCase());
  const plain = folded.replace(readAsPlain, (letter) => PLAIN_LETTERS[letter] ?? letter);
  return String(ownerOfText(plain));
}

/**
 * Hashes of the name as written and in lower case. Names that look alike share one. One would not
 * do: "I" is both an "l" to the eye and the capital of "i", yet "mail" is not "mali".
 */
export type Looks = [look: string, lowerLook: string];

export function looksOf(screenName: string, readAsPlain = SMALL_CAPITALS): Looks {
  const [look, lower] = [lookOf(screenName, readAsPlain), nameKey(screenName)];
  return [look, lower === screenName ? look : lookOf(lower, readAsPlain)];
}

/** Decides between names that share a look, since some of those are plainly different. */
export function areAlike(one: string, other: string): boolean {
  // Among Latin letters a Cyrillic т passes for a t, but the Cyrillic name Том is not Tom.
  const shareScript = SCRIPTS.some((script) => script.test(one) && script.test(other));
  const readAsPlain = shareScript ? SMALL_CAPITALS : SMALL_K;
  // An I passes for an l, but not for an L: Ian is like lan, and unlike Lan.
  const written = (name: string) => lookOf(name.replaceAll('L', '£'), readAsPlain);
  const caseless = (name: string) => looksOf(name.replaceAll('I', 'i'), readAsPlain);
  return (
    written(one) === written(other) || caseless(one).some((look) => caseless(other).includes(look))
  );
}
