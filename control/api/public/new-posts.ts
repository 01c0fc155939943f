// What can be checked of a new post with no SQL.
import { z } from 'zod';
import { forbidden, invalid, missing } from '../../base/errors.js';
import { MOST_CHANNELS } from '../../social/channels/names.js';
import { LARGEST_DATA, LONGEST_TEXT, textAsStored } from '../../social/posts/post.js';
import { LARGEST_BATCH, type PostRequest } from '../../social/posts/publisher.js';
import type { Parsed } from '../routing/given.js';
import {
  appId,
  flag,
  id,
  list,
  objects,
  ownJson,
  parsed,
  text,
  textUpTo,
  time,
  unlisted,
} from '../routing/params.js';
import type { Call } from '../routing/route.js';
import { channel } from './named-channels.js';
import { mode } from './status-json.js';

const LONGEST_KEY = 255;
const KEY_LENGTH = { minLength: 1, maxLength: LONGEST_KEY };

/** Mastodon's parameter. Skein has no public listing for `unlisted` to keep a post out of. */
export const privacy = {
  visibility: parsed('public or unlisted, since a post is as open as its account', (given) =>
    ['public', 'unlisted', ''].find((open) => open === given),
  )
    .optional()
    .describe('public or unlisted. Any other is refused: a post is as open as its account.'),
};

/** Reading the parameter is what checks it. */
export const refusePrivacy = (params: Parsed<typeof privacy>): void => void params.visibility;

export const ownData = ownJson(LARGEST_DATA).optional();

export const KEY_HEADER = { 'Idempotency-Key': z.string().meta(KEY_LENGTH).optional() };

export function checkedKey(key: string | undefined): string | undefined {
  if (key === '' || (key?.length ?? 0) > LONGEST_KEY) {
    throw invalid(`An idempotency key must be 1 to ${LONGEST_KEY} characters.`);
  }
  return key;
}

const pastTime = time
  .refine((ms) => ms >= 0, 'is before 1970')
  .refine((ms) => ms <= Date.now(), 'is in the future');

const newPost = {
  status: textUpTo(LONGEST_TEXT).optional().describe('Needed unless there is an external_id.'),
  in_reply_to_status_id: id.optional(),
  ...privacy,
  external_id: appId.optional(),
  channels: list(channel, MOST_CHANNELS).optional(),
  channels_only: flag
    .optional()
    .describe("Keeps it out of its author's timeline and followers' homes."),
  data: ownData.describe("The application's own JSON, up to 4 KiB. A string is read as JSON text."),
  created_at: pastTime
    .optional()
    .describe("Back-dates it: ISO 8601 with a zone, Twitter's form, or Unix time. Service token."),
};

const batchItem = { user_id: appId, ...newPost, idempotency_key: text.meta(KEY_LENGTH).optional() };

/** What the route that stores a post and the one that queues it have in common. */
export const UPDATE = {
  summary: 'Post',
  access: 'writer',
  params: { ...newPost, ...mode },
  headers: KEY_HEADER,
} as const;

export const BATCH = {
  summary: 'Post for several users, all or nothing',
  access: 'service',
  params: { posts: objects('posts', batchItem, LARGEST_BATCH), ...unlisted(privacy), ...mode },
} as const;

/** `place` is that of a batch's item, for a message. */
function readPost(
  params: Parsed<typeof newPost>,
  author: bigint,
  idempotencyKey: string | undefined,
  place = '',
): PostRequest {
  refusePrivacy(params);
  const { external_id: externalId, status = '', channels } = params;
  if (externalId === undefined && status === '') throw missing(`${place}status`);
  return {
    author,
    text: textAsStored(status),
    data: params.data,
    externalId,
    replyTo: params.in_reply_to_status_id,
    channels: channels?.length ? [...new Set(channels)] : undefined,
    channelsOnly: params.channels_only ? true : undefined,
    idempotencyKey: checkedKey(idempotencyKey),
    pastMs: params.created_at,
  };
}

export function readUpdate({ caller, params, request }: Call<typeof UPDATE.params>): PostRequest {
  if (!caller.isService && 'created_at' in params) {
    throw forbidden('Only a service token can give created_at.');
  }
  const post = readPost(params, caller.self(), request.get('idempotency-key'));
  return caller.readsOwnOnly
    ? { ...post, readsOwnOnly: true }
    : { ...post, byService: caller.isService };
}

export function readBatch({ params }: Call<typeof BATCH.params>): PostRequest[] {
  refusePrivacy(params);
  return params.posts.map((item, index) => ({
    ...readPost(item, item.user_id, item.idempotency_key, `posts[${index}].`),
    byService: true,
  }));
}
