import { LosslessNumber, stringify } from 'lossless-json';
import { hidingColumns } from '../columns/hidden.js';
import { unreadColumns } from '../columns/names.js';
import { InputError } from '../input-error.js';
import type { ImportOptions } from '../options.js';
import type { Notes, Reading, Skipped } from '../report.js';
import { cellOf, jsonObjects, parseObject } from '../text/json-objects.js';
import type { TextFile } from '../text/text-file.js';
import {
  describePlaces,
  faultOfPlaces,
  FIELDS,
  placeFields,
  refuseLostText,
  requiredFields,
  type Field,
  type PostRecord,
} from './fields.js';
import { flattenTweet, holdsTweets, unescapeTweet } from './tweets.js';

const MOST_UNREAD = 100;

function textOf(value: unknown, field: Field, line: number): string | undefined {
  if (value === null || value === undefined) return undefined;
  if (typeof value === 'string') return value;
  if (value instanceof LosslessNumber) return value.value;
  if (field === 'data' || field === 'channels' || field === 'channels_only')
    return stringify(value);
  // As in "user": {"id": 7, ...}.
  const { id_str: idText, id = idText } = value as Record<string, unknown>;
  if (id !== undefined && field !== 'text' && field !== 'time') {
    return textOf(idText ?? id, field, line);
  }
  throw new InputError(`the ${field} is neither a string nor a number`, line);
}

/** Objects may differ in their keys. `reading` learns each field's key from the first that has it. */
function planKeys(keys: string[], line: number, options: ImportOptions, reading: Reading) {
  const places = placeFields(keys, options);
  const fault = faultOfPlaces(places, requiredFields(options).slice(0, 2));
  if (fault) throw new InputError(fault, line);
  const taken = Object.values(places);
  const hiding = hidingColumns(keys, taken, true);
  for (const [field, place] of Object.entries(describePlaces(places))) {
    reading.columns[field] ??= (reading.header ??= []).push(keys[place - 1] as string);
  }
  const unread = unreadColumns(keys, [...taken, ...hiding.columns]);
  reading.unread = [...new Set([...reading.unread, ...unread])].slice(0, MOST_UNREAD);
  return { signature: keys.join('\n'), places, hiding };
}

export async function* readJson(
  file: TextFile,
  options: ImportOptions,
  { reading, skipped }: Notes,
): AsyncGenerator<PostRecord> {
  reading.header = [];
  let plan: ReturnType<typeof planKeys> | undefined;
  let areTweets: boolean | undefined;

  async function recordOf(object: Record<string, unknown>, line: number, counts: Skipped) {
    const keys = Object.keys(object);
    if (plan?.signature !== keys.join('\n')) plan = planKeys(keys, line, options, reading);
    const cells = Object.values(object);
    if (plan.hiding.skips((place) => cellOf(cells[place]), line, counts)) return undefined;
    const values: PostRecord['values'] = {};
    for (const field of FIELDS) values[field] = textOf(cells[plan.places[field]], field, line);
    const unescaped = values.text && unescapeTweet(values.text);
    if (unescaped !== values.text) {
      areTweets ??= await holdsTweets(file.text(), options.skipLines);
      if (areTweets) values.text = unescaped;
    }
    return { line, values };
  }

  for await (const source of jsonObjects(file.text(), options.skipLines)) {
    const { post, original } = flattenTweet(parseObject(source));
    const record = await recordOf(post, source.line, skipped);
    if (!record) continue;
    const embedded = original && (await recordOf(flattenTweet(original).post, source.line, {}));
    if (embedded?.values.external_id) yield { ...embedded, embedded: true };
    yield record;
  }
  if (!('text' in reading.columns)) refuseLostText(reading.unread[0], options);
  const unseen = requiredFields(options).find((field) => !(field in reading.columns));
  if (unseen && plan) throw new InputError(`no object has the key for ${unseen}`);
}
