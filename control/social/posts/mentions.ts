import { slices } from '../../base/concurrency/batcher.js';
import { nameKey } from '../users/names.js';
import { IDS_PER_STATEMENT } from '../../store/sql/limits.js';
import type { Named, PostContent } from './post.js';

const MOST_MENTIONS = 50;
/** These two bound the work on one text, and the names that it has looked up. */
const MOST_SPELLINGS = 200;
const MOST_BREAKS = 4;
/** Past this many mentions or hashtags in a text, one that is written again is not looked at. */
export const MOST_WITH_REPEATS = 100;
/** In UTF-16 units, before normalisation. No name is longer. */
const LONGEST_WRITTEN = 256;

const { raw } = String;

/** Scripts that set no space around a name. */
export const UNSPACED = raw`[ー\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Hang}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}\p{sc=Tibt}]`;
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

/** A name that may be meant. */
interface Reading {
  key: string;
  /** As written, in UTF-16 units. */
  length: number;
}

/** Longest first. */
function readingsOf(written: string, isWhole: boolean): Reading[] {
  const names = [];
  for (const { index } of written.slice(0, LONGEST_WRITTEN).matchAll(BREAK)) {
    if (index > 0 && names.unshift(written.slice(0, index)) === MOST_BREAKS) break;
  }
  if (isWhole && written.length <= LONGEST_WRITTEN) names.unshift(written);
  return names.map((name) => ({ key: nameKey(name), length: name.length }));
}

/** Where each of the first distinct mentions stands, with its readings. */
function mentionsIn(text: string): { start: number; readings: Reading[] }[] {
  if (!/[@＠]/.test(text)) return [];
  const distinct = new Set<string>();
  const spellings = new Map<string, Reading[]>();
  const admit = (readings: Reading[]): Reading[] => {
    const name = readings.map(({ key }) => key).join();
    if (name && distinct.size < MOST_MENTIONS) distinct.add(name);
    return distinct.has(name) ? readings : [];
  };
  const mentions = [];
  for (const { 1: written, 2: elsewhere, 3: dotted, index } of text.matchAll(LINK_OR_MENTION)) {
    if (!written || elsewhere) continue;
    const spelling = dotted ? `${written}.` : written;
    const known = spellings.get(spelling);
    if (known ? mentions.length >= MOST_WITH_REPEATS : spellings.size === MOST_SPELLINGS) continue;
    const readings = known ?? admit(readingsOf(written, !dotted));
    spellings.set(spelling, readings);
    mentions.push({ start: index, readings });
  }
  return mentions;
}

/** In UTF-16 units, with the @. */
type MentionSpan = Named & { start: number; end: number };

type ByKey = ReadonlyMap<string, Named>;

/** The longest reading that is somebody's name wins. */
const resolve = (mentions: ReturnType<typeof mentionsIn>, users: ByKey): MentionSpan[] =>
  mentions.flatMap(({ start, readings }) => {
    const found = readings.find(({ key }) => users.has(key));
    return found
      ? { ...(users.get(found.key) as Named), start, end: start + 1 + found.length }
      : [];
  });

/** Where a post's text names those whom `findMentions` found in it. */
export const mentionSpans = ({ text, named }: Pick<PostContent, 'text' | 'named'>) =>
  named
    ? resolve(mentionsIn(text), new Map(named.map((one) => [nameKey(one.screenName), one])))
    : [];

export type Mentions = Pick<PostContent, 'mentions' | 'named'>;

/** For each text, the users it names with an @. */
export async function findMentions(
  texts: readonly string[],
  holdersOf: (keys: string[]) => Promise<ByKey>,
): Promise<Mentions[]> {
  const all = texts.map(mentionsIn);
  const keys = new Set(all.flat().flatMap(({ readings }) => readings.map(({ key }) => key)));
  const users = new Map<string, Named>();
  for (const some of slices([...keys], IDS_PER_STATEMENT)) {
    for (const [key, user] of await holdersOf(some)) users.set(key, user);
  }
  return all.map((mentions) => {
    const found = new Map(resolve(mentions, users).map(({ id, screenName }) => [id, screenName]));
    const named = Array.from(found, ([id, screenName]) => ({ id, screenName }));
    return { mentions: [...found.keys()], named: found.size > 0 ? named : undefined };
  });
}
