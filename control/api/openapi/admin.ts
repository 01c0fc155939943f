import { PARTS } from '../nginx/render.js';
import type { Operations } from './operation.js';
import {
  about,
  anyObject,
  choice,
  count,
  flag,
  id,
  list,
  number,
  object,
  orNull,
  ref,
  text,
  whole,
} from './shapes.js';

const ok = object({ ok: flag });
const started = { status: 202, reply: object({ job: ref('Job') }) };
const positive = { ...whole, minimum: 1 };
const listing = { 'before?': about(id, "The last page's next."), 'count?': count(100, 1000) };
const node = { anyOf: [text, object({ address: text, 'weight?': whole, 'pool?': text })] };
const shed = object({ fanout: orNull(flag), fullPosts: flag, hub: flag, writes: flag });
const upload = {
  params: {
    'kind?': about({ ...text, default: 'follows' }, 'Or users, blocks, mutes, posts, list:NAME.'),
    'columns?': list(text),
    'time_column?': text,
    'date_order?': choice('dmy', 'mdy'),
    'reverse?': flag,
    'mirror?': flag,
    'owner?': id,
    'separator?': text,
    'dialect?': choice('csv', 'mysql', 'postgres'),
    'encoding?': text,
    'skip_lines?': { ...whole, minimum: 0 },
  },
  body: { 'application/octet-stream': {} },
};
const check = object({
  name: text,
  status: choice('ok', 'warning', 'failed', 'skipped'),
  detail: text,
  'remedy?': text,
});

export const adminOperations: Operations = {
  'GET /healthz': { summary: 'Whether the process runs', access: 'none', reply: ok },
  'GET /readyz': {
    summary: 'Whether the database answers, has room, and is recent enough',
    access: 'none',
    reply: ok,
  },
  'GET /admin/openapi.json': { summary: 'This description', reply: anyObject },
  'GET /admin/status': {
    summary: "The site's lag, the log's head, and the cache nodes",
    reply: object({
      uptimeSeconds: whole,
      site: object({ name: orNull(text), role: text, primaryReachable: flag, lagSeconds: number }),
      log: object({ head: whole, settled: whole }),
      cache: object({
        format: whole,
        replicas: whole,
        nodes: list(object({ address: text, status: text })),
      }),
      runningJobs: whole,
    }),
  },
  'POST /admin/import': {
    summary: 'Load a file, or restore a snapshot',
    ...upload,
    ...started,
  },
  'POST /admin/import/diff': {
    summary: "List a file's missing and extra pairs, and write nothing",
    ...upload,
    type: 'application/x-ndjson',
    reply: text,
  },
  'GET /admin/jobs': {
    summary: 'Running and recent jobs',
    reply: object({ jobs: list(ref('Job')) }),
  },
  'GET /admin/jobs/{id}': { summary: 'One job', reply: ref('Job') },
  'GET /admin/cache': { summary: "The cache's figures, with advice", reply: ref('Cache') },
  'PUT /admin/cache/nodes': {
    summary: 'Change the cache nodes',
    params: { nodes: list(node), 'replicas?': { ...positive, maximum: 3 } },
    reply: ref('Cache'),
  },
  'POST /admin/cache/warm': {
    summary: 'Fill the cache with the named lists, or else the hottest',
    params: {
      'lists?': list(object({ kind: text, owner_id: id }), 100_000),
      'top?': count(1000, 100_000),
      'depth?': positive,
      'rate?': about(positive, 'Values a second.'),
    },
    ...started,
  },
  'POST /admin/cache/flush': {
    summary: 'Drop all cached values',
    reply: object({ flushed: flag }),
  },
  'POST /admin/verify': {
    summary: 'Compare the cache and the counts with SQL',
    params: { 'repair?': flag },
    ...started,
  },
  'GET /admin/queue': { summary: 'Fan-out and deliveries', reply: ref('Queue') },
  'POST /admin/queue/pause': { summary: 'Hold fan-out', reply: ref('Queue') },
  'POST /admin/queue/resume': { summary: 'Resume fan-out', reply: ref('Queue') },
  'POST /admin/queue/retry': { summary: 'Retry failed work at once', reply: ref('Queue') },
  'GET /admin/hub/subscriptions': {
    summary: 'Subscriptions, newest first',
    params: { ...listing, 'topic?': text, 'host?': text },
    reply: object({ subscriptions: list(ref('Subscription')), next: orNull(id) }),
  },
  'GET /admin/hub/subscriptions/{id}': {
    summary: 'One subscription',
    params: { id },
    reply: ref('Subscription'),
  },
  'DELETE /admin/hub/subscriptions/{id}': {
    summary: 'End a subscription',
    params: { id },
    reply: object({ removed: flag }),
  },
  'GET /admin/hub/requests': {
    summary: 'Requests to the hub, newest first',
    params: listing,
    reply: object({ requests: list(ref('HubRequest')), next: orNull(id) }),
  },
  'GET /admin/nginx/config': {
    summary: 'The nginx configuration',
    params: { 'part?': choice(...PARTS), 'prefix?': text },
    reply: text,
    type: 'text/plain',
  },
  'POST /admin/nginx/apply': {
    summary: 'Test, install and reload the nginx configuration',
    reply: object({ files: list(text), changed: flag }),
  },
  'GET /admin/shedding': { summary: 'What is being shed', reply: shed },
  'PUT /admin/shedding': {
    summary: 'Shed features with true, and restore them with false',
    params: { 'fanout?': flag, 'fullPosts?': flag, 'hub?': flag, 'writes?': flag },
    reply: shed,
  },
  'GET /admin/doctor': {
    summary: 'Named checks, with remedies',
    reply: object({ ok: flag, checks: list(check) }),
  },
  'GET /metrics': { summary: 'Metrics for Prometheus', reply: text, type: 'text/plain' },
};
