import assert from 'node:assert/strict';
import { succeeded } from './graph.js';
import { act, drained } from './posts.js';

/** Gets `/1.1/ROUTE.json`, and gives the JSON of a successful reply. */
export const read = async (client, as, route, query) =>
  succeeded(await client.get(`/1.1/${route}.json`, { as, query })).json;

/** A reply's status, and its error code if it has one. */
export const outcomeOf = ({ status, json }) =>
  json?.errors ? [status, json.errors[0].code] : [status];

export const tryRead = async (client, as, route, query) =>
  outcomeOf(await client.get(`/1.1/${route}.json`, { as, query }));

export const tryAct = async (client, as, route, form) =>
  outcomeOf(await client.post(`/1.1/${route}.json`, { as, form }));

/** The options of a request that a service makes for a user. */
export const actingFor = (user) => ({ as: 'service', headers: { 'x-skein-user': user } });

export const idsOf = (objects) => objects.map(({ id_str }) => id_str);

export const protect = (client, as, on = true) =>
  act(client, as, 'account/update_profile', { protected: on });

/** Makes the user a follower, as only a service can of a closed channel. */
export const admit = async (client, user, channel) =>
  succeeded(
    await client.post('/1.1/channels/follow.json', {
      as: 'service',
      headers: { 'x-skein-user': user },
      form: { channel },
    }),
  );

export const like = (client, as, id, kind) => act(client, as, 'favorites/create', { id, kind });

export const unlike = (client, as, id, kind) => act(client, as, 'favorites/destroy', { id, kind });

export const repost = async (client, as, id) =>
  (await act(client, as, 'statuses/retweet', { id })).id_str;

/** The ids of a first page, as strings. */
export const pageOf = async (client, as, route, query) =>
  (await read(client, as, route, { ...query, stringify_ids: true })).ids;

/** A user's groups as [key, count, users], once the notifier has caught up. */
export async function groupsOf(stack, as, query) {
  await drained(stack);
  const { groups } = await read(stack, as, 'notifications/list', query);
  return groups.map(({ key, count, users }) => [
    key.replace(/:\d{4}-\d\d-\d\d$/, ''),
    count,
    users.map(({ id }) => id),
  ]);
}

/** Every status of a timeline, newest first. */
export async function wholeTimeline(client, as, route, query) {
  const statuses = [];
  for (let max_id; ; max_id = BigInt(statuses.at(-1).id_str) - 1n) {
    const page = await read(client, as, route, { ...query, count: 200, max_id });
    statuses.push(...page);
    if (page.length < 200) return statuses;
  }
}

/** Every group of a user's, from pages that must be full. */
export async function wholeNotifications(client, as, { count = 100, types } = {}) {
  const groups = [];
  for (let cursor; cursor !== '0';) {
    const page = await read(client, as, 'notifications/list', { count, types, cursor });
    groups.push(...page.groups);
    cursor = page.next_cursor_str;
    if (cursor !== '0') assert.equal(page.groups.length, count, 'a page of groups is short');
  }
  return groups;
}
