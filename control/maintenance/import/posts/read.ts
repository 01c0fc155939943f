import { createdMs, LARGEST_DATA, LONGEST_TEXT, textAsStored } from '../../../social/posts/post.js';
import { InputError, quote } from '../input-error.js';
import type { ImportOptions } from '../options.js';
import type { Notes } from '../report.js';
import { idOfCell, optionalIdOfCell } from '../text/ids.js';
import { dataOfCell } from '../text/own-json.js';
import { openText } from '../text/text-file.js';
import { DISGUISED_DATE, parseTime, unclearTime } from '../text/times.js';
import type { ByteSource } from '../text/unpack.js';
import { readCsv } from './csv.js';
import type { PostRecord } from './fields.js';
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
  /** Set in an original that came inside a repost. */
  embedded?: boolean;
}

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

function readPost(record: PostRecord, options: ImportOptions): PostRow {
  const { line, values } = record;
  const post: PostRow = {
    line,
    author: idOfCell(values.author?.trim(), 'author', line),
    time: readTime(record, options),
    text: textAsStored(values.text ?? ''),
    data: dataOfCell(values.data, LARGEST_DATA, line),
    embedded: record.embedded,
  };
  for (const name of ID_NAMES) {
    post[name] = optionalIdOfCell(values[ID_FIELDS[name]]?.trim(), ID_FIELDS[name], line);
  }
  const { skeinId } = post;
  if (skeinId === 0n || (skeinId && createdMs(skeinId) !== msOf(post))) {
    const cure = 'remove the skein_id columns to have new ids drawn';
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

/** Read either `records` or `posts`. */
export async function openPosts(bytes: ByteSource, options: ImportOptions) {
  const file = await openText(bytes, options);
  const unknown = { separator: '', header: null, columns: {}, unread: [], mirrored: false };
  const notes: Notes = { reading: { encoding: file.encoding, ...unknown }, skipped: {} };
  const records = (file.isJson ? readJson : readCsv)(file, options, notes);

  async function* posts(): AsyncGenerator<PostRow> {
    for await (const record of records) yield readPost(record, options);
  }
  return { ...notes, records, posts: posts() };
}
