import { createHash } from 'node:crypto';
import { nameKey } from '../users/names.js';

const LONGEST_CHANNEL_NAME = 128;
export const CHANNEL_RULE = `KIND:NAME, with a KIND of 1 to 32 of a-z and _, and a NAME of 1 to ${LONGEST_CHANNEL_NAME} bytes without control characters`;
/** Named in a request. A post may have as many hashtags besides. */
export const MOST_CHANNELS = 10;

const TAG = 'tag:';

export const isTag = (channel: string): boolean => channel.startsWith(TAG);

/** The name as it is stored and shown, or undefined if it breaks the rule. */
export function parseChannel(text: string): string | undefined {
  const [, kind, written] = /^([a-z_]{1,32}:)([^\p{Cc}\p{Cs}]{1,256})$/u.exec(text) ?? [];
  if (kind === undefined || written === undefined) return undefined;
  // A list of names loses its blanks, and must still name the same channels.
  const name = (kind === TAG ? nameKey(written.normalize('NFKC')) : written).trimEnd();
  return name !== '' && Buffer.byteLength(name) <= LONGEST_CHANNEL_NAME ? kind + name : undefined;
}

export const parseTag = (written: string): string | undefined => parseChannel(TAG + written);

/**
 * A hash, so that a name needs no lookup. The `channels` table keeps a second name with the same
 * hash from using it. Never 1, whose source the cache would take for none.
 */
export const channelId = (channel: string): bigint =>
  (createHash('sha256').update(channel).digest().readBigUInt64BE() >> 2n) + 2n;

/** In timelines a channel is a source like an author, and its id is negated to keep them apart. */
export const sourceOf = (channel: string): bigint => -channelId(channel);

export const isChannelSource = (source: bigint): boolean => source < 0n;
