import { LosslessNumber, parse } from 'lossless-json';
import { invalid, messageOf } from '../errors.js';

/** Numbers keep their digits, which JSON.parse would round. */
export function parseJson(text: string, what: string): unknown {
  try {
    return parse(text);
  } catch (error) {
    const cause = error instanceof RangeError ? 'it is nested too deeply' : messageOf(error);
    throw invalid(`${what} is not valid JSON: ${cause}.`);
  }
}

/** JSON text that is put into a reply as it is. */
export class RawJson {
  constructor(readonly text: string) {}
}

const NEEDS_NO_ESCAPES = /^\w*$/;

const quoted = (text: string): string =>
  NEEDS_NO_ESCAPES.test(text) ? `"${text}"` : JSON.stringify(text);

/** JSON.stringify, with bigints as exact numbers. */
export function toJson(value: unknown): string {
  if (typeof value === 'string') return quoted(value);
  if (typeof value === 'bigint' || Number.isInteger(value)) return String(value);
  if (value === null || value === undefined) return 'null';
  if (typeof value !== 'object') return JSON.stringify(value);
  if (value instanceof RawJson) return value.text;
  if (value instanceof LosslessNumber) return value.value;
  if (Array.isArray(value)) return `[${value.map(toJson).join()}]`;
  let members = '';
  for (const name of Object.keys(value)) {
    const member = (value as Record<string, unknown>)[name];
    if (member !== undefined) members += `${members && ','}${quoted(name)}:${toJson(member)}`;
  }
  return `{${members}}`;
}
