import { LosslessNumber } from 'lossless-json';
import { invalid, missing } from '../../base/errors.js';
import { parseId } from '../../store/lists/list.js';
import { isObject, parseJson } from './json.js';
import { parseTime } from './time.js';

const BOOLEANS = new Map([
  ...['true', 'True', 't', '1'].map((text) => [text, true] as const),
  ...['false', 'False', 'f', '0'].map((text) => [text, false] as const),
]);

const shown = (text: string): string =>
  JSON.stringify(text.length > 40 ? `${text.slice(0, 40)}…` : text);

export { isObject };

/** Named values from a query, a form or JSON. Each reader gives undefined for an absent one. */
export class Params {
  private readonly values = new Map<string, unknown[]>();

  /** `prefix` places the names of a nested object in messages. */
  constructor(
    entries: Iterable<[string, unknown]>,
    private readonly prefix = '',
  ) {
    for (const [name, value] of entries) {
      if (value === null) continue;
      const earlier = this.values.get(name);
      if (earlier) earlier.push(value);
      else this.values.set(name, [value]);
    }
  }

  has(name: string): boolean {
    return this.values.has(name);
  }

  need<T>(name: string, value: T | undefined): T {
    if (value === undefined) throw missing(this.prefix + name);
    return value;
  }

  refuse(name: string, rule: string): never {
    throw invalid(`${this.prefix}${name} ${rule}.`);
  }

  /** As it came: a string, or any JSON value. */
  raw(name: string): unknown {
    const values = this.values.get(name) ?? [];
    if (values.length > 1) this.refuse(name, 'is given more than once');
    return values[0];
  }

  text(name: string, longest = Infinity): string | undefined {
    const value = this.raw(name);
    if (value === undefined) return undefined;
    const text = this.scalar(name, value);
    // A character is one or two of a string's units.
    if (text.length > longest && Array.from(text.slice(0, 2 * longest + 1)).length > longest) {
      this.refuse(name, `is longer than ${longest} characters`);
    }
    return text;
  }

  id(name: string): bigint | undefined {
    const text = this.text(name);
    return text === undefined ? undefined : this.toId(name, text);
  }

  /** Comma-separated, or a JSON array. */
  texts(name: string, most: number): string[] | undefined {
    const value = this.raw(name);
    if (value === undefined) return undefined;
    const items: unknown[] = Array.isArray(value)
      ? value
      : this.scalar(name, value).split(',', most + 1);
    if (items.length > most) this.refuse(name, `takes at most ${most} values`);
    return items.map((item) => this.scalar(name, item).trim());
  }

  ids(name: string, most: number): bigint[] | undefined {
    return this.texts(name, most)?.map((text) => this.toId(name, text));
  }

  objects(name: string, most: number): Params[] | undefined {
    let value = this.raw(name);
    if (value === undefined) return undefined;
    if (typeof value === 'string') value = parseJson(value, this.prefix + name);
    if (!Array.isArray(value)) this.refuse(name, 'must be a JSON array');
    if (value.length > most) this.refuse(name, `takes at most ${most} items`);
    return value.map((item: unknown, index) => {
      const place = `${name}[${index}]`;
      if (!isObject(item)) this.refuse(place, 'must be an object');
      return new Params(Object.entries(item), `${this.prefix}${place}.`);
    });
  }

  flag(name: string): boolean | undefined {
    return this.parsed(name, 'true or false', (text) => BOOLEANS.get(text));
  }

  /** A count above `most` is lowered to it. */
  count(name: string, most: number): number | undefined {
    return this.parsed(name, 'a whole number from 1', (text) =>
      /^\d+$/.test(text) && Number(text) > 0 ? Math.min(Number(text), most) : undefined,
    );
  }

  cursor(name: string): bigint | undefined {
    return this.parsed(name, 'a 64-bit integer', (text) =>
      /^-?\d{1,19}$/.test(text) && BigInt.asIntN(64, BigInt(text)) === BigInt(text)
        ? BigInt(text)
        : undefined,
    );
  }

  choice<T extends string>(name: string, choices: readonly T[]): T | undefined {
    return this.parsed(name, choices.join(' or '), (text) => choices.find((one) => one === text));
  }

  /** In Unix milliseconds. */
  time(name: string): number | undefined {
    return this.parsed(name, 'an ISO 8601 time with its zone, or a Unix time', parseTime);
  }

  parsed<T>(name: string, rule: string, parse: (text: string) => T | undefined): T | undefined {
    const text = this.text(name);
    if (text === undefined) return undefined;
    return parse(text) ?? this.refuse(name, `must be ${rule}, not ${shown(text)}`);
  }

  private toId(name: string, text: string): bigint {
    return parseId(text) ?? this.refuse(name, `must be an id from 0 to 2^63-1, not ${shown(text)}`);
  }

  private scalar(name: string, value: unknown): string {
    if (typeof value === 'string') return value;
    if (typeof value === 'boolean' || typeof value === 'number') return String(value);
    if (value instanceof LosslessNumber) return value.value;
    return this.refuse(name, 'must be a single value');
  }
}
