import { z } from 'zod';
import { publicRoutes } from '../public/table.js';
import type { Route } from '../routing/route.js';
import { jsonSchemaOf, type JsonSchema } from '../routing/shapes.js';
import { pathsOf, type Describe } from './operations.js';
import { graphOperations } from './graph.js';
import { expand, failures, type Operations } from './operation.js';
import { postOperations } from './posts.js';
import { publicSchemas } from './public-schemas.js';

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

function listedPaths(operations: Operations, admin: boolean): object {
  const paths: Record<string, Record<string, unknown>> = {};
  for (const [route, operation] of Object.entries(operations)) {
    const [verb = '', path = ''] = route.split(' ');
    const method = verb.toLowerCase();
    // A relative server is the one that gave out the description.
    paths[path] ??= admin ? { servers: [{ url: '/', description: 'The admin port' }] } : {};
    paths[path][method] = expand(method, path, operation, admin);
  }
  return paths;
}

const documentOf = (
  publicUrl: string,
  adminRoutes: readonly Route[],
  describe: Describe,
  schemas: object,
): object => ({
  openapi: '3.1.0',
  info: {
    title: 'Skein',
    version: '1.1',
    description:
      'Follow graphs, timelines and id lists. Ids run from 0 to 2^63-1. ' +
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
    ...listedPaths({ ...graphOperations, ...postOperations }, false),
  },
  components: {
    schemas: { ...publicSchemas, ...schemas },
    responses: failures,
    securitySchemes,
  },
});

export function describeApis(publicUrl: string, adminRoutes: readonly Route[] = []): object {
  const schemas = {};
  const describe: Describe = (shape) => {
    // Wrapped, so that a named shape is referred to even at the top.
    const text = JSON.stringify(jsonSchemaOf(z.array(shape)));
    const { items, $defs } = JSON.parse(
      text.replaceAll('#/$defs/', '#/components/schemas/'),
    ) as JsonSchema;
    Object.assign(schemas, $defs);
    return items as JsonSchema;
  };
  return documentOf(publicUrl, adminRoutes, describe, schemas);
}
