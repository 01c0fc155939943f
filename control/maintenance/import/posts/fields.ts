import { InputError, quote } from '../input-error.js';
import { bestColumn, EXTERNAL_ID_NAMES, foldName, idNames } from '../columns/names.js';
import type { ImportOptions } from '../options.js';

/** After the time, in the order of --columns. */
const CHOSEN_FIELDS = [
  'time',
  'author',
  'text',
  'external_id',
  'data',
  'reply_to',
  'repost_of',
  'channels',
  'channels_only',
] as const;

/** The last six come from an export. */
export const FIELDS = [
  ...CHOSEN_FIELDS,
  'skein_id',
  'reply_to_skein_id',
  'repost_of_skein_id',
  'conversation_skein_id',
  'closed_channel',
  'edited_at',
] as const;

export type Field = (typeof FIELDS)[number];

export const APP_ID_FIELDS: readonly Field[] = ['author', 'external_id', 'reply_to', 'repost_of'];

/** They say who sees a post, so they are found by name even where --columns leaves them out. */
const PLACING: readonly Field[] = ['channels', 'channels_only', 'closed_channel'];

/** One post as the file has it. An empty value is an absent one. */
export interface PostRecord {
  line: number;
  values: Partial<Record<Field, string>>;
  /** Set in an original that came inside a repost. */
  embedded?: boolean;
}

const REPLY = '(?:in)?replyto(?:status|post|tweet|external)?|repliedto|parent(?:post|external)?';
// A bare `retweeted` says whether the reader has done so.
const REPOST =
  '(?:repost|retweet|reblog)of(?:external)?|re(?:posted|tweeted)(?:status|post|tweet|(?=id))';

const NAMES: Record<Field, RegExp[]> = {
  time: [
    /^(?:created|posted|published)(?:at|on|date|time)?(?:utc|ms)?$/,
    /^(?:timestamp|datetime|ts)(?:utc|ms)?$/,
    /^(?:time|date)(?:utc|ms)?$/,
  ],
  author: [...idNames('author'), ...idNames('user|account'), /^uid$/],
  text: [/^fulltext$/, /^(?:text|body|content|message)$/, /^(?:status|tweet|post)$/],
  external_id: [...EXTERNAL_ID_NAMES, /^id$/],
  data: [/^data$/],
  reply_to: idNames(REPLY),
  repost_of: idNames(REPOST),
  channels: [/^channels$/],
  channels_only: [/^(?:is)?channelsonly$/],
  closed_channel: [/^closedchannel$/],
  edited_at: [/^editedat$/],
  skein_id: [/^skeinid$/],
  reply_to_skein_id: [/^replytoskeinid$/],
  repost_of_skein_id: [/^repostofskeinid$/],
  conversation_skein_id: [/^conversationskeinid$/],
};

/** Each field's place among the names: -1 if it has none, NaN if two names fit. */
export function placeFields(names: string[], options: ImportOptions): Record<Field, number> {
  const folded = names.map(foldName);
  const chosen = [options.timeColumn, ...(options.columns ?? [])];
  const place = (field: Field, index: number): number => {
    const name = chosen[index];
    const goesByName = index === 0 || !options.columns || PLACING.includes(field);
    if (!name) return goesByName ? bestColumn(folded, ...NAMES[field]) : -1;
    if (/^[1-9]\d*$/.test(name)) return Number(name) <= names.length ? Number(name) - 1 : -1;
    return folded.indexOf(foldName(name));
  };
  const places = FIELDS.map((field, index) => [field, place(field, index)]);
  return Object.fromEntries(places) as Record<Field, number>;
}

/** Why these places will not do, if they will not. */
export function faultOfPlaces(places: Record<Field, number>, required: readonly Field[]) {
  const cure = (field: Field) =>
    field === 'time'
      ? 'name it with --time-column'
      : `name it with --columns ${CHOSEN_FIELDS.slice(1).join().toUpperCase()}`;
  const unclear = FIELDS.find((field) => Number.isNaN(places[field]));
  if (unclear) return `two names could each be the ${unclear}; ${cure(unclear)}`;
  const missing = required.find((field) => places[field] === -1);
  return missing && `found no ${missing}; ${cure(missing)}`;
}

/** Posts may do without text, but not because it goes by an unknown name. */
export function refuseLostText(unused: string | undefined, options: ImportOptions): void {
  if (unused === undefined || options.columns) return;
  throw new InputError(
    `found no text, and ${quote(unused)} is not read; pass --columns AUTHOR,TEXT,EXTERNAL_ID, ` +
      'with TEXT left empty if there is none',
  );
}

/** The fields that the options name, and those that no post can do without. */
export const requiredFields = ({ columns = [] }: ImportOptions): Field[] =>
  FIELDS.filter((_, index) => index < 2 || columns[index - 1]);

/** For the summary: the places that there are, from 1. */
export const describePlaces = (places: Record<Field, number>): Record<string, number> =>
  Object.fromEntries(
    FIELDS.filter((field) => places[field] >= 0).map((field) => [field, places[field] + 1]),
  );
