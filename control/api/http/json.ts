import { LosslessNumber } from 'lossless-json';
import { invalid, messageOf } from '../../base/errors.js';

/** In an object or a form: more than a post's data has room for. */
export const MOST_NAMES = 1000;
const DEEPEST = 2048;

const STRING = /"[^"\\]*(?:\\[^][^"\\]*)*"?/y;
const COLON = /\s*:/y;
const NUMBER = /[\d.eE+-]+/y;
const EXACT_INTEGER = /(?:0|-?[1-9]\d{0,14})(?![\d.eE+-])/y;

class TooMuch extends Error {}

/** Where a match that starts at `start` ends, or 0. */
function endOf(pattern: RegExp, text: string, start: number): number {
  pattern.lastIndex = start;
  return pattern.test(text) ? pattern.lastIndex : 0;
}

function addName(names: Set<string>, name: string): Set<string> {
  if (names.has(name)) throw new Error(`${JSON.stringify(name.slice(0, 40))} is given twice`);
  if (names.size === MOST_NAMES) throw new TooMuch(`an object has over ${MOST_NAMES} names`);
  return names.add(name);
}

/**
 * Moves each number that a double could change to `numbers`, and leaves its index plus a half.
 * Throws early on what would be costly to build. The syntax is left to JSON.parse.
 */
function withNumbersAside(text: string, numbers: LosslessNumber[], mostValues: number): string {
  const open: (Set<string> | undefined)[] = [];
  let [kept, keptTo, values] = ['', 0, 0];
  for (let at = 0, end; at < text.length; at = end) {
    const first = text.charAt(at);
    end = at + 1;
    if (values > mostValues) throw new TooMuch(`it has over ${mostValues} names and values`);
    if (first === '"') {
      values++;
      end = endOf(STRING, text, at);
      if (!endOf(COLON, text, end)) continue;
      open.push(addName(open.pop() ?? new Set(), JSON.parse(text.slice(at, end)) as string));
    } else if (first === '-' || (first >= '0' && first <= '9')) {
      values++;
      end = endOf(EXACT_INTEGER, text, at);
      if (end) continue;
      end = endOf(NUMBER, text, at);
      kept += `${text.slice(keptTo, at)}${numbers.length}.5`;
      keptTo = end;
      numbers.push(new LosslessNumber(text.slice(at, end)));
    } else if (first === '{' || first === '[') {
      values++;
      if (open.push(undefined) > DEEPEST) throw new TooMuch('it is nested too deeply');
    } else if (first === '}' || first === ']') open.pop();
    else if (first === 't' || first === 'f' || first === 'n') values++;
  }
  return kept + text.slice(keptTo);
}

function withNumbersBack(value: unknown, numbers: LosslessNumber[]): unknown {
  if (typeof value === 'number') return Number.isInteger(value) ? value : numbers[value - 0.5];
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => withNumbersBack(item, numbers));
  const members = value as Record<string, unknown>;
  for (const name of Object.keys(members)) members[name] = withNumbersBack(members[name], numbers);
  return members;
}

/**
 * A number is a small integer or a LosslessNumber, so it keeps its digits. lossless-json's own
 * parser builds strings a character at a time, which holds the event loop.
 */
export function parseJson(text: string, what: string, mostValues = Infinity): unknown {
  const numbers: LosslessNumber[] = [];
  try {
    const indexed = withNumbersAside(text, numbers, mostValues);
    // First as it came, since an error quotes the text.
    const value: unknown = JSON.parse(text);
    return numbers.length > 0 ? withNumbersBack(JSON.parse(indexed), numbers) : value;
  } catch (error) {
    if (error instanceof TooMuch) throw invalid(`${what} is refused: ${error.message}.`);
    throw invalid(`${what} is not valid JSON: ${messageOf(error).slice(0, 200)}.`);
  }
}

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' &&
  value !== null &&
  !Array.isArray(value) &&
  !(value instanceof LosslessNumber);

/** JSON text that is put into a reply as it is. */
export class RawJson {
  constructor(readonly text: string) {}
}

/** One of the application's ids in a reply: under `ids=text` its text, and else its number. */
export class AppId<Form extends 'number' | 'string' = 'number' | 'string'> {
  constructor(
    readonly id: bigint,
    readonly form: Form,
  ) {}
}

export const asNumber = (id: bigint) => new AppId(id, 'number');
export const asString = (id: bigint) => new AppId(id, 'string');

export function appIdsIn(value: unknown, found: bigint[] = []): bigint[] {
  if (value instanceof AppId) found.push(value.id);
  else if (typeof value === 'object' && value !== null)
    for (const member of Object.values(value)) appIdsIn(member, found);
  return found;
}

/** Gives an id's text. Absent under `ids=number`. */
export type Show = ((id: bigint) => string) | undefined;

const NEEDS_NO_ESCAPES = /^\w*$/;

const quoted = (text: string): string =>
  NEEDS_NO_ESCAPES.test(text) ? `"${text}"` : JSON.stringify(text);

/** JSON.stringify, with bigints as exact numbers. */
export function toJson(value: unknown, show?: Show): string {
  if (typeof value === 'string') return quoted(value);
  if (typeof value === 'bigint' || Number.isInteger(value)) return String(value);
  if (value === null || value === undefined) return 'null';
  if (typeof value !== 'object') return JSON.stringify(value);
  if (value instanceof AppId) {
    if (show) return quoted(show(value.id));
    return value.form === 'string' ? `"${value.id}"` : String(value.id);
  }
  if (value instanceof RawJson) return value.text;
  if (value instanceof LosslessNumber) return value.value;
  if (Array.isArray(value)) return `[${value.map((item) => toJson(item, show)).join()}]`;
  let members = '';
  for (const name of Object.keys(value)) {
    const member = (value as Record<string, unknown>)[name];
    if (member !== undefined) members += `${members && ','}${quoted(name)}:${toJson(member, show)}`;
  }
  return `{${members}}`;
}
