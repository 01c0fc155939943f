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

/** JSON.stringify, with bigints as exact numbers. */
export function toJson(value: unknown): string {
  if (typeof value === 'bigint') return String(value);
  if (typeof value !== 'object' || value === null) return JSON.stringify(value ?? null);
  if (value instanceof RawJson) return value.text;
  if (value instanceof LosslessNumber) return value.value;
  if (Array.isArray(value)) return `[${value.map(toJson).join()}]`;
  let members = '';
  for (const [name, member] of Object.entries(value)) {
    if (member !== undefined) members += `,${JSON.stringify(name)}:${toJson(member)}`;
  }
  return `{${members.slice(1)}}`;
}
