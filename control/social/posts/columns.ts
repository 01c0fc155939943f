// A post as a row of `posts`, which is also how the cache holds it.
import { optionalId, type Named, type Post } from './post.js';

export const POST_COLUMNS =
  'id, author, text, data, external_id, reply_to, reply_to_user, original_id, mentions, ' +
  'conversation_id, channels, channels_only, closed_in, edited_ms, mention_names, pinned_tags';

type Optional = string | null;

export type PostRow = [
  id: string,
  author: string,
  text: string,
  data: Optional,
  externalId: Optional,
  replyTo: Optional,
  replyToUser: Optional,
  originalId: Optional,
  mentions: Optional,
  conversationId: Optional,
  channels: Optional,
  channelsOnly: number | null,
  closedIn: Optional,
  editedMs: Optional,
  named: Optional,
  pinnedTags: Optional,
];

function namedFrom(text: string): Named {
  const [id, screenName] = text.split(':') as [string, string];
  return { id: BigInt(id), screenName };
}

const namesFrom = (json: Optional) => (json === null ? undefined : (JSON.parse(json) as string[]));

export function postFromRow(row: PostRow): Post {
  const [id, author, text, data, externalId, replyTo, replyToUser, originalId, mentions] = row;
  const [, , , , , , , , , root, channels, channelsOnly, closedIn, edited, named, pinned] = row;
  return {
    id: BigInt(id),
    author: BigInt(author),
    text,
    data: data ?? undefined,
    externalId: optionalId(externalId),
    replyTo: optionalId(replyTo),
    replyToUser: optionalId(replyToUser),
    originalId: optionalId(originalId),
    mentions: mentions?.split(',').map(BigInt) ?? [],
    conversationId: optionalId(root),
    channels: namesFrom(channels),
    channelsOnly: channelsOnly ? true : undefined,
    closedIn: optionalId(closedIn),
    editedMs: edited === null ? undefined : Number(edited),
    named: named?.split(',').map(namedFrom),
    pinnedTags: namesFrom(pinned),
  };
}

export const postToRow = (post: Post): PostRow => [
  String(post.id),
  String(post.author),
  post.text,
  post.data ?? null,
  post.externalId?.toString() ?? null,
  post.replyTo?.toString() ?? null,
  post.replyToUser?.toString() ?? null,
  post.originalId?.toString() ?? null,
  post.mentions.join() || null,
  post.conversationId?.toString() ?? null,
  post.channels ? JSON.stringify(post.channels) : null,
  post.channelsOnly ? 1 : null,
  post.closedIn?.toString() ?? null,
  post.editedMs?.toString() ?? null,
  post.named?.map(({ id, screenName }) => `${id}:${screenName}`).join() ?? null,
  post.pinnedTags ? JSON.stringify(post.pinnedTags) : null,
];
