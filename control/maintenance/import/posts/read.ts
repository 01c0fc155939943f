import { parse } from 'lossless-json';
import { createdMs, LARGEST_DATA, LONGEST_TEXT, textAsStored } from '../../../social/posts/post.js';
import { InputError, quote } from '../input-error.js';
import type { Skipped } from '../columns/hidden.js';
import type { Reading } from '../columns/reading.js';
import type { ImportOptions } from '../options.js';
import { idOfCell } from '../text/ids.js';
import { openText } from '../text/text-file.js';
import { DISGUISED_DATE, parseTime, unclearTime } from '../text/times.js';
import type { ByteSource } from '../text/unpack.js';
import { readCsv } from './csv.js';
import type { Field, PostRecord } from './fields.js';
import { readJson } from './json.js';

export interface PostRow {
  line: number;
  /** In microseconds. */
  time: number;
  author: bigint;
  text: string;
  data?: string;
  externalId?: bigint;
  /** Both are external ids. */
  replyTo?: bigint;
  repostOf?: bigint;
  /** From an export: the id that the post keeps, and those of the posts that it names. */
  skeinId?: bigint;
  replyToSkeinId?: bigint;
  repostOfSkeinId?: bigint;
  /** Set in an original that came inside a repost. */
  embedded?: boolean;
}

/** How data frames write a missing number. */
const NO_ID = /^(?:|n\/?a|nan|none|null)$/i;

export const isRepost = (row: PostRow): boolean =>
  (row.repostOf ?? row.repostOfSkeinId) !== undefined;

export const isReply = (row: PostRow): boolean =>
  !isRepost(row) && (row.replyTo ?? row.replyToSkeinId) !== undefined;

export const msOf = ({ time }: PostRow): number => Math.floor(time / 1000);

function readTime({ values, line }: PostRecord, { dateOrder }: ImportOptions): number {
  const text = values.time?.trim();
  if (!text) throw new InputError('the time is missing', line);
  if (DISGUISED_DATE.test(text)) throw unclearTime(text, line);
  const time = parseTime(text, dateOrder, line);
  if (time >= (Date.now() + 1) * 1000) {
    throw new InputError(`time ${quote(text)} is in the future; with no zone it is UTC`, line);
  }
  return time;
}

function readData({ values: { data }, line }: PostRecord): string | undefined {
  if (!data) return undefined;
  if (Buffer.byteLength(data) > LARGEST_DATA) {
    throw new InputError(`the data is larger than ${LARGEST_DATA} bytes`, line);
  }
  try {
    parse(data);
  } catch {
    throw new InputError(`the data ${quote(data)} is not valid JSON`, line);
  }
  return data;
}

function readPost(record: PostRecord, options: ImportOptions): PostRow {
  const { line, values } = record;
  const optionalId = (field: Field) => {
    const cell = values[field]?.trim() ?? '';
    return NO_ID.test(cell) ? undefined : idOfCell(cell, field, line);
  };
  const post = {
    line,
    author: idOfCell(values.author?.trim(), 'author', line),
    time: readTime(record, options),
    text: textAsStored(values.text ?? ''),
    data: readData(record),
    externalId: optionalId('external_id'),
    replyTo: optionalId('reply_to'),
    repostOf: optionalId('repost_of'),
    skeinId: optionalId('skein_id'),
    replyToSkeinId: optionalId('reply_to_skein_id'),
    repostOfSkeinId: optionalId('repost_of_skein_id'),
    embedded: record.embedded,
  };
  const { skeinId } = post;
  if (skeinId === 0n || (skeinId && createdMs(skeinId) !== Math.floor(post.time / 1000))) {
    const cure = 'remove the three skein_id columns to have new ids drawn';
    throw new InputError(`skein_id ${skeinId} is not of the post's time; ${cure}`, line);
  }
  if (post.text.length > LONGEST_TEXT && Array.from(post.text).length > LONGEST_TEXT) {
    throw new InputError(`the text is longer than ${LONGEST_TEXT} characters`, line);
  }
  if (!post.text && post.externalId === undefined && !isRepost(post)) {
    throw new InputError('the post has no text, and no external id either', line);
  }
  if (post.externalId !== undefined && [post.replyTo, post.repostOf].includes(post.externalId)) {
    throw new InputError('the post replies to itself or reposts itself', line);
  }
  return post;
}

/** Read either `records` or `posts`. `reading` and `skipped` are complete once the posts have been read. */
export async function openPosts(bytes: ByteSource, options: ImportOptions) {
  const file = await openText(bytes, options);
  const { encoding } = file;
  const reading: Reading = {
    encoding,
    separator: '',
    header: null,
    columns: {},
    unread: [],
    mirrored: false,
  };
  const skipped: Skipped = {};
  const records = (file.isJson ? readJson : readCsv)(file, options, reading, skipped);

  async function* posts(): AsyncGenerator<PostRow> {
    for await (const record of records) yield readPost(record, options);
  }
  return { reading, skipped, records, posts: posts() };
}
