import { difference } from 'es-toolkit/array/difference';
import { intersection } from 'es-toolkit/array/intersection';
import { invalid } from '../../base/errors.js';
import type { Post, PostContent } from '../posts/post.js';
import { tagsIn } from './hashtags.js';
import { channelId } from './names.js';
import type { ChannelRegister } from './register.js';

export type Placement = Pick<Post, 'channels' | 'pinnedTags' | 'channelsOnly' | 'closedIn'>;

/** Every channel that `placePost` may ask the register about, besides the parent's. */
export const channelsNamedBy = ({
  text,
  channels = [],
}: Pick<PostContent, 'text' | 'channels'>): string[] => [
  ...new Set([...channels, ...tagsIn(text)]),
];

/**
 * The channels of a new post, of which `content` has those that were asked for. A closed one, named
 * or the parent's, takes the post for itself. Throws a 400 if what was asked cannot be.
 */
export function placePost(
  register: ChannelRegister,
  content: PostContent,
  parent?: Post,
): Placement {
  const { channels: named = [] } = content;
  const closed =
    parent?.closedIn === undefined ? named.find(register.isClosed) : parent.channels?.[0];
  if (closed !== undefined) {
    if (named.some((name) => name !== closed)) {
      throw invalid('A post in a closed channel, or a reply to one, can be in no other channel.');
    }
    return { channels: [closed], channelsOnly: true, closedIn: channelId(closed) };
  }
  return placeOpenly(register, content);
}

function placeOpenly(register: ChannelRegister, content: PostContent): Placement {
  const { text, channels: named, channelsOnly } = content;
  const channels = channelsNamedBy(content).filter(register.admits);
  if (channels.length === 0) {
    if (channelsOnly) throw invalid('channels_only needs a channel or a hashtag.');
    return { channels: undefined, pinnedTags: undefined };
  }
  const pinned = named ? intersection(named, tagsIn(text)) : [];
  return { channels, pinnedTags: pinned.length > 0 ? pinned : undefined, channelsOnly };
}

/** The channels of a stored post that is given a new text. Those that were asked for stay. */
export function placeAgain(register: ChannelRegister, post: Post, text: string): Placement {
  if (post.closedIn !== undefined) return {};
  const byText = difference(tagsIn(post.text), post.pinnedTags ?? []);
  return placeOpenly(register, {
    ...post,
    text,
    channels: difference(post.channels ?? [], byText),
  });
}
