import { LosslessNumber, stringify } from 'lossless-json';
import { InputError } from '../input-error.js';
import type { Reading } from '../kinds/records.js';
import type { ImportOptions } from '../options.js';
import { jsonObjects, parseObject } from '../text/json-objects.js';
import {
  describePlaces,
  faultOfPlaces,
  FIELDS,
  firstUnused,
  placeFields,
  refuseLostText,
  requiredFields,
  type Field,
  type PostRecord,
} from './fields.js';

function textOf(value: unknown, field: Field, line: number): string | undefined {
  if (value === null || value === undefined) return undefined;
  if (typeof value === 'string') return value;
  if (value instanceof LosslessNumber) return value.value;
  if (field === 'data') return stringify(value);
  // As in "user": {"id": 7, ...}.
  const { id_str: idText, id = idText } = value as Record<string, unknown>;
  if (id !== undefined && field !== 'text' && field !== 'time') {
    return textOf(idText ?? id, field, line);
  }
  throw new InputError(`the ${field} is neither a string nor a number`, line);
}

/** Objects may differ in their keys. `reading` learns each field's key from the first that has it. */
export async function* readJson(
  text: AsyncIterable<string>,
  options: ImportOptions,
  reading: Reading,
): AsyncGenerator<PostRecord> {
  const header: string[] = (reading.header = []);
  let unused: string | undefined;
  let known: { keys: string; places: Record<Field, number> } | undefined;
  for await (const source of jsonObjects(text, options.skipLines)) {
    const { line } = source;
    const object = parseObject(source);
    const keys = Object.keys(object);
    if (known?.keys !== keys.join('\n')) {
      known = { keys: keys.join('\n'), places: placeFields(keys, options) };
      const fault = faultOfPlaces(known.places, requiredFields(options).slice(0, 2));
      if (fault) throw new InputError(fault, line);
      unused ??= firstUnused(keys, known.places);
      for (const [field, place] of Object.entries(describePlaces(known.places))) {
        reading.columns[field] ??= header.push(keys[place - 1] as string);
      }
    }
    const values: PostRecord['values'] = {};
    for (const field of FIELDS) {
      const key = keys[known.places[field]];
      if (key !== undefined) values[field] = textOf(object[key], field, line);
    }
    yield { line, values };
  }
  if (!('text' in reading.columns)) refuseLostText(unused, options);
  const unseen = requiredFields(options).find((field) => !(field in reading.columns));
  if (unseen && header.length > 0) throw new InputError(`no object has the key for ${unseen}`);
}
