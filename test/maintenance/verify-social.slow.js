// What `skein verify` knows of protection, blocks, reactions, threads, channels and curated lists.
// Each fault is made by hand.
import t from 'tap';
import { channelId } from '../../dist/social/channels/names.js';
import { fits } from '../harness/assert.js';
import { changeFollows, follow, range, whenWarm } from '../harness/graph.js';
import { act, drained, HOME, post, USER_TIMELINE } from '../harness/posts.js';
import { like, pageOf, protect, read, repost, tryRead } from '../harness/social.js';
import { startStack } from '../harness/stack.js';
import { change } from './accounts/actions.js';

const stack = await startStack(t, {
  set: { 'reactions.kinds': 'like,wow', 'timeline.pullAbove': 3 },
});
const FOLLOWERS = '/1.1/followers/ids.json';

async function faultsFound(query) {
  await drained(stack);
  const { result, error } = await stack.job('/admin/verify', { query });
  if (error) throw new Error(error);
  return result.examples
    .map((text) => /^(?:value|list) (\w+:-?\d+)/.exec(text)?.[1] ?? text)
    .sort();
}

/** Nothing is wrong before the damage, and nothing after a repair. */
async function findsAndRepairs(t, damage, faults) {
  t.strictSame(await faultsFound(), [], 'sound at first');
  for (const statement of damage) await stack.sql(statement);
  t.strictSame(await faultsFound(), faults.sort());
  await faultsFound({ repair: true });
  t.strictSame(await faultsFound(), [], 'repaired');
}

async function warmPagesOf(user_id, as) {
  for (const path of [FOLLOWERS, '/1.1/friends/ids.json', USER_TIMELINE]) {
    await whenWarm(stack, path, { as, query: { user_id } });
  }
}

t.test('a protected flag, in heads, an outbox and a profile', async (t) => {
  await follow(stack, 2, 1);
  await post(stack, 1);
  for (const user of [1, 4]) {
    await act(stack, user, 'account/update_profile', { name: 'Named' });
    await warmPagesOf(user, 3);
  }
  // User 4 has no list at all.
  const faults = [1, 4].flatMap((user) => ['F', 'G', 'P', 'U'].map((kind) => `${kind}:${user}`));
  await findsAndRepairs(t, ['UPDATE users SET protected = 1 WHERE id IN (1, 4)'], faults);
  for (const route of ['followers/ids', 'statuses/user_timeline/ids', 'statuses/user_timeline']) {
    t.strictSame(await tryRead(stack, 3, route, { user_id: 1 }), [403, 179], route);
  }
});

t.test("a block, in the blocker's guards and the blocked user's blockers", async (t) => {
  await follow(stack, 12, 10);
  await post(stack, 10);
  await act(stack, 11, 'blocks/create', { user_id: 10 });
  await warmPagesOf(10, 11);
  const damage = [
    'INSERT INTO entries (owner, kind, pos, id, created_ms) ' +
      "SELECT 10, kind, pos, 11, created_ms FROM entries WHERE owner = 11 AND kind = 'B'",
    'REPLACE INTO lists (owner, kind, version, total, oldest_pos, newest_pos, next_pos) ' +
      "VALUES (10, 'B', 1, 1, 2, 2, 3)",
  ];
  await findsAndRepairs(t, damage, ['F:10', 'G:10', 'P:10', 'V:11']);
  for (const route of ['followers/ids', 'statuses/user_timeline/ids']) {
    t.strictSame(await tryRead(stack, 11, route, { user_id: 10 }), [403, 136], route);
  }
});

t.test("the origin of an outbox's repost", async (t) => {
  const id = await repost(stack, 16, await post(stack, 15));
  await whenWarm(stack, USER_TIMELINE, { query: { user_id: 16 } });
  await findsAndRepairs(t, [`UPDATE timelines SET origin = 17 WHERE id = ${id}`], ['P:16']);
});

t.test('counts of replies, reposts and reactions', async (t) => {
  const ids = [await post(stack, 20), await post(stack, 20)];
  for (const id of ids) {
    for (const user of [21, 22, 23]) {
      await post(stack, user, { in_reply_to_status_id: id });
      await Promise.all([like(stack, user, id), like(stack, user, id, 'wow')]);
      await repost(stack, user, id);
    }
  }
  await change(stack, 'suspend', 23);
  const likers = () => pageOf(stack, 20, 'statuses/favoriters/ids', { id: ids[1] });
  t.strictSame(await likers(), ['22', '21']);
  const damage = [
    `UPDATE lists SET total = 7 WHERE owner = ${ids[0]} OR owner = 21 AND kind = 'Ylike'`,
    `DELETE FROM lists WHERE owner = ${ids[1]}`,
  ];
  const faults = ids.flatMap((id) => ['R', 'T', 'Llike', 'Lwow'].map((kind) => `${kind}:${id}`));
  await findsAndRepairs(t, damage, [...faults, 'Ylike:21', `Cp:${ids[1]}`]);
  const status = { reply_count: 2, retweet_count: 2, favorite_count: 2, reactions: { wow: 2 } };
  fits(t, await read(stack, 20, 'statuses/lookup', { id: ids.join() }), [status, status]);
  await like(stack, 24, ids[1]);
  await change(stack, 'restore', 23);
  t.strictSame(await likers(), ['24', '23', '22', '21']);
  t.strictSame(await faultsFound(), []);
});

t.test('a request and a hidden repost across a block', async (t) => {
  const id = await post(stack, 30);
  await repost(stack, 31, id);
  await protect(stack, 30);
  await follow(stack, 31, 30);
  await act(stack, 30, 'blocks/create', { user_id: 32 });
  await stack.cache('flush_all');
  const damage = [
    "UPDATE entries SET id = 31 WHERE owner = 30 AND kind IN ('B', 'K')",
    ...['entries', 'lists'].map(
      (table) => `UPDATE ${table} SET owner = 31 WHERE owner = 32 AND kind = 'K'`,
    ),
  ];
  const faults = ['reposts', 'requests'].map((verb) => `user 31 ${verb} user 30 across a block`);
  await findsAndRepairs(t, damage, faults);
  t.strictSame(await pageOf(stack, 30, 'friendships/incoming'), []);
  t.equal((await read(stack, 30, 'statuses/show', { id })).retweet_count, 0);
});

const join = (as, channel) => act(stack, as, 'channels/follow', { channel });
const inChannel = (as, channel) => pageOf(stack, as, 'channels/timeline/ids', { channel });

t.test("a channel's counts, wrong or lost", async (t) => {
  const tags = ['tag:wrong', 'tag:lost'];
  const [wrong, lost] = tags.map(channelId);
  for (const tag of tags) await join(40, tag);
  await post(stack, 41, { channels: tags.join() });
  const damage = [
    `UPDATE lists SET total = 7 WHERE owner IN (${wrong}, -${wrong})`,
    `DELETE FROM lists WHERE owner IN (${lost}, -${lost})`,
  ];
  await findsAndRepairs(
    t,
    damage,
    [wrong, lost].flatMap((id) => [`P:-${id}`, `J:${id}`]),
  );
  for (const channel of tags) {
    fits(t, await read(stack, 40, 'channels/show', { channel }), {
      followers_count: 1,
      statuses_count: 1,
    });
  }
  const next = await post(stack, 41, { status: '#lost' });
  t.equal((await inChannel(40, 'tag:lost'))[0], next);
  t.strictSame(await faultsFound(), []);
});

t.test("a channel's outbox, and the inbox that it is pushed to", async (t) => {
  await join(45, 'tag:pushed');
  for (const user of range(45, 5)) await join(user, 'tag:pulled');
  for (const user of [45, 46]) await whenWarm(stack, HOME, { as: user });
  const kept = await post(stack, 50, { status: '#pushed #pulled' });
  const id = await post(stack, 50, { status: '#pushed #pulled', channels_only: true });
  await drained(stack);
  const tags = ['tag:pushed', 'tag:pulled'];
  for (const tag of tags) t.strictSame(await inChannel(45, tag), [id, kept]);
  for (const user of [45, 46]) await whenWarm(stack, HOME, { as: user });
  const damage = [`UPDATE timelines SET external_id = 5 WHERE owner < 0 AND id = ${id}`];
  await findsAndRepairs(t, damage, ['I:45', ...tags.map((tag) => `P:-${channelId(tag)}`)]);
});

t.test("an inbox's followed users, unless they are too many to be listed", async (t) => {
  await follow(stack, 55, 56);
  await changeFollows(
    stack,
    range(10_000, 4097).map((id) => [57, id]),
  );
  for (const user of [55, 57]) await whenWarm(stack, HOME, { as: user });
  const damage = ["UPDATE entries SET id = 58 WHERE owner = 55 AND kind = 'G'"];
  await findsAndRepairs(t, damage, ['I:55']);
});

t.test('those whom a viewer hides', async (t) => {
  const id = await post(stack, 61, { status: '#hiding' });
  await act(stack, 60, 'mutes/users/create', { user_id: 61 });
  t.strictSame(await inChannel(60, 'tag:hiding'), []);
  await findsAndRepairs(
    t,
    ["UPDATE entries SET id = 62 WHERE owner = 60 AND kind = 'M'"],
    ['W:60'],
  );
  t.strictSame(await inChannel(60, 'tag:hiding'), [id]);
});

t.test("a curated list's row, changed or gone", async (t) => {
  const ids = [];
  for (const name of ['empty', 'peopled', 'gone']) {
    const { id_str: list_id } = await act(stack, 65, 'lists/create', { name, mode: 'public' });
    if (name !== 'empty') await act(stack, 65, 'lists/members/create', { list_id, user_id: 66 });
    await read(stack, 67, 'lists/show', { list_id });
    ids.push(list_id);
  }
  const damage = [
    'UPDATE curated_lists SET is_public = 0',
    "DELETE FROM curated_lists WHERE name = 'gone'",
  ];
  await findsAndRepairs(
    t,
    damage,
    ids.map((id) => `Z:${id}`),
  );
  for (const list_id of ids)
    t.strictSame(await tryRead(stack, 67, 'lists/show', { list_id }), [404, 34]);
});
