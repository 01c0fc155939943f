// Twitter's status objects.
import { z } from 'zod';
import { LIKE } from '../../base/settings/reactions.js';
import { createdMs, rootOf, type Status } from '../../social/posts/post.js';
import { reactorsKind } from '../../social/reactions/reactions.js';
import { NO_TALLY, type Tallies, type Tally } from '../../social/reactions/tallies.js';
import type { User, Users } from '../../social/users/users.js';
import type { Viewer } from '../../social/visibility/viewer.js';
import type { AppIds } from '../../store/ids/app-ids.js';
import { Kind, REPLY_COUNT } from '../../store/lists/list.js';
import { asNumber, asString, RawJson } from '../http/json.js';
import { twitterTime } from '../http/time.js';
import { text } from '../routing/params.js';
import { appIdNumber, appIdText, idNumber, idText, ownId, whole } from '../routing/shapes.js';
import { EntitiesJson, entitiesJson, repostEntitiesJson } from './entities-json.js';
import { UserJson, userJson } from './user-json.js';

export const mode = { tweet_mode: text.optional().describe('"extended" adds full_text.') };

export const StatusJson = z
  .object({
    id: ownId,
    id_str: idText,
    created_at: z.string().describe('As in "Wed Oct 10 20:19:24 +0000 2018".'),
    edited_at: z.string().optional().describe('Of the last edit, in the same form.'),
    text: z.string(),
    full_text: z.string().optional(),
    entities: EntitiesJson,
    user: UserJson,
    in_reply_to_status_id: idNumber.nullable(),
    in_reply_to_status_id_str: idText.nullable(),
    in_reply_to_user_id: appIdNumber.nullable(),
    in_reply_to_user_id_str: appIdText.nullable(),
    conversation_id_str: idText.describe("The root of the post's thread."),
    favorite_count: whole,
    retweet_count: whole,
    reply_count: whole.describe('Direct replies.'),
    favorited: z.boolean(),
    retweeted: z.boolean(),
    reactions: z.record(z.string(), whole).optional().describe('The counts of further kinds.'),
    own_reactions: z.array(z.string()).optional(),
    channels: z.array(z.string()),
    external_id: appIdText.optional(),
    data: z.unknown().optional().describe("The application's own JSON."),
    get retweeted_status() {
      return StatusJson.optional();
    },
  })
  .meta({ id: 'Status' });

export type StatusJson = z.infer<typeof StatusJson>;

export type StatusParts = { users: Users; tallies: Tallies; ids: AppIds };

const LIKERS = reactorsKind(LIKE).letter;
const REPOSTERS = Kind['post-reposters'];

/** Each name beside `like`, with its stored kind. */
export const furtherKinds = (reactions: readonly string[]) =>
  reactions.slice(1).map((name) => [name, reactorsKind(name).letter] as const);

/** What changes only with the post, or with the name of `source`, its original's author. The text is last. */
export function postJson(
  { post, original }: Status,
  source: User | undefined,
  show: (id: bigint) => string,
) {
  const name = source && (source.screenName ?? show(source.id));
  return {
    id: post.id,
    id_str: String(post.id),
    created_at: twitterTime(createdMs(post.id)),
    edited_at: post.editedMs === undefined ? undefined : twitterTime(post.editedMs),
    in_reply_to_status_id: post.replyTo ?? null,
    in_reply_to_status_id_str: post.replyTo?.toString() ?? null,
    in_reply_to_user_id: post.replyToUser === undefined ? null : asNumber(post.replyToUser),
    in_reply_to_user_id_str: post.replyToUser === undefined ? null : asString(post.replyToUser),
    conversation_id_str: String(rootOf(post)),
    channels: post.channels ?? [],
    external_id: post.externalId === undefined ? undefined : asString(post.externalId),
    data: post.data === undefined ? undefined : new RawJson(post.data),
    entities: original
      ? repostEntitiesJson(original, source as User, String(name))
      : entitiesJson(post),
    text: original ? `RT @${name}: ${original.text}` : post.text,
  };
}

/** `counts` are by stored kind, and lack those that are 0. */
export function countsJson(counts: Tally['counts'], further: ReturnType<typeof furtherKinds>) {
  const used = further.flatMap(([name, kind]) =>
    counts.has(kind) ? [[name, counts.get(kind) as number] as const] : [],
  );
  return {
    favorite_count: counts.get(LIKERS) ?? 0,
    retweet_count: counts.get(REPOSTERS) ?? 0,
    reactions: further.length > 0 ? Object.fromEntries(used) : undefined,
  };
}

/**
 * Loads all that the statuses show besides their posts, in a fixed number of round trips. `marked`
 * then gives the readers who have a flag in a status, which is the same for all others.
 */
export async function prepareStatuses(
  { users, tallies, ids }: StatusParts,
  statuses: readonly Status[],
  readersOf: (status: Status) => readonly bigint[],
  tweetMode?: string,
) {
  const authors = new Set<bigint>();
  const readers = new Map<bigint, readonly bigint[]>();
  for (const status of statuses) {
    const { post, original = post } = status;
    authors.add(post.author).add(original.author);
    if (!post.uncounted && post !== original) readers.set(post.id, []);
    if (original.uncounted) continue;
    readers.set(original.id, [
      ...new Set([...(readers.get(original.id) ?? []), ...readersOf(status)]),
    ]);
  }
  const [loaded, counted] = await Promise.all([users.load([...authors]), tallies.load(readers)]);
  const byId = new Map(loaded.map((user) => [user.id, user]));
  const show = await ids.showing(statuses.flatMap(({ original }) => original?.author ?? []));
  const further = furtherKinds(tallies.reactions);

  function render({ post, original }: Status, reader?: bigint): StatusJson {
    // Reactions to a repost go to its original.
    const { counts, marks } = counted.get((original ?? post).id) ?? NO_TALLY;
    const own = (reader === undefined ? undefined : marks.get(reader)) ?? [];
    const json = postJson({ post, original }, original && byId.get(original.author), show);
    const rest = {
      full_text: tweetMode === 'extended' ? json.text : undefined,
      user: userJson(byId.get(post.author) as User),
      reply_count: counted.get(post.id)?.counts.get(REPLY_COUNT) ?? 0,
    };
    return Object.assign(json, rest, countsJson(counts, further), {
      favorited: own.includes(LIKERS),
      retweeted: own.includes(REPOSTERS),
      own_reactions:
        further.length > 0
          ? further.flatMap(([name, kind]) => (own.includes(kind) ? name : []))
          : undefined,
      retweeted_status: original && render({ post: original }, reader),
    });
  }

  const marked = ({ post, original = post }: Status) =>
    (counted.get(original.id) ?? NO_TALLY).marks.keys();
  return { render, marked };
}

/** The last step of a read. */
export async function statusesJson(
  parts: StatusParts,
  statuses: readonly Status[],
  { user }: Pick<Viewer, 'user'>,
  tweetMode?: string,
): Promise<StatusJson[]> {
  const readers = user === undefined ? [] : [user];
  const { render } = await prepareStatuses(parts, statuses, () => readers, tweetMode);
  return statuses.map((status) => render(status, user));
}
