import { ACCENT, LINK, MOST_WITH_REPEATS, SPACED } from '../posts/mentions.js';
import { MOST_CHANNELS, parseTag } from './names.js';

const { raw } = String;

/** Joiners and middle dots are parts of words in Persian, Catalan and Japanese. */
const WORD = raw`[\p{L}\p{Nd}_](?:[\p{L}\p{Nd}_]|${ACCENT}|[\u200c\u200d·・](?=\p{L}))*`;
/** What a # is the middle of: a word like C#m, an HTML entity, a path, or a run of them. */
const JOINED = raw`(?:[#＃&/]|${SPACED}${ACCENT}{0,8})`;
/** An address with no scheme and no path, up to its fragment. */
const BARE_LINK = raw`\b\.[a-z]{2,24}[?#][!-~]*`;

const LINK_OR_TAG = new RegExp(raw`${LINK}|${BARE_LINK}|[#＃](?<!${JOINED}.)(${WORD})`, 'giu');

/** A number is none, nor is a name too long. `start` and `end` are in UTF-16 units, with the #. */
export function* hashtagSpans(text: string) {
  if (!/[#＃]/.test(text)) return;
  const seen = new Set<string>();
  let count = 0;
  for (const { 1: written, index: start } of text.matchAll(LINK_OR_TAG)) {
    if (written === undefined || (++count > MOST_WITH_REPEATS && seen.has(written))) continue;
    seen.add(written);
    const tag = /\p{L}/u.test(written) && parseTag(written);
    if (tag) yield { tag, written, start, end: start + 1 + written.length };
  }
}

/** The channels of a text's first distinct hashtags. */
export function tagsIn(text: string): string[] {
  const tags = new Set<string>();
  for (const { tag } of hashtagSpans(text)) if (tags.add(tag).size === MOST_CHANNELS) break;
  return [...tags];
}
