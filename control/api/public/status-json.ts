import { createdMs, type Post, type Status } from '../../social/posts/post.js';
import type { User } from '../../social/users/users.js';
import { RawJson } from '../http/json.js';
import type { Call } from '../http/route.js';
import { twitterTime } from '../http/time.js';
import { userJson } from './user-json.js';

/** Twitter's status objects, with their users loaded in one batch. */
export async function statusesJson(
  { engine, params }: Pick<Call, 'engine' | 'params'>,
  statuses: readonly Status[],
): Promise<object[]> {
  const extended = params.text('tweet_mode') === 'extended';
  const authors = statuses.flatMap(({ post, original }) => [
    post.author,
    (original ?? post).author,
  ]);
  const loaded = await engine.users.load([...new Set(authors)]);
  const users = new Map(loaded.map((user) => [user.id, user]));

  function statusJson(post: Post, original?: Post): object {
    const source = original && (users.get(original.author)?.screenName ?? original.author);
    const text = original ? `RT @${source}: ${original.text}` : post.text;
    return {
      id: post.id,
      id_str: String(post.id),
      created_at: twitterTime(createdMs(post.id)),
      text,
      full_text: extended ? text : undefined,
      user: userJson(users.get(post.author) as User),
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
