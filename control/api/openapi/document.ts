import { z } from 'zod';
import type { Settings } from '../../base/settings/schema.js';
import { ID_RULE, LONGEST_TEXT_ID, type IdSort } from '../../store/ids/text.js';
import { isObject } from '../http/json.js';
import { publicRoutes } from '../public/table.js';
import { JSON_TYPE, type Content } from '../routing/answers.js';
import type { Route } from '../routing/route.js';
import { APP_ID, errorList, jsonSchemaOf, type JsonSchema } from '../routing/shapes.js';
import { pathsOf, responseOf, type Describe } from './operations.js';

const jwt = { type: 'http', scheme: 'bearer', bearerFormat: 'JWT' };

const securitySchemes = {
  userToken: { ...jwt, description: 'HS256, with exp, and sub: the id as a string.' },
  serviceToken: { ...jwt, description: 'HS256, with exp, and "scope": "service".' },
  actingUser: {
    type: 'apiKey',
    in: 'header',
    name: 'X-Skein-User',
    description: 'The id of the user for whom a service token acts.',
  },
  queryToken: { type: 'apiKey', in: 'query', name: 'access_token', description: 'A user token.' },
  adminToken: { type: 'http', scheme: 'bearer', description: 'The setting admin.token.' },
};

const Errors = z.object({ errors: errorList }).meta({ id: 'Errors' });
const XmlErrors = z
  .object({ error: z.string().describe('The message. Its attribute "code" has the code.') })
  .meta({ id: 'XmlErrors', xml: { name: 'errors' } });

const FAILURE =
  'A refusal or a failure, whose message names the cause: 400 a bad parameter, 401 no valid ' +
  'token, 403 not allowed, 404 not found, 409 a conflict, 413 too large, 429 and 503 try again ' +
  'after the seconds in Retry-After.';

/** For JSON.stringify: describes the application's ids as of their sort. */
const withIdsAs = (sort: IdSort) => (_name: string, value: unknown) => {
  if (!isObject(value) || !value[APP_ID]) return value;
  const numeric = { format: undefined, minimum: undefined, pattern: undefined };
  const text = { ...numeric, type: 'string', minLength: 1, maxLength: LONGEST_TEXT_ID };
  return { ...value, [APP_ID]: undefined, ...(sort === 'text' && text) };
};

/** The admin table has the route that gives this out, so it is passed in. */
export function describeApis(
  { publicUrl, ids }: Pick<Settings, 'publicUrl' | 'ids'>,
  adminRoutes: readonly Route[],
): object {
  const schemas = {};
  const describe: Describe = (shape) => {
    const text = JSON.stringify(jsonSchemaOf(z.array(shape)), withIdsAs(ids));
    const wrapped = JSON.parse(text.replaceAll('#/$defs/', '#/components/schemas/')) as JsonSchema;
    Object.assign(schemas, wrapped.$defs);
    // In an array, a named shape is referred to even if it is the whole.
    return wrapped.items as JsonSchema;
  };
  const failure = (content: Content) =>
    responseOf({ description: FAILURE, headers: ['Retry-After'], content }, 'default', describe);

  return {
    openapi: '3.1.0',
    info: {
      title: 'Skein',
      version: '1.1',
      description:
        `Follow graphs, timelines and id lists. A user has ${ID_RULE[ids]}. ` +
        'What is shown as a JSON body may also be sent as a form or in the query.',
    },
    servers: [{ url: publicUrl, description: 'The public API' }],
    tags: [
      { name: 'public', description: 'Served by nginx.' },
      { name: 'admin', description: 'On a port of its own.' },
    ],
    paths: {
      ...pathsOf(publicRoutes, 'public', describe),
      ...pathsOf(adminRoutes, 'admin', describe),
    },
    components: {
      schemas,
      responses: {
        Failure: failure({ [JSON_TYPE]: Errors }),
        XmlFailure: failure({ 'application/xml': XmlErrors }),
      },
      securitySchemes,
    },
  };
}
