import { accountOperations } from './accounts.js';
import { adminSchemas } from './admin-schemas.js';
import { adminOperations } from './admin.js';
import { exportOperations } from './export.js';
import { graphOperations } from './graph.js';
import { expand, failures, type Operations } from './operation.js';
import { pageOperations } from './page.js';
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

function pathsOf(operations: Operations, admin: boolean): object {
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

export const describeApis = (publicUrl: string): object => ({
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
    ...pathsOf({ ...graphOperations, ...postOperations }, false),
    ...pathsOf(
      { ...adminOperations, ...exportOperations, ...accountOperations, ...pageOperations },
      true,
    ),
  },
  components: {
    schemas: { ...publicSchemas, ...adminSchemas },
    responses: failures,
    securitySchemes,
  },
});
