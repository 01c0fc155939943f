// Twitter's status objects.
import { z } from 'zod';
import { createdMs, type Post, type Status } from '../../social/posts/post.js';
import type { User, Users } from '../../social/users/users.js';
import { RawJson } from '../http/json.js';
import { twitterTime } from '../http/time.js';
import { text } from '../routing/params.js';
import { idNumber, idText, ownId } from '../routing/shapes.js';
import { UserJson, userJson } from './user-json.js';

export const mode = { tweet_mode: text.optional().describe('"extended" adds full_text.') };

export const StatusJson = z
  .object({
    id: ownId,
    id_str: idText,
    created_at: z.string().describe('As in "Wed Oct 10 20:19:24 +0000 2018".'),
    text: z.string(),
    full_text: z.string().optional(),
    user: UserJson,
    in_reply_to_status_id: idNumber.nullable(),
    in_reply_to_status_id_str: idText.nullable(),
    in_reply_to_user_id: idNumber.nullable(),
    in_reply_to_user_id_str: idText.nullable(),
    external_id: idText.optional(),
    data: z.unknown().optional().describe("The application's own JSON."),
    get retweeted_status() {
      return StatusJson.optional();
    },
  })
  .meta({ id: 'Status' });

export type StatusJson = z.infer<typeof StatusJson>;

/** Their users are loaded in one batch. */
export async function statusesJson(
  users: Users,
  statuses: readonly Status[],
  tweetMode?: string,
): Promise<StatusJson[]> {
  const authors = statuses.flatMap(({ post, original }) => [
    post.author,
    (original ?? post).author,
  ]);
  const loaded = await users.load([...new Set(authors)]);
  const byId = new Map(loaded.map((user) => [user.id, user]));

  function statusJson(post: Post, original?: Post): StatusJson {
    const source = original && (byId.get(original.author)?.screenName ?? original.author);
    const shown = original ? `RT @${source}: ${original.text}` : post.text;
    return {
      id: post.id,
      id_str: String(post.id),
      created_at: twitterTime(createdMs(post.id)),
      text: shown,
      full_text: tweetMode === 'extended' ? shown : undefined,
      user: userJson(byId.get(post.author) as User),
      in_reply_to_status_id: post.replyTo ?? null,
      in_reply_to_status_id_str: post.replyTo?.toString() ?? null,
      in_reply_to_user_id: post.replyToUser ?? null,
      in_reply_to_user_id_str: post.replyToUser?.toString() ?? null,
      external_id: post.externalId?.toString(),
      data: post.data === undefined ? undefined : new RawJson(post.data),
      retweeted_status: original && statusJson(original),
    };
  }
  return statuses.map(({ post, original }) => statusJson(post, original));
}
