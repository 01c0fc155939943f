import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { startStack, until } from '../../harness/stack.js';

export const startHub = (t, set = {}) =>
  startStack(t, { set: { 'hub.allowAddresses': '127.0.0.1', ...set } });

/** A server on loopback, closed at teardown. Gives its URL. */
export async function serve(t, handler, host = '127.0.0.1') {
  const server = createServer(handler);
  await once(server.listen(0, host), 'listening');
  t.teardown(() => server.close().closeAllConnections());
  return `http://${host}:${server.address().port}`;
}

export const feedOf = (stack, user, format = 'atom') => `${stack.url}/feeds/${user}.${format}`;

export const hubCounts = async (stack) => (await stack.admin.get('/admin/queue')).json.hub;

/** Once nothing is left to verify or to deliver. */
export const quiet = (stack) =>
  until(async () => {
    const { pending, behind, unverified } = await hubCounts(stack);
    return pending + behind + unverified === 0;
  }, 'the hub to finish');

export const subscriptionsTo = async (stack, topic) =>
  (await stack.admin.get('/admin/hub/subscriptions', { query: { topic } })).json.subscriptions;

/**
 * A subscriber that keeps its `gets` and `posts`. Set `onGet` or `onPost` to answer otherwise than
 * with the challenge and 204.
 */
export async function startSubscriber(t, stack, topic, path = '/callback') {
  const subscriber = {
    gets: [],
    posts: [],
    onGet: (response, query) => response.end(query.get('hub.challenge') ?? ''),
    onPost: (response) => response.writeHead(204).end(),

    ask(values = {}) {
      const all = { mode: 'subscribe', topic, callback: subscriber.callback, ...values };
      const form = Object.entries(all).map(([name, value]) => [`hub.${name}`, value]);
      return stack.post('/hub', { form: Object.fromEntries(form) });
    },

    /** Asks, and waits until the hub has acted on the callback's answer. */
    async subscribe(values) {
      const { status, text } = await subscriber.ask(values);
      if (status !== 202) throw new Error(`the hub answered ${status}: ${text}`);
      await until(async () => (await hubCounts(stack)).unverified === 0, 'verification');
      return subscriber;
    },

    received: (count) => until(() => subscriber.posts[count - 1], `delivery number ${count}`),

    /** Every word of the form `#word` that was delivered, in order. */
    tags: () => subscriber.posts.flatMap(({ text }) => [...new Set(text.match(/#[a-z]+/g))]),
  };
  const origin = await serve(t, async (request, response) => {
    const { url, headers, method } = request;
    if (method === 'GET') {
      const query = new URL(url, origin).searchParams;
      subscriber.gets.push({ url, ...Object.fromEntries(query) });
      return subscriber.onGet(response, query);
    }
    const body = await buffer(request);
    subscriber.posts.push({ url, headers, body, text: body.toString() });
    subscriber.onPost(response, body.toString());
  });
  return Object.assign(subscriber, { callback: origin + path });
}

export const subscribed = async (t, stack, topic, values) =>
  (await startSubscriber(t, stack, topic)).subscribe(values);
