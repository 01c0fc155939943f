// How the log tells that a post was made, changed or deleted.
import { difference } from 'es-toolkit/array/difference';
import type { PostEvent } from '../../store/log/log.js';
import type { Author } from './authors.js';
import { flagsOf, linkOf, type Post } from './post.js';

export interface Revision {
  before: Post;
  after: Post;
}

/** Of a post that is made or deleted. Its entries were pushed unless their source was pulled by then. */
export function eventOf(
  type: 'post' | 'delete',
  post: Post,
  author: Author,
  channels: Author[],
): PostEvent {
  const { id, mentions } = post;
  const isPushed = ({ pulledSince = id }: Author): boolean => id <= pulledSince;
  return {
    type,
    author: String(author.id),
    id: String(id),
    origin: post.origin?.toString(),
    flags: flagsOf(post),
    link: linkOf(post)?.toString(),
    push: isPushed(author),
    channels:
      channels.length > 0 ? channels.map((one) => [String(one.id), isPushed(one)]) : undefined,
    channelsOnly: post.channelsOnly || post.hidden ? true : undefined,
    mentions: mentions.length > 0 ? mentions.map(String) : undefined,
    replyToUser: post.replyToUser?.toString(),
    original: post.originalId?.toString(),
  };
}

/** No inbox takes it: the timelines that it changes are rebuilt. */
export const unpushedEventOf = (type: 'backdate' | 'edit', post: Post): PostEvent => ({
  type,
  author: String(post.author),
  id: String(post.id),
  external: post.externalId?.toString(),
  flags: flagsOf(post),
  link: linkOf(post)?.toString(),
  channelsOnly: post.channelsOnly ? true : undefined,
  push: false,
});

function mentionedOnlyBy(post: Post, other: Post): string[] | undefined {
  const users = difference(post.mentions, other.mentions);
  return users.length > 0 ? users.map(String) : undefined;
}

/** `channels` are those in which it is now shown, as sources. */
export const editEventOf = (
  { before, after }: Revision,
  channels: readonly bigint[],
): PostEvent => ({
  ...unpushedEventOf('edit', after),
  channels: channels.length > 0 ? channels.map((source) => [String(source), false]) : undefined,
  mentions: mentionedOnlyBy(after, before),
  unmentioned: mentionedOnlyBy(before, after),
});
