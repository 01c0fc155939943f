// The state as a set of lines, once from the change feed alone and once from the API.
import assert from 'node:assert/strict';
import { read, wholeTimeline } from '../../harness/social.js';

const pair = ({ user_id, target_id }) => [user_id, target_id];

/** The type that makes a line, the type that ends it, and its values. */
const LINES = [
  ['follow', 'unfollow', pair],
  ['request', 'unrequest', pair],
  ['block', 'unblock', pair],
  ['mute', 'unmute', pair],
  ['post', 'delete', (c) => [c.user_id, c.status_id, c.external_id, c.retweeted_status_id]],
  ['react', 'unreact', (c) => [c.user_id, c.status_id]],
  ['protect', 'unprotect', (c) => [c.user_id]],
  ['channel_follow', 'channel_unfollow', (c) => [c.user_id, c.channel]],
  ['list_create', 'list_destroy', (c) => [c.user_id, c.list_id]],
  ['list_add', 'list_remove', (c) => [c.list_id, c.target_id]],
  ['idlist_add', 'idlist_remove', (c) => [c.owner_id, c.entry_id]],
];

export const MIRRORED_TYPES = LINES.flatMap(([makes, ends]) => [makes, ends]);

const line = (...values) => values.map((value) => value ?? '-').join(' ');

/** Throws on a change that changes nothing, as one that is repeated or out of order would. */
export function stateOfFeed(changes) {
  const lines = new Set();
  for (const change of changes) {
    const [makes, , valuesOf] = LINES.find((types) => types.includes(change.type));
    const text = line(makes, ...valuesOf(change));
    assert.equal(lines.has(text), change.type !== makes, JSON.stringify(change));
    if (!lines.delete(text)) lines.add(text);
  }
  return [...lines].sort();
}

async function linesOf(client, user) {
  const own = { user_id: user };
  const ids = async (as, route, query) =>
    (await read(client, as, route, { ...query, stringify_ids: true })).ids;
  const lines = [];
  for (const [type, found] of Object.entries({
    follow: await ids(user, 'friends/ids', own),
    request: await ids(user, 'friendships/outgoing'),
    block: await ids(user, 'blocks/ids'),
    mute: await ids(user, 'mutes/users/ids'),
    react: await ids('service', 'favorites/list/ids', { ...own, count: 200 }),
    idlist_add: await ids('service', 'idlists/saved/ids', { owner_id: user }),
    channel_follow: (await read(client, user, 'channels/following')).channels,
  })) {
    lines.push(...found.map((id) => line(type, user, id)));
  }
  if ((await read(client, user, 'users/show', own)).protected) lines.push(line('protect', user));
  for (const status of await wholeTimeline(client, 'service', 'statuses/user_timeline', own)) {
    const original = status.retweeted_status?.id_str;
    const external = original ? undefined : status.external_id;
    lines.push(line('post', user, status.id_str, external, original));
  }
  for (const { id_str: list_id } of (await read(client, user, 'lists/ownerships', own)).lists) {
    const { users } = await read(client, user, 'lists/members', { list_id });
    lines.push(line('list_create', user, list_id));
    lines.push(...users.map(({ id_str }) => line('list_add', list_id, id_str)));
  }
  return lines;
}

/** Needs every account open, since a protected one hides the reposts of its posts. */
export const stateOfApi = async (client, users) =>
  (await Promise.all(users.map((user) => linesOf(client, user)))).flat().sort();
