// What a route is. The tables are public/table.ts and admin/table.ts.
import type { Request, Response } from 'express';
import type { Access, Caller } from '../http/caller.js';
import type { Answer, Content } from './answers.js';
import type { Parsed, Shape } from './given.js';
import type { TextUse, Translation } from './translation.js';

export type Method = 'GET' | 'POST' | 'PUT' | 'DELETE';

export interface Call<Params extends Shape = Record<never, never>> {
  params: Parsed<Params>;
  caller: Caller;
  ids: Translation;
  request: Request;
  response: Response;
}

export interface Declaration<Params extends Shape, Value, Parts> {
  summary: string;
  access: Access;
  /** From the path where it has `:name`, else from the query, a form or a JSON body alike. */
  params?: Params;
  /** Those that the handler reads from the request. */
  headers?: Shape;
  /** The body holds no parameters, and is left unread: these are what the handler takes. */
  body?: Content;
  answer: Answer<Value>;
  /** The directive by which the C module serves it from a warm cache. */
  module?: `skein_${'list' | 'timeline' | 'cards'} ${string}`;
  /** Refused while the operator sheds `fullPosts`. The switch `writes` goes by the method. */
  fullPosts?: boolean;
  /**
   * If not what its method and access imply. A write that only ends or edits what is stored has no use
   * for a new text, and says `read`.
   */
  textIds?: TextUse;
  /** Served before the database has answered. */
  whileStarting?: boolean;
  /** Its name in metrics and logs, if not its first path. */
  label?: string;
  /** Other requests pass on to the next route that matches. */
  only?: (request: Request, parts: Parts) => boolean;
  /** Runs if access is refused. A fault that it throws is reported instead. */
  beforeRefusal?: (call: Call<Params>, parts: Parts) => unknown;
  /** `parts` names what it uses of the service. */
  handle: (call: Call<Params>, parts: Parts) => NoInfer<Value> | Promise<NoInfer<Value>>;
}

/** With no argument, any route: enough to describe it, but not to serve it. */
export interface Route<Parts = never> extends Declaration<Shape, unknown, Parts> {
  methods: Method[];
  /** As Express takes them. */
  paths: string[];
}

/** All that the routes of a table use between them. */
export type PartsOf<Table extends readonly Route[]> = [Table[number]] extends [Route<infer Parts>]
  ? Parts
  : never;

export const route = <Params extends Shape, Value, Parts>(
  method: Method | Method[],
  path: string | string[],
  declaration: Declaration<Params, Value, Parts>,
): Route<Parts> =>
  ({ ...declaration, methods: [method].flat(), paths: [path].flat() }) as unknown as Route<Parts>;

/** Each method and path of a table. */
export const endpointsOf = (table: readonly Route[]) =>
  table.flatMap((route) =>
    route.methods.flatMap((method) => route.paths.map((path) => ({ method, path, route }))),
  );
