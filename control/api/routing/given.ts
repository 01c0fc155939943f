// A request's parameters: as they were given, and as a route declares them.
import type { Request } from 'express';
import { z } from 'zod';
import { ApiError, invalid, missing } from '../../base/errors.js';
import { bodyEntries } from '../http/request.js';

export type Shape = Record<string, z.ZodType>;

/**
 * A parameter is parsed when it is read, and throws its 400 then. Of several faults the caller
 * therefore hears of the first that the handler meets. Read them all before changing anything.
 * `in` tells whether one was given, and parses nothing.
 */
export type Parsed<Params extends Shape> = {
  readonly [Name in keyof Params]: z.output<Params[Name]>;
};

export type Given = Map<string, unknown>;

const REPEATED = Symbol('given more than once');

/** A null is as good as absent. */
export function givenIn(entries: Iterable<[string, unknown]>): Given {
  const given: Given = new Map();
  for (const [name, value] of entries) {
    if (value !== null) given.set(name, given.has(name) ? REPEATED : value);
  }
  return given;
}

/** Parsing holds the event loop for as long as the values are many: bound them for a stranger. */
export function givenBy(request: Request, mostValues = Infinity): Given {
  const mark = request.url.indexOf('?');
  const query = new URLSearchParams(mark < 0 ? '' : request.url.slice(mark));
  const given = givenIn([...query, ...bodyEntries(request, mostValues)]);
  for (const name in request.params) given.set(name, request.params[name]);
  return given;
}

/** A batch has thousands of parameters, and compiling makes them several times cheaper. */
const compiled = new WeakMap<z.ZodType, z.ZodType>();

function parse(schema: z.ZodType, name: string, value: unknown): unknown {
  if (value === REPEATED) throw invalid(`${name} is given more than once.`);
  // Its translation refused it.
  if (value instanceof ApiError) throw value;
  let parser = compiled.get(schema);
  if (!parser) compiled.set(schema, (parser = z.compile(schema)));
  const { data, error } = parser.safeParse(value);
  if (!error) return data;
  throw value === undefined ? missing(name) : invalid(`${name} ${error.issues[0]?.message}.`);
}

/** `prefix` places the names of a nested object in messages. */
export const parsedAs = <Params extends Shape>(params: Params, given: Given, prefix = '') =>
  new Proxy(params, {
    get: (_params, name: string) =>
      params[name] && parse(params[name], prefix + name, given.get(name)),
    has: (_params, name: string) => given.has(name),
  }) as Parsed<Params>;

/** For a parameter that is needed only if some other is absent. */
export function need<T>(name: string, value: T | undefined): T {
  if (value === undefined) throw missing(name);
  return value;
}
