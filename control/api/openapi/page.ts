import { LISTS } from '../explorer/explore.js';
import { adminSchemas } from './admin-schemas.js';
import type { Operations } from './operation.js';
import {
  about,
  choice,
  count,
  id,
  list,
  number,
  object,
  orNull,
  text,
  time,
  whole,
  type Schema,
} from './shapes.js';

const { nodes } = adminSchemas.Cache.properties as { nodes: Schema };

const entry = object({
  id,
  'screenName?': orNull(text),
  'name?': orNull(text),
  'author?': text,
  'text?': text,
  'createdAt?': time,
});

const deadJob = object({
  subscription: id,
  topic: text,
  callback: text,
  attempts: whole,
  createdAt: time,
  error: orNull(text),
});

export const pageOperations: Operations = {
  'GET /': {
    summary: "Leads to the operator's page, as /admin does",
    access: 'none',
    status: 302,
    type: 'text/plain',
    reply: text,
  },
  'GET /admin/': { summary: "The operator's page", access: 'none', type: 'text/html', reply: text },
  'GET /admin/page/{file}': {
    summary: "A script, style sheet or icon of the operator's page",
    access: 'none',
    type: '*/*',
    reply: text,
  },
  'GET /admin/traffic': {
    summary: 'Requests since the service started',
    reply: object({
      uptimeSeconds: number,
      pages: about(
        object({ local: whole, hit: whole, stale: whole, miss: whole }),
        'Id pages asked of nginx, by who answered.',
      ),
      service: about(whole, 'Requests to the public API that reached the service.'),
    }),
  },
  'GET /admin/cache/nodes': {
    summary: "Each node's figures, without the costly estimate of GET /admin/cache",
    reply: object({ nodes }),
  },
  'GET /admin/hub/dead': {
    summary: 'The newest deliveries that were given up',
    reply: object({ jobs: list(deadJob, 100) }),
  },
  'GET /admin/explore/{list}': {
    summary: "Read a page of a user's list through nginx, and time it",
    params: {
      list: choice(...LISTS),
      user: about(text, 'An id or a screen name.'),
      'count?': count(20, 200),
      'from?': about(id, "The last page's next."),
    },
    reply: object({
      user: id,
      url: text,
      status: about(whole, "nginx's."),
      cache: about(orNull(text), 'X-Skein-Cache.'),
      milliseconds: number,
      error: orNull(text),
      entries: list(entry),
      total: orNull(whole),
      next: orNull(id),
    }),
  },
};
