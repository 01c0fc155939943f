// What stands where in a post's text. It depends on the stored post alone.
import { LinkifyIt } from 'linkify-it';
import { hashtagSpans } from '../channels/hashtags.js';
import { mentionSpans, UNSPACED } from './mentions.js';
import type { Post } from './post.js';

/** In UTF-16 units. */
export interface Span {
  start: number;
  end: number;
}

const linkify = new LinkifyIt({ fuzzyLink: true });
/** Addresses of other kinds are found too, so that no part of one passes for a link. */
const WEB_SCHEMES = ['', 'http:', 'https:'];

/** Every link has one, and most have about three. */
const MARK = /:\/\/|\.[\p{L}\p{Nd}]/gu;
/** Bounds the work on a text that is made to be slow. */
const MOST_MARKS = 150;

/** What parts a link from its neighbours as a space would, though the library does not think so. */
const LIKE_SPACE = new RegExp(
  String.raw`[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}，。、！？]|\ufe0f|${UNSPACED}(?=https?:)`,
  'giu',
);

const blank = (text: string): string => ' '.repeat(text.length);

/** No link overlaps what is `taken`, which is in order. */
function linksIn(text: string, taken: readonly Span[]) {
  const marks = [...text.matchAll(MARK)];
  if (marks.length === 0) return [];
  let rest = '';
  for (const { start, end } of taken) rest = (rest + text.slice(rest.length, start)).padEnd(end);
  rest = (rest + text.slice(rest.length)).replace(LIKE_SPACE, blank);
  const cut = marks[MOST_MARKS]?.index;
  if (cut !== undefined)
    rest = rest.slice(0, rest.slice(0, cut).replace(/\s/g, ' ').lastIndexOf(' ') + 1);
  return (linkify.match(rest) ?? [])
    .filter(({ schema }) => WEB_SCHEMES.includes(schema))
    .map(({ raw, url, index, lastIndex }) => ({ written: raw, url, start: index, end: lastIndex }));
}

/** A hashtag counts only if the post is in its channel, and a name only if it was somebody's. */
export function entitiesOf(post: Pick<Post, 'text' | 'channels' | 'named'>) {
  const { text, channels } = post;
  const hashtags = channels
    ? [...hashtagSpans(text)].filter(({ tag }) => channels.includes(tag))
    : [];
  const mentions = mentionSpans(post);
  const taken = [...hashtags, ...mentions].sort((a, b) => a.start - b.start);
  return { hashtags, mentions, links: linksIn(text, taken) };
}
