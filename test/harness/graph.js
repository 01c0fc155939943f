import assert from 'node:assert/strict';
import { until } from './until.js';

export const range = (first, count) => Array.from({ length: count }, (_, index) => first + index);

export function succeeded(reply) {
  assert.equal(reply.status, 200, reply.text);
  return reply;
}

/** Whether the module, and not the service, gave this reply. */
export const fromModule = (reply) => ['hit', 'local'].includes(reply.headers['x-skein-cache']);

/** Repeats a read until the module answers it. */
export const whenWarm = (stack, path, options) =>
  until(async () => {
    const reply = await stack.get(path, options);
    return fromModule(reply) && reply;
  }, `the module to answer ${path}`);

/** Applies [source, target] pairs in order, through the batch route. */
export async function changeFollows(stack, pairs, action = 'create') {
  for (let start = 0; start < pairs.length; start += 1000) {
    const changes = pairs
      .slice(start, start + 1000)
      .map(([source_id, target_id]) => ({ action, source_id, target_id }));
    succeeded(
      await stack.post('/1.1/friendships/batch.json', { as: 'service', json: { changes } }),
    );
  }
}

export const addFollowers = (stack, target, sources, action) =>
  changeFollows(
    stack,
    sources.map((source) => [source, target]),
    action,
  );

export const removeFollowers = (stack, target, sources) =>
  addFollowers(stack, target, sources, 'destroy');

export const follow = async (stack, as, user_id) =>
  succeeded(await stack.post('/1.1/friendships/create.json', { as, form: { user_id } }));

export const unfollow = async (stack, as, user_id) =>
  succeeded(await stack.post('/1.1/friendships/destroy.json', { as, form: { user_id } }));

/** Every page of a cursor-paged route, with ids as strings. */
export async function allPages(client, path, { query, ...options } = {}) {
  const pages = [];
  for (let cursor = -1; cursor !== 0; cursor = pages.at(-1).next_cursor) {
    const page = { ...options, query: { ...query, cursor, stringify_ids: true } };
    pages.push(succeeded(await client.get(path, page)).json);
  }
  return pages;
}

export const allIds = async (client, path, options) =>
  (await allPages(client, path, options)).flatMap((page) => page.ids);

export const followersOf = (client, user_id, count) =>
  allIds(client, '/1.1/followers/ids.json', { query: { user_id, count } });

export const friendsOf = (client, user_id, count) =>
  allIds(client, '/1.1/friends/ids.json', { query: { user_id, count } });
