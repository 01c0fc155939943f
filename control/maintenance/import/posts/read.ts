import { tagsIn } from '../../../social/channels/hashtags.js';
import { MOST_CHANNELS } from '../../../social/channels/names.js';
import { createdMs, LARGEST_DATA, LONGEST_TEXT } from '../../../social/posts/post.js';
import { channelOfCell, channelsOfCell } from '../channels/names.js';
import { flagOfCell } from '../columns/hidden.js';
import { unescaper } from '../columns/names.js';
import { InputError, quote } from '../input-error.js';
import type { ImportOptions } from '../options.js';
import type { Notes } from '../report.js';
import { idReader, type IdReader } from '../text/app-ids.js';
import { textOfCell } from '../text/cells.js';
import { optionalIdOfCell } from '../text/ids.js';
import { dataOfCell } from '../text/own-json.js';
import { openText } from '../text/text-file.js';
import { DISGUISED_DATE, parseTime, unclearTime } from '../text/times.js';
import type { ByteSource } from '../text/unpack.js';
import { readCsv } from './csv.js';
import { APP_ID_FIELDS, type PostRecord } from './fields.js';
import { readJson } from './json.js';

/**
 * The ids that a row may have, and their fields. The first three are external ids. The others come
 * from an export: the id that the post keeps, and those of the posts that it names.
 */
const ID_FIELDS = {
  externalId: 'external_id',
  replyTo: 'reply_to',
  repostOf: 'repost_of',
  skeinId: 'skein_id',
  replyToSkeinId: 'reply_to_skein_id',
  repostOfSkeinId: 'repost_of_skein_id',
  conversationSkeinId: 'conversation_skein_id',
} as const;

export type IdField = keyof typeof ID_FIELDS;

export const ID_NAMES = Object.keys(ID_FIELDS) as IdField[];

export interface PostRow extends Partial<Record<IdField, bigint>> {
  line: number;
  /** In microseconds. */
  time: number;
  author: bigint;
  text: string;
  data?: string;
  editedMs?: number;
  /** Those that the row names. Its hashtags need not be among them. */
  channels?: string[];
  channelsOnly?: true;
  /** Set if the row says that its one channel is closed. */
  closed?: true;
  /** Set in an original that came inside a repost. */
  embedded?: boolean;
}

export const isRepost = (row: PostRow): boolean =>
  (row.repostOf ?? row.repostOfSkeinId) !== undefined;

export const isReply = (row: PostRow): boolean =>
  !isRepost(row) && (row.replyTo ?? row.replyToSkeinId) !== undefined;

/** An export names the root, which keeps a thread whole where a post was left out of it. */
export const rootNamedBy = (row: PostRow): bigint | undefined =>
  row.skeinId === undefined ? undefined : row.conversationSkeinId;

export const msOf = ({ time }: PostRow): number => Math.floor(time / 1000);

function readTime(cell: string | undefined, line: number, { dateOrder }: ImportOptions): number {
  const text = cell?.trim();
  if (!text) throw new InputError('the time is missing', line);
  if (DISGUISED_DATE.test(text)) throw unclearTime(text, line);
  const time = parseTime(text, dateOrder, line);
  if (time >= (Date.now() + 1) * 1000) {
    throw new InputError(`time ${quote(text)} is in the future; with no zone it is UTC`, line);
  }
  return time;
}

function readChannels({ values, line }: PostRecord, post: PostRow): void {
  const named = channelsOfCell(values.channels ?? '', line);
  if (values.closed_channel?.trim()) {
    const closed = channelOfCell(values.closed_channel, line, true);
    if (named.some((name) => name !== closed)) {
      throw new InputError('a post in a closed channel can be in no other channel', line);
    }
    named[0] = closed;
    post.closed = true;
  }
  if (named.length > 0) post.channels = named;
  if (flagOfCell(values.channels_only, 'channels_only', line)) post.channelsOnly = true;
  if (!post.channels && !post.channelsOnly) return;
  // An export names the hashtags too.
  const tags = tagsIn(post.text);
  if (named.filter((name) => !tags.includes(name)).length > MOST_CHANNELS) {
    throw new InputError(
      `the post has more than ${MOST_CHANNELS} channels besides its hashtags`,
      line,
    );
  }
  // A reply may yet get its parent's.
  if (named.length + tags.length === 0 && !isReply(post)) {
    throw new InputError('channels_only needs a channel or a hashtag', line);
  }
}

function readPost(record: PostRecord, options: ImportOptions, ids: IdReader): PostRow {
  const { line, values } = record;
  const post: PostRow = {
    line,
    author: ids.required(ids.trim(values.author), 'author', line),
    time: readTime(values.time, line, options),
    text: textOfCell(values.text ?? '', 'text', LONGEST_TEXT, line),
    data: dataOfCell(values.data, LARGEST_DATA, line),
    embedded: record.embedded,
  };
  for (const name of ID_NAMES) {
    const field = ID_FIELDS[name];
    post[name] = APP_ID_FIELDS.includes(field)
      ? ids.optional(ids.trim(values[field]), field, line)
      : optionalIdOfCell(values[field]?.trim(), field, line);
  }
  if (values.edited_at?.trim()) {
    // A status gives it in whole seconds, which may fall before the post's own time.
    post.editedMs = Math.floor(
      Math.max(readTime(values.edited_at, line, options), post.time) / 1000,
    );
  }
  const { skeinId } = post;
  if (skeinId === 0n || (skeinId && createdMs(skeinId) !== msOf(post))) {
    const cure = 'remove the skein_id columns to have new ids drawn';
    throw new InputError(`skein_id ${skeinId} is not of the post's time; ${cure}`, line);
  }
  if (!post.text && post.externalId === undefined && !isRepost(post)) {
    throw new InputError('the post has no text, and no external id either', line);
  }
  if (post.externalId !== undefined && [post.replyTo, post.repostOf].includes(post.externalId)) {
    throw new InputError('the post replies to itself or reposts itself', line);
  }
  readChannels(record, post);
  return post;
}

/** Read either `records` or `posts`. */
export async function openPosts(bytes: ByteSource, options: ImportOptions) {
  const file = await openText(bytes, options);
  const unknown = { separator: '', header: null, columns: {}, unread: [], mirrored: false };
  const notes: Notes = { reading: { encoding: file.encoding, ...unknown }, skipped: {} };
  const records = (file.isJson ? readJson : readCsv)(file, options, notes);

  async function* posts(): AsyncGenerator<PostRow> {
    let ids: IdReader | undefined;
    for await (const record of records) {
      // The header is known by the first record.
      const { header, separator } = notes.reading;
      ids ??= idReader(options, {
        isExact: file.isJson || !!options.dialect || unescaper(header ?? []).column !== -1,
        separator,
      });
      yield readPost(record, options, ids);
    }
  }
  return { ...notes, records, posts: posts() };
}
