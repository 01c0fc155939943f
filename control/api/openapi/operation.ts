import { fieldsOf, object, ref, text, whole, type Fields, type Schema } from './shapes.js';

const SECURITY = {
  none: [],
  /** Whether a token is needed depends on the setting `reads`. */
  reader: [{}, { userToken: [] }, { serviceToken: [] }],
  token: [{ userToken: [] }, { serviceToken: [] }],
  user: [{ userToken: [] }, { serviceToken: [], actingUser: [] }],
  stream: [{ userToken: [] }, { serviceToken: [], actingUser: [] }, { queryToken: [] }],
  service: [{ serviceToken: [] }],
  admin: [{ adminToken: [] }],
};

export interface Operation {
  summary: string;
  /** By default `admin` on the admin API, and on the public one `reader` for GET, else `user`. */
  access?: keyof typeof SECURITY;
  /** The query of a GET or a DELETE, else the JSON body. A name in the path's braces goes there. */
  params?: Fields;
  headers?: Fields;
  /** Media types of a body that is not JSON. `params` then go in the query. */
  body?: Record<string, Schema>;
  reply?: Schema;
  /** Of the reply: 200 and JSON by default, or XML if the path ends so. */
  status?: number;
  type?: string;
  /** Carries an ETag, and may be 304. */
  conditional?: boolean;
  /** OpenAPI responses, to add to the usual ones or replace them. */
  responses?: Record<string, object>;
}

/** By method and path, as in `GET /admin/jobs/{id}`. */
export type Operations = Record<string, Operation>;

const JSON_TYPE = 'application/json';
const XML_TYPE = 'application/xml';

const failure = (type: string, schema: Schema) => ({
  description:
    'A refusal or a failure, whose message names the cause: 400 a bad parameter, 401 no valid ' +
    'token, 403 not allowed, 404 not found, 409 a conflict, 413 too large, 429 and 503 try again.',
  headers: { 'Retry-After': { description: 'Seconds, with 429 and 503.', schema: whole } },
  content: { [type]: { schema } },
});

export const failures = {
  Failure: failure(JSON_TYPE, ref('Errors')),
  XmlFailure: failure(XML_TYPE, ref('XmlErrors')),
  TextFailure: failure('text/plain', text),
};

function responsesOf(path: string, operation: Operation): object {
  const xml = path.endsWith('.xml');
  const { reply, status = 200, type = xml ? XML_TYPE : JSON_TYPE, conditional } = operation;
  return {
    [status]: {
      description: status === 202 ? 'Accepted.' : 'Success.',
      headers: conditional && { ETag: { schema: text } },
      content: reply && { [type]: { schema: reply } },
    },
    304: conditional && { description: 'Unchanged.' },
    default: { $ref: `#/components/responses/${xml ? 'XmlFailure' : 'Failure'}` },
    ...operation.responses,
  };
}

const parameters = (place: string, fields: Fields = {}) =>
  fieldsOf(fields).map((field) => ({
    ...field,
    in: place,
    // Comma-separated: a parameter given twice is refused.
    explode: field.schema.type === 'array' ? false : undefined,
  }));

/** `GET /1.1/users/show.json` is `getUsersShow`. */
function operationId(method: string, path: string, admin: boolean): string {
  const alias = !admin && /^\/(followers|friends)\//.test(path) ? 'unversioned' : '';
  const words = (alias + path.replace(/\.json$/, '').replaceAll('{', 'by ')).match(/[a-z]+/g) ?? [];
  return method + words.map((word) => word.replace(/^./, (first) => first.toUpperCase())).join('');
}

/** As OpenAPI has it. What is undefined drops out of the JSON. */
export function expand(method: string, path: string, operation: Operation, admin: boolean): object {
  const { summary, params = {}, headers, body, conditional } = operation;
  const access = operation.access ?? (admin ? 'admin' : method === 'get' ? 'reader' : 'user');
  const inPath = [...path.matchAll(/\{(\w+)\}/g)].map(([, name = '']) => name);
  const rest = Object.entries(params).filter(([name]) => !inPath.includes(name));
  const inBody = !body && rest.length > 0 && method !== 'get' && method !== 'delete';
  const bodies = inBody ? { [JSON_TYPE]: object(Object.fromEntries(rest)) } : body;
  return {
    operationId: operationId(method, path, admin),
    summary,
    tags: [admin ? 'admin' : 'public'],
    security: SECURITY[access],
    parameters: [
      ...parameters('path', Object.fromEntries(inPath.map((name) => [name, params[name] ?? text]))),
      ...parameters('query', inBody ? {} : Object.fromEntries(rest)),
      ...parameters('header', { ...headers, ...(conditional && { 'If-None-Match?': text }) }),
    ],
    requestBody: bodies && {
      required: !inBody || rest.some(([name]) => !name.endsWith('?')),
      content: Object.fromEntries(
        Object.entries(bodies).map(([type, schema]) => [type, { schema }]),
      ),
    },
    responses: responsesOf(path, operation),
  };
}
