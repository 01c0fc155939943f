import { z } from 'zod';

export const LIKE = 'like';

/** Each kind of reaction is a type of notification too, beside these. */
export const OTHER_NOTICE_TYPES = [
  'follow',
  'follow_request',
  'mention',
  'reply',
  'repost',
] as const;

const MOST_KINDS = 16;

const kind = z
  .string()
  .regex(/^[a-z\d_]{1,24}$/, { error: 'expected 1 to 24 of a-z, 0-9 and _' })
  .refine((name) => !OTHER_NOTICE_TYPES.some((type) => type === name), {
    error: `expected no other type of notification (${OTHER_NOTICE_TYPES.join(', ')})`,
  });

export const isReactionName = (name: string): boolean => kind.safeParse(name).success;

/** `like` is always one of them, and the first. */
export const reactionKinds = z
  .array(kind)
  .default([LIKE])
  .transform((kinds) => [...new Set([LIKE, ...kinds])])
  .refine((kinds) => kinds.length <= MOST_KINDS, {
    error: `expected at most ${MOST_KINDS} kinds, ${LIKE} included`,
  });
