// A table of routes as OpenAPI's paths. What is undefined drops out of the JSON.
import { z } from 'zod';
import type { Access } from '../http/caller.js';
import { JSON_TYPE, type Content, type Reply } from '../routing/answers.js';
import type { Shape } from '../routing/given.js';
import { listedOf } from '../routing/params.js';
import { endpointsOf, type Method, type Route } from '../routing/route.js';
import type { JsonSchema } from '../routing/shapes.js';

/** Gives a shape's JSON Schema, and keeps the named ones that it refers to. */
export type Describe = (shape: z.ZodType) => JsonSchema;

const AS_USER = [{ userToken: [] }, { serviceToken: [], actingUser: [] }];

const SECURITY: Record<Access, object[]> = {
  none: [],
  reader: [{}, { userToken: [] }, { serviceToken: [] }],
  token: [{ userToken: [] }, { serviceToken: [] }],
  user: AS_USER,
  writer: AS_USER,
  stream: [...AS_USER, { queryToken: [] }],
  service: [{ serviceToken: [] }],
  admin: [{ adminToken: [] }],
};

const mapValues = <From, To>(record: Record<string, From>, map: (value: From, key: string) => To) =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value, key)]));

const contentOf = (content: Content, describe: Describe) =>
  mapValues(content, (shape) => ({ schema: shape ? describe(shape) : undefined }));

export const responseOf = (reply: Reply, status: string, describe: Describe) => ({
  description: reply.description ?? (status === '202' ? 'Accepted.' : 'Success.'),
  headers:
    reply.headers &&
    Object.fromEntries(reply.headers.map((name) => [name, { schema: { type: 'string' } }])),
  content: reply.content && contentOf(reply.content, describe),
});

function parametersOf(place: string, params: Shape, describe: Describe) {
  const { properties = {}, required = [] } = describe(z.object(params));
  return Object.entries(properties as Record<string, JsonSchema>).map(([name, schema]) => ({
    name,
    in: place,
    required: place === 'path' || required.includes(name),
    schema,
    // Comma-separated: a parameter given twice is refused.
    explode: schema.type === 'array' ? false : undefined,
  }));
}

/** `GET /1.1/users/show.json` is `getUsersShow`. */
function operationId(method: Method, path: string): string {
  const alias = /^\/(followers|friends)\//.test(path) ? 'unversioned' : '';
  const words = (alias + path.replace(/\.json$/, '').replaceAll(':', 'by ')).match(/[a-z]+/g) ?? [];
  const capitalized = words.map((word) => word.replace(/^./, (first) => first.toUpperCase()));
  return method.toLowerCase() + capitalized.join('');
}

/** `routes` share the method and the path. The last takes what the others pass on. */
function operationOf(method: Method, path: string, routes: Route[], describe: Describe) {
  const { summary, access, params = {}, body } = routes.at(-1) as Route;
  const replies = Object.fromEntries(
    routes.flatMap(({ answer }) => Object.entries(answer.replies(path))),
  );
  const headers = Object.fromEntries(routes.flatMap((one) => Object.entries(one.headers ?? {})));
  if (replies[304]) headers['If-None-Match'] = z.string().optional();

  const inPath: Shape = {};
  for (const [, name = ''] of path.matchAll(/:(\w+)/g)) inPath[name] = params[name] ?? z.string();
  const rest = Object.fromEntries(
    Object.entries(listedOf(params)).filter(([name]) => !inPath[name]),
  );
  const hasBody = method === 'POST' || method === 'PUT';
  const inBody = hasBody && !body && Object.keys(rest).length > 0 ? z.object(rest) : undefined;
  const content = inBody ? { [JSON_TYPE]: inBody } : hasBody ? body : undefined;
  return {
    operationId: operationId(method, path),
    summary,
    security: SECURITY[access],
    parameters: [
      ...parametersOf('path', inPath, describe),
      ...parametersOf('query', inBody ? {} : rest, describe),
      ...parametersOf('header', headers, describe),
    ],
    requestBody: content && {
      required: !inBody || describe(inBody).required !== undefined,
      content: contentOf(content, describe),
    },
    responses: {
      default: { $ref: `#/components/responses/${path.endsWith('.xml') ? 'Xml' : ''}Failure` },
      ...mapValues(replies, (reply, status) => responseOf(reply, status, describe)),
    },
  };
}

export function pathsOf(table: readonly Route[], tag: 'public' | 'admin', describe: Describe) {
  // A relative server is the one that gave out the description.
  const servers = tag === 'admin' ? [{ url: '/', description: 'The admin port' }] : undefined;
  const paths: Record<string, Record<string, unknown>> = {};
  for (const { method, path } of endpointsOf(table)) {
    const routes = table.filter((one) => one.methods.includes(method) && one.paths.includes(path));
    const item = (paths[path.replace(/:(\w+)/g, '{$1}')] ??= { servers });
    item[method.toLowerCase()] = { tags: [tag], ...operationOf(method, path, routes, describe) };
  }
  return paths;
}
