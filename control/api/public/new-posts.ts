// What can be checked of a new post with no SQL.
import { invalid } from '../../base/errors.js';
import { LARGEST_DATA, LONGEST_TEXT, textAsStored } from '../../social/posts/post.js';
import { LARGEST_BATCH, type PostRequest } from '../../social/posts/publisher.js';
import { parseJson, toJson } from '../http/json.js';
import type { Params } from '../http/params.js';
import type { Call } from '../http/route.js';

const LONGEST_KEY = 255;

/** A string is JSON text, as it must be in a form. */
function readData(params: Params): string | undefined {
  const value = params.raw('data');
  if (value === undefined) return undefined;
  const text = typeof value === 'string' ? value : toJson(value);
  if (Buffer.byteLength(text) > LARGEST_DATA)
    params.refuse('data', `is larger than ${LARGEST_DATA} bytes`);
  parseJson(text, 'data');
  return text;
}

/** Mastodon's parameter. Skein has no public listing for `unlisted` to keep a post out of. */
export function refusePrivacy(params: Params): void {
  params.parsed('visibility', 'public or unlisted, since Skein has no private posts', (text) =>
    ['public', 'unlisted', ''].find((open) => open === text),
  );
}

function readPost(params: Params, author: bigint, idempotencyKey: string | undefined): PostRequest {
  refusePrivacy(params);
  const externalId = params.id('external_id');
  const text = params.text('status', LONGEST_TEXT) ?? '';
  if (externalId === undefined) params.need('status', text || undefined);
  if (idempotencyKey === '' || (idempotencyKey?.length ?? 0) > LONGEST_KEY) {
    throw invalid(`An idempotency key must be 1 to ${LONGEST_KEY} characters.`);
  }
  return {
    author,
    text: textAsStored(text),
    data: readData(params),
    externalId,
    replyTo: params.id('in_reply_to_status_id'),
    idempotencyKey,
  };
}

export function readUpdate({ caller, params, request }: Call): PostRequest {
  const post = readPost(params, caller.writer(), request.get('idempotency-key'));
  return caller.readsOwnOnly ? { ...post, readsOwnOnly: true } : post;
}

export function readBatch({ caller, params }: Call): PostRequest[] {
  caller.mustBeService();
  refusePrivacy(params);
  return params
    .need('posts', params.objects('posts', LARGEST_BATCH))
    .map((item) =>
      readPost(item, item.need('user_id', item.id('user_id')), item.text('idempotency_key')),
    );
}
