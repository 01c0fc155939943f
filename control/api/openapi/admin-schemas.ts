import { INTAKE_STATES } from '../../delivery/broker/intake.js';
import {
  about,
  anyObject,
  choice,
  flag,
  id,
  list,
  number,
  object,
  orNull,
  text,
  time,
  whole,
} from './shapes.js';

const figures = {
  'hitRate?': orNull(number),
  'hits?': whole,
  'misses?': whole,
  'evictions?': whole,
  'items?': whole,
  'usedBytes?': whole,
  'limitBytes?': whole,
};
const node = object({
  address: text,
  status: text,
  weight: whole,
  pool: text,
  'error?': text,
  ...figures,
});
const pool = object({ nodes: list(text), shared: flag, neededBytes: whole, ...figures });

const delivery = object({
  state: choice('pending', 'dead'),
  attempts: whole,
  createdAt: orNull(time),
  retryAt: orNull(time),
  error: orNull(text),
});

export const adminSchemas = {
  Job: object({
    id: text,
    type: text,
    state: choice('running', 'done', 'failed'),
    progress: anyObject,
    result: orNull(anyObject),
    error: orNull(text),
  }),
  Cache: object({
    replicas: whole,
    nodes: list(node),
    pools: object({ graph: pool, timelines: pool }),
    advice: list(text),
    hottest: list(text),
  }),
  Queue: object({
    pending: whole,
    lagSeconds: number,
    paused: flag,
    watermark: id,
    worker: orNull(text),
    error: orNull(text),
    dead: whole,
    'broker?': object({
      state: choice(...INTAKE_STATES),
      queue: orNull(text),
      depth: orNull(whole),
      workers: orNull(whole),
      unreadable: orNull(whole),
    }),
    hub: object({
      pending: whole,
      dead: whole,
      behind: whole,
      unverified: whole,
      subscriptions: whole,
    }),
  }),
  Subscription: object({
    id,
    topic: text,
    callback: text,
    signature: orNull(text),
    expiresAt: time,
    delivered: whole,
    failed: whole,
    pending: whole,
    dead: whole,
    last: orNull(object({ at: orNull(time), status: orNull(whole), error: orNull(text) })),
    'jobs?': about(list(delivery), 'Only when one subscription is asked for, as is poll.'),
    'poll?': object({
      lastAt: orNull(time),
      nextAt: orNull(time),
      intervalSeconds: number,
      error: orNull(text),
    }),
  }),
  HubRequest: object({
    id,
    mode: text,
    topic: text,
    callback: text,
    'reason?': text,
    createdAt: time,
    state: choice('pending', 'done', 'failed'),
    error: orNull(text),
  }),
};
