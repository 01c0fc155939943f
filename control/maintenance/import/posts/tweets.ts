// Twitter's objects, of API 1.1 and 2, keep a post's text and links in places of their own.
import { jsonObjects, parseObject } from '../text/json-objects.js';

type JsonObject = Record<string, unknown>;

/** Skein's own statuses, whose text is not escaped, have none of these. */
const TWITTER_KEYS = [
  'retweeted',
  'favorited',
  'truncated',
  'extended_tweet',
  'display_text_range',
  'referenced_tweets',
  'edit_history_tweet_ids',
  'public_metrics',
  'note_tweet',
];
const ANY_TWITTER_KEY = new RegExp(`"(?:${TWITTER_KEYS.join('|')})"`);

const ENTITIES: Record<string, string> = { '&amp;': '&', '&lt;': '<', '&gt;': '>' };

export const unescapeTweet = (text: string): string =>
  text.replace(/&(?:amp|lt|gt);/g, (entity) => ENTITIES[entity] ?? entity);

/** One tweet decides for the file, since a plain one of API 2 looks like anybody's post. */
export async function holdsTweets(text: AsyncIterable<string>, skip: number): Promise<boolean> {
  for await (const source of jsonObjects(text, skip)) {
    if (!ANY_TWITTER_KEY.test(source.text)) continue;
    const object = parseObject(source);
    if (TWITTER_KEYS.some((key) => key in object)) return true;
  }
  return false;
}

const asObject = (value: unknown): JsonObject =>
  typeof value === 'object' && value !== null ? (value as JsonObject) : {};

/** Gives the object with those under plain keys, and the original that a retweet embeds. */
export function flattenTweet(object: JsonObject): { post: JsonObject; original?: JsonObject } {
  const { extended_tweet: extended, note_tweet: note, referenced_tweets: links, ...post } = object;
  const wholeText = asObject(extended).full_text ?? asObject(note).text;
  if (wholeText !== undefined) post['full_text' in post ? 'full_text' : 'text'] = wholeText;
  if (asObject(post.user ?? post.author).protected === true) post.protected = true;

  const linked = (type: string) =>
    Array.isArray(links) ? links.map(asObject).find((link) => link.type === type) : undefined;
  const [parent, repeated] = [linked('replied_to'), linked('retweeted')];
  if (parent) post.replied_to = parent;
  if (repeated) post.retweeted_status = repeated;

  const original = asObject(post.retweeted_status);
  const isWhole = original.created_at && (original.user ?? original.author_id);
  return isWhole ? { post, original } : { post };
}
