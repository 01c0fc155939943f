// Changes to a stored post, and how the log tells of them.
import { difference } from 'es-toolkit/array/difference';
import type { PostEvent } from '../../store/log/log.js';
import { flagsOf, linkOf, type Post } from './post.js';

export interface Revision {
  before: Post;
  after: Post;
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
