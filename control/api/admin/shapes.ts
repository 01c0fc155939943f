// The admin API's answers that several routes give, or that the commands or the page read.
import { z } from 'zod';
import { INTAKE_STATES } from '../../delivery/broker/intake.js';
import { ACTIONS } from '../../maintenance/accounts/plans.js';
import { STATUSES } from '../../ops/doctor/check.js';
import { APP_ID, ID_PATTERN, idText, whole } from '../routing/shapes.js';

const time = z.iso.datetime().meta({ pattern: undefined });
const error = z.string().nullable();

/** One of the application's ids, which is text already. */
const shownId = z.string().meta({ pattern: ID_PATTERN, [APP_ID]: true });

export const anyObject = z.custom<object>(Boolean).meta({ type: 'object' });

export const Job = z
  .object({
    id: z.string(),
    type: z.string(),
    subject: z.string().describe('What it works on, in words.'),
    process: z.string().describe('The host and the id of the process that took it.'),
    startedAt: time,
    endedAt: time.nullable(),
    state: z.enum(['running', 'done', 'failed']),
    progress: anyObject,
    result: anyObject.nullable(),
    error,
  })
  .meta({ id: 'Job' });

const figures = z
  .object({
    hitRate: z.number().nullable(),
    hits: whole,
    misses: whole,
    evictions: whole,
    items: whole,
    usedBytes: whole,
    limitBytes: whole,
  })
  .partial();

export const CacheNode = figures.extend({
  address: z.string(),
  status: z.string(),
  weight: whole,
  pool: z.string(),
  error: z.string().optional(),
});

const pool = figures.extend({
  nodes: z.array(z.string()),
  shared: z.boolean(),
  neededBytes: whole,
});

export const Cache = z
  .object({
    replicas: whole,
    nodes: z.array(CacheNode),
    pools: z.object({ graph: pool, timelines: pool }),
    advice: z.array(z.string()),
    hottest: z.array(z.string()),
  })
  .meta({ id: 'Cache' });

const broker = z.object({
  state: z.enum(INTAKE_STATES),
  queue: z.string().nullable(),
  depth: whole.nullable(),
  workers: whole.nullable(),
  unreadable: whole.nullable(),
});

export const Queue = z
  .object({
    pending: whole,
    notifications: whole.describe('The part of pending that is for notifications.'),
    lagSeconds: z.number(),
    paused: z.boolean(),
    watermark: idText,
    worker: z.string().nullable().describe('The first of workers.'),
    workers: z.array(z.string()).describe('The processes that share fan-out at this site.'),
    error,
    dead: whole,
    broker: broker.optional(),
    hub: z.object({
      pending: whole,
      dead: whole,
      behind: whole,
      unverified: whole,
      subscriptions: whole,
    }),
  })
  .meta({ id: 'Queue' });

const delivery = z.object({
  state: z.enum(['pending', 'dead']),
  attempts: whole,
  createdAt: time.nullable(),
  retryAt: time.nullable(),
  error,
});

export const Subscription = z
  .object({
    id: idText,
    topic: z.string(),
    callback: z.string(),
    signature: z.string().nullable(),
    expiresAt: time,
    delivered: whole,
    failed: whole,
    pending: whole,
    dead: whole,
    last: z.object({ at: time.nullable(), status: whole.nullable(), error }).nullable(),
    jobs: z
      .array(delivery)
      .optional()
      .describe('Only when one subscription is asked for, as is poll.'),
    poll: z
      .object({
        lastAt: time.nullable(),
        nextAt: time.nullable(),
        intervalSeconds: z.number(),
        error,
      })
      .optional(),
  })
  .meta({ id: 'Subscription' });

export const Subscriptions = z.object({
  subscriptions: z.array(Subscription),
  next: idText.nullable(),
});

export const HubRequest = z
  .object({
    id: idText,
    mode: z.string(),
    topic: z.string(),
    callback: z.string(),
    reason: z.string().optional(),
    createdAt: time,
    state: z.enum(['pending', 'done', 'failed']),
    error,
  })
  .meta({ id: 'HubRequest' });

export const DeadJob = z.object({
  subscription: idText,
  topic: z.string(),
  callback: z.string(),
  attempts: whole,
  createdAt: time,
  error,
});

export const Traffic = z.object({
  uptimeSeconds: z.number(),
  pages: z
    .object({ local: whole, hit: whole, stale: whole, miss: whole })
    .describe('Pages asked of nginx, by who answered.'),
  service: whole.describe('Requests to the public API that reached the service.'),
  ids: z.enum(['number', 'text']).describe('The setting ids, for the page.'),
  publicUrl: z.string(),
  site: z.string().nullable().describe('The setting site.name.'),
});

export const Diagnosis = z.object({
  ok: z.boolean(),
  checks: z.array(
    z.object({
      name: z.string(),
      status: z.enum(STATUSES),
      detail: z.string(),
      remedy: z.string().optional(),
    }),
  ),
});

export const Shedding = z.object({
  fanout: z.boolean().nullable().describe('null while the database does not answer.'),
  fullPosts: z.boolean(),
  hub: z.boolean(),
  writes: z.boolean(),
  onlyHere: z.array(z.string()).describe('The switches that this process could not store yet.'),
});

export const accountState = z.enum(
  Object.values(ACTIONS).flatMap(({ during, after }) => [during, after]),
);

export const Account = z.object({
  id: shownId,
  screenName: z.string().nullable(),
  name: z.string().nullable(),
  protected: z.boolean(),
  state: accountState,
  known: z.boolean().describe('Whether Skein holds anything of this id.'),
});

export const Entry = z.object({
  id: z.string().describe("A user's, a post's, or the key of a group of notifications."),
  screenName: z.string().nullish(),
  name: z.string().nullish(),
  author: z.string().optional(),
  text: z.string().optional(),
  createdAt: time.optional(),
  type: z.string().optional(),
  unread: z.boolean().optional(),
});

export const Explored = z.object({
  user: shownId.nullable(),
  account: Account.nullable().describe('Of user, unless the database does not answer.'),
  channel: z.string().nullable(),
  viewer: shownId.nullable().describe('null is a service.'),
  viewerAccount: Account.nullable().describe('The same, of a viewer who is not the user.'),
  ties: z.array(z.string()).describe('How the viewer stands to the user or the channel.'),
  url: z.string(),
  status: whole.describe("nginx's."),
  cache: z.string().nullable().describe('X-Skein-Cache.'),
  milliseconds: z.number(),
  error,
  entries: z.array(Entry),
  total: whole.nullable(),
  next: idText.nullable(),
});

export const Applied = z.object({ files: z.array(z.string()), changed: z.boolean() });
