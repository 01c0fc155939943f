// Twitter's entities.
import { z } from 'zod';
import { entitiesOf, type Span } from '../../social/posts/entities.js';
import type { Post } from '../../social/posts/post.js';
import { whole } from '../routing/shapes.js';
import { IdentityJson, identityJson } from './user-json.js';

const indices = z.array(whole).describe('Its start and its end in the text, in code points.');

export const EntitiesJson = z
  .object({
    hashtags: z.array(z.object({ text: z.string(), indices })),
    user_mentions: z
      .array(IdentityJson.extend({ indices }))
      .describe('screen_name is as it was when the text was written, and name is null.'),
    urls: z.array(
      z.object({ url: z.string(), expanded_url: z.string(), display_url: z.string(), indices }),
    ),
  })
  .meta({ id: 'Entities' });

type EntitiesJson = z.infer<typeof EntitiesJson>;

type Mentioned = { id: bigint; screenName: string | null };

const mentionJson = ({ id, screenName }: Mentioned, at: number[]) => ({
  ...identityJson({ id, screenName, name: null }),
  indices: at,
});

/** Gives the function that turns a span into code points, counted from `offset`. */
function indicesIn(text: string, offset: number): (span: Span) => number[] {
  if (!/[\ud800-\udbff]/.test(text)) return ({ start, end }) => [offset + start, offset + end];
  const points: number[] = [];
  for (const character of text) {
    points.push(offset);
    if (character.length > 1) points.push(offset);
    offset++;
  }
  return ({ start, end }) => [points[start] as number, points[end] ?? offset];
}

/** `offset` is the number of code points that are shown before the post's text. */
export function entitiesJson(post: Post, offset = 0): EntitiesJson {
  const { hashtags, mentions, links } = entitiesOf(post);
  if (hashtags.length + mentions.length + links.length === 0)
    return { hashtags: [], user_mentions: [], urls: [] };
  const at = indicesIn(post.text, offset);
  return {
    hashtags: hashtags.map((one) => ({ text: one.written, indices: at(one) })),
    user_mentions: mentions.map((one) => mentionJson(one, at(one))),
    urls: links.map((one) => ({
      url: one.written,
      expanded_url: one.url,
      display_url: one.written.replace(/^https?:\/\//i, ''),
      indices: at(one),
    })),
  };
}

/** Of the text "RT @source: …", which mentions the original's author first. */
export function repostEntitiesJson(
  original: Post,
  author: Mentioned,
  source: string,
): EntitiesJson {
  const end = 'RT @'.length + Array.from(source).length;
  const entities = entitiesJson(original, end + ': '.length);
  entities.user_mentions.unshift(mentionJson(author, ['RT '.length, end]));
  return entities;
}
