// The types of parameters. A fault's message follows the parameter's name: "count must be …".
// Each is needed unless it is made `.optional()`, or given a `.prefault(value)`.
import { LosslessNumber } from 'lossless-json';
import { z } from 'zod';
import { invalid } from '../../base/errors.js';
import { ID_RULE } from '../../store/ids/text.js';
import { parseId } from '../../store/lists/list.js';
import { isObject, parseJson, toJson } from '../http/json.js';
import { parseTime } from '../http/time.js';
import { givenIn, parsedAs, type Shape } from './given.js';
import { APP_ID, ID_PATTERN, jsonSchemaOf } from './shapes.js';

const NOT_SINGLE = 'must be a single value';

const BOOLEANS = new Map([
  ...['true', 'True', 't', '1'].map((text) => [text, true] as const),
  ...['false', 'False', 'f', '0'].map((text) => [text, false] as const),
]);

export const shown = (text: string): string =>
  JSON.stringify(text.length > 40 ? `${text.slice(0, 40)}…` : text);

/** A value in a JSON body means what it would in a query. Undefined for an array or an object. */
export function asText(value: unknown): string | undefined {
  if (typeof value === 'string') return value;
  if (typeof value === 'boolean' || typeof value === 'number') return String(value);
  return value instanceof LosslessNumber ? value.value : undefined;
}

/** For a transform to return. */
export function refuse(context: z.RefinementCtx, rule: string): never {
  context.addIssue(rule);
  return z.NEVER;
}

/** Heeded, but left out of OpenAPI and the client, since giving them can only bring a refusal. */
export const unlisted = <Params extends Shape>(params: Params) =>
  Object.fromEntries(
    Object.entries(params).map(([name, type]) => [name, type.meta({ unlisted: true })]),
  ) as Params;

export const listedOf = (params: Shape = {}): Shape =>
  Object.fromEntries(Object.entries(params).filter(([, type]) => !type.meta()?.unlisted));

/** As it came: a string, or any JSON value. */
export const anything = z.custom<unknown>((value) => value !== undefined);

/** The application's own `data`, as JSON text. A string is read as such text. */
export const ownJson = (mostBytes: number) =>
  anything.transform((value, context) => {
    const json = typeof value === 'string' ? value : toJson(value);
    if (Buffer.byteLength(json) > mostBytes)
      return refuse(context, `is larger than ${mostBytes} bytes`);
    parseJson(json, 'data');
    return json;
  });

/** `parse` gives undefined for a text that breaks the rule. */
export const parsed = <T>(rule: string, parse: (text: string) => T | undefined) =>
  z
    .unknown()
    .transform((value, context): T => {
      const given = asText(value);
      if (given === undefined) return refuse(context, NOT_SINGLE);
      return parse(given) ?? refuse(context, `must be ${rule}, not ${shown(given)}`);
    })
    .meta({ type: 'string' });

export const text = parsed('text', (given) => given);

export const textUpTo = (longest: number) =>
  text
    .refine(
      // A character is one or two of a string's units.
      (given) =>
        given.length <= longest || Array.from(given.slice(0, 2 * longest + 1)).length <= longest,
      `is longer than ${longest} characters`,
    )
    .meta({ maxLength: longest });

export const id = parsed(ID_RULE.number, parseId).meta({ pattern: ID_PATTERN });

/** Of a user, in an id list, or external. Under `ids=text` it has been translated by now. */
export const appId = id.meta({ ...id.meta(), [APP_ID]: true });

export const flag = parsed('true or false', (given) => BOOLEANS.get(given)).meta({
  type: 'boolean',
});

export const cursor = parsed('a 64-bit integer', (given) =>
  /^-?\d{1,19}$/.test(given) && BigInt.asIntN(64, BigInt(given)) === BigInt(given)
    ? BigInt(given)
    : undefined,
);

/** Gives Unix milliseconds. */
export const time = parsed('an ISO 8601 time with its zone, or a Unix time', parseTime);

export const positive = parsed('a whole number from 1', (given) =>
  /^\d+$/.test(given) && Number(given) > 0 ? Number(given) : undefined,
).meta({ type: 'integer', minimum: 1 });

export const count = (usual: number, most: number) =>
  positive
    .transform((given) => Math.min(given, most))
    .prefault(usual)
    .describe(`More than ${most} is lowered to that.`);

export const choice = <const T extends string>(choices: readonly T[]) =>
  parsed(choices.join(' or '), (given) => choices.find((one) => one === given)).meta({
    enum: [...choices],
  });

/** Comma-separated, or a JSON array. */
export const list = <T>(item: z.ZodType<T>, most: number) =>
  z
    .unknown()
    .transform((value, context): unknown[] => {
      const items = Array.isArray(value) ? value : asText(value)?.split(',', most + 1);
      if (!items) return refuse(context, NOT_SINGLE);
      if (items.length > most) return refuse(context, `takes at most ${most} values`);
      return items.map((one) => asText(one)?.trim() ?? refuse(context, NOT_SINGLE));
    })
    .pipe(z.array(item))
    .meta({ type: 'array', maxItems: most, items: jsonSchemaOf(item) });

/** A JSON array of objects, each with parameters of its own. `name` is for their messages. */
export const objects = <Params extends Shape>(name: string, params: Params, most: number) =>
  anything
    .transform((given) => {
      const items = typeof given === 'string' ? parseJson(given, name) : given;
      if (!Array.isArray(items)) throw invalid(`${name} must be a JSON array.`);
      if (items.length > most) throw invalid(`${name} takes at most ${most} items.`);
      return items.map((item: unknown, index) => {
        if (!isObject(item)) throw invalid(`${name}[${index}] must be an object.`);
        return parsedAs(params, givenIn(Object.entries(item)), `${name}[${index}].`);
      });
    })
    .meta({ type: 'array', maxItems: most, items: jsonSchemaOf(z.object(params)) });
