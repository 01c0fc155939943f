// Messages outlive an upgrade: a new format needs a new version, and the old ones must stay readable.
import { parse } from 'lossless-json';
import { z } from 'zod';
import { isTextId } from '../../store/ids/text.js';
import { parseId } from '../../store/lists/list.js';
import { MOST_CHANNELS, parseChannel } from '../../social/channels/names.js';
import { LARGEST_DATA, LONGEST_TEXT } from '../../social/posts/post.js';
import { LARGEST_BATCH, type PostRequest } from '../../social/posts/publisher.js';

/** A worker that knows only version 3 would drop a post's time, and one of version 2 its channels. */
const VERSION = 4;
/** How far the clock of the process that took a post may be ahead of this one's. */
const CLOCK_SLACK_MS = 60_000;

/** One request's posts, to be stored all or none. */
export interface Message {
  /** The id of the only database that may store it. Version 1 names none. */
  database?: string;
  ticket: string;
  posts: PostRequest[];
  /** Under `ids=text`, those of the ids that the request named. */
  texts?: string[];
}

function isJson(text: string): boolean {
  try {
    parse(text);
    return true;
  } catch {
    return false;
  }
}

const id = z
  .string()
  .refine((text) => parseId(text) !== undefined)
  .transform((text) => BigInt(text));

// As strict as the API, whose checks a message from elsewhere has not passed.
const post = z.object({
  author: id,
  text: z
    .string()
    .refine((text) => text.length <= LONGEST_TEXT || [...text].length <= LONGEST_TEXT),
  data: z
    .string()
    .refine((text) => Buffer.byteLength(text) <= LARGEST_DATA && isJson(text))
    .optional(),
  externalId: id.optional(),
  replyTo: id.optional(),
  idempotencyKey: z.string().optional(),
  channels: z
    .array(z.string().refine((name) => parseChannel(name) === name))
    .max(MOST_CHANNELS)
    .optional(),
  channelsOnly: z.boolean().optional(),
  byService: z.boolean().optional(),
  readsOwnOnly: z.boolean().optional(),
  pastMs: z
    .int()
    .min(0)
    .refine((ms) => ms <= Date.now() + CLOCK_SLACK_MS)
    .optional(),
});

const first = z.object({
  version: z.literal(1),
  ticket: z.string().regex(/^[\da-f]{32}$/),
  posts: z.array(post).max(LARGEST_BATCH),
});

const format = z.discriminatedUnion('version', [
  first,
  first.extend({
    version: z.literal([2, 3, VERSION]),
    database: z.string(),
    texts: z.array(z.string().refine(isTextId)).optional(),
  }),
]);

export const encodeMessage = (message: Message & { database: string }): Buffer =>
  Buffer.from(
    JSON.stringify({ version: VERSION, ...message }, (_name, value: unknown) =>
      typeof value === 'bigint' ? String(value) : value,
    ),
  );

/** A fault names the place, and quotes nothing: it is logged. */
export function decodeMessage(bytes: Buffer): Message | { fault: string } {
  let json: unknown;
  try {
    json = JSON.parse(bytes.toString());
  } catch {
    return { fault: 'it is not JSON' };
  }
  const { data, error } = format.safeParse(json);
  return data ?? { fault: `its ${error.issues[0]?.path.join('.') || 'shape'} is not understood` };
}
