import { slices } from '../../base/concurrency/batcher.js';
import { nameKey } from '../users/names.js';
import { IDS_PER_STATEMENT } from '../../store/sql/limits.js';

const MOST_MENTIONS = 50;
/** These two bound the work on one text, and the names that it has looked up. */
const MOST_SPELLINGS = 200;
const MOST_BREAKS = 4;
/** In UTF-16 units, before normalisation. No name is longer. */
const LONGEST_WRITTEN = 256;

const { raw } = String;

/** Scripts that set no space around a name. */
const UNSPACED = raw`[ー\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Hang}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}\p{sc=Tibt}]`;
/** A character of a word in any other script. */
export const SPACED = raw`(?:(?!${UNSPACED})[\p{L}\p{Nd}_])`;
/** A mark, but not one that makes an emoji. */
export const ACCENT = raw`(?:(?![\ufe0f\u20e3])\p{M})`;
const NAME = raw`[\p{L}\p{M}\p{Nd}_-]`;

/** From where a link can be told, to its end. */
export const LINK = raw`(?::\/\/|\bwww\.\b|\b\.[a-z]{2,24}\/)[!-~\p{L}\p{M}\p{Nd}]*`;
/** What an @ is the middle of: an e-mail address, a path, a query, or a word like f*@k. */
const JOINED = raw`(?:[@＠/=]|${SPACED}${ACCENT}{0,8}(?:!?[#$%&*][!#$%&*]{0,8})?)`;
/** The rest of an address elsewhere. In unspaced text, the next mention may follow at once. */
const ELSEWHERE = raw`:\/\/|(?<!${UNSPACED})[@＠]${NAME}|[@＠][\w-]+\.\w|:[\w-]+\.[a-z]{2}`;
const DOTTED = raw`\.${SPACED}`;

const LINK_OR_MENTION = new RegExp(
  raw`${LINK}|[@＠](?<!${JOINED}.)(${NAME}+)(?=(${ELSEWHERE})|(${DOTTED})|)`,
  'giu',
);

/** Where a name may end with no space: at a dash, at unspaced text, or at a Japanese particle. */
const BREAK = new RegExp(
  [
    raw`(?<!-)(?=-(?!${SPACED}))`,
    raw`(?=${UNSPACED})(?<=(?:${SPACED}|-)${ACCENT}{0,8})`,
    raw`(?=\p{sc=Hira})(?<=[\p{sc=Han}\p{sc=Kana}]ー?)`,
  ].join('|'),
  'gu',
);

/** The keys of the names that may be meant, longest first. */
function readingsOf(written: string, isWhole: boolean): string[] {
  const names = [];
  for (const { index } of written.slice(0, LONGEST_WRITTEN).matchAll(BREAK)) {
    if (index > 0 && names.unshift(written.slice(0, index)) === MOST_BREAKS) break;
  }
  if (isWhole && written.length <= LONGEST_WRITTEN) names.unshift(written);
  return names.map(nameKey);
}

/** The readings of each distinct mention. */
function mentionsIn(text: string): string[][] {
  if (!/[@＠]/.test(text)) return [];
  const mentions = new Map<string, string[]>();
  const seen = new Set<string>();
  for (const [, written, elsewhere, dotted] of text.matchAll(LINK_OR_MENTION)) {
    if (!written || elsewhere) continue;
    const spelling = dotted ? `${written}.` : written;
    if (seen.has(spelling)) continue;
    if (seen.add(spelling).size > MOST_SPELLINGS) break;
    const readings = readingsOf(written, !dotted);
    if (readings.length > 0 && mentions.set(readings.join(), readings).size === MOST_MENTIONS)
      break;
  }
  return [...mentions.values()];
}

/** For each text, the users it names with an @. The longest reading that is somebody's name wins. */
export async function findMentions(
  texts: readonly string[],
  idsByName: (names: string[]) => Promise<(bigint | undefined)[]>,
): Promise<bigint[][]> {
  const named = texts.map(mentionsIn);
  const ids = new Map<string, bigint | undefined>();
  for (const names of slices([...new Set(named.flat(2))], IDS_PER_STATEMENT)) {
    for (const [index, id] of (await idsByName(names)).entries()) ids.set(names[index] ?? '', id);
  }
  const userOf = (readings: string[]) =>
    readings.flatMap((name) => ids.get(name) ?? []).slice(0, 1);
  return named.map((mentions) => [...new Set(mentions.flatMap(userOf))]);
}
