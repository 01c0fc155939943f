import { until } from '../../harness/until.js';

export const UPDATE = '/1.1/statuses/update.json';
export const BATCH = '/1.1/statuses/batch.json';
export const ASYNC = { prefer: 'respond-async' };

/** Posts under `Prefer: respond-async`, at the path prefix of the stack if it has one. */
export const queuePost = (stack, as, json, headers) =>
  stack.post(stack.settings.nginx.prefix + UPDATE, { as, json, headers: { ...ASYNC, ...headers } });

export const queueBatch = (stack, posts) =>
  stack.post(stack.settings.nginx.prefix + BATCH, {
    as: 'service',
    json: { posts },
    headers: ASYNC,
  });

export const askOutcome = (stack, reply, as = 'service') =>
  stack.get(new URL(reply.headers.location).pathname, { as });

/** The outcome of a 202, once it is no longer pending. */
export function outcomeOf(stack, reply, as) {
  if (reply.status !== 202) throw new Error(`not queued: ${reply.status} ${reply.text}`);
  return until(async () => {
    const { status, json } = await askOutcome(stack, reply, as);
    return status === 200 && json.state !== 'pending' && json;
  }, 'an outcome');
}

export const brokerOf = async (stack) => (await stack.admin.get('/admin/queue')).json.broker;

/** The counts are null whenever the broker takes over a second to answer. */
export const countsOf = (stack) =>
  until(() => brokerOf(stack).then((report) => report.depth !== null && report), 'the counts');

export const brokerIs = (stack, state) =>
  until(async () => (await brokerOf(stack)).state === state, `the broker to be ${state}`);

export const textsOf = async (stack, author) =>
  (await stack.sql('SELECT text FROM posts WHERE author = ? ORDER BY id', [author])).map(
    ({ text }) => text,
  );
