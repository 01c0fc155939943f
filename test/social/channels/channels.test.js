import t from 'tap';
import { listen } from '../../delivery/stream/listener.js';
import { fits } from '../../harness/assert.js';
import { follow, unfollow, whenWarm } from '../../harness/graph.js';
import { act, drained, HOME, homeOf, pauseQueue, post, resumeQueue } from '../../harness/posts.js';
import {
  groupsOf,
  idsOf,
  like,
  pageOf,
  protect,
  read,
  tryAct,
  tryRead,
} from '../../harness/social.js';
import { startStack, until } from '../../harness/stack.js';

const stack = await startStack(t, {
  set: { reads: 'public', writes: 'token', 'timeline.pullAbove': 3 },
});

const join = (as, channel) => act(stack, as, 'channels/follow', { channel });
const leave = (as, channel) => act(stack, as, 'channels/unfollow', { channel });
const update = (channel, closed) =>
  tryAct(stack, 'service', 'channels/update', { channel, closed });
const admit = (user, channel) =>
  stack.post('/1.1/channels/follow.json', {
    as: 'service',
    headers: { 'x-skein-user': user },
    form: { channel },
  });
const say = (as, status, more) => post(stack, as, { status, ...more });
const job = async (path) => fits(t, await stack.job(`/admin/${path}`), { state: 'done' });

async function timeline(as, channel) {
  const ids = await pageOf(stack, as, 'channels/timeline/ids', { channel });
  t.strictSame(idsOf(await read(stack, as, 'channels/timeline', { channel })), ids);
  return ids;
}

/** The same from the module's inbox as from a new one. */
async function home(as) {
  await drained(stack);
  const { ids } = (await whenWarm(stack, HOME, { as })).json;
  t.strictSame(await homeOf(stack, as), ids);
  return ids;
}

for (const [mode, others] of [
  ['pushed', []],
  ['pulled', [901, 902, 903, 904]],
]) {
  t.test(`a post is in a home once, while any way holds, from a ${mode} channel`, async (t) => {
    const [reader, author, stranger] = mode === 'pushed' ? [1, 2, 3] : [4, 5, 6];
    const [tag, second] = [`tag:${mode}`, `tag:${mode}2`];
    const old = await say(stranger, `#${mode.toUpperCase()}`);
    for (const other of others) await join(other, tag);
    t.strictSame(await home(reader), []);
    fits(t, await join(reader, tag), { channel: tag, following: true, statuses_count: 1 });
    t.strictSame(await homeOf(stack, reader), [old], 'history comes at once');
    await join(reader, second);
    await follow(stack, reader, author);
    await home(reader);
    const listener = await listen(t, stack, reader);

    const thrice = await say(author, `#${mode} #${mode}2`);
    const only = await say(author, 'aside', { channels: tag, channels_only: true });
    t.strictSame(await home(reader), [only, thrice, old]);
    await listener.receives(only);
    t.strictSame(listener.posts, [thrice, only]);
    fits(t, listener.statuses, [
      { channels: [tag, second] },
      { channels: [tag], user: { statuses_count: 1 } },
    ]);
    t.strictSame(await pageOf(stack, 9, 'statuses/user_timeline/ids', { user_id: author }), [
      thrice,
    ]);
    fits(t, await read(stack, 9, 'users/show', { user_id: reader }), { friends_count: 1 });
    fits(t, await read(stack, reader, 'channels/following'), {
      channels: [second, tag],
      next_cursor: 0,
    });

    await act(stack, stranger, 'statuses/destroy', { id: old });
    t.strictSame(
      [await home(reader), await timeline(9, tag)],
      [
        [only, thrice],
        [only, thrice],
      ],
    );
    await until(() => listener.deletes.includes(old), 'the delete');
    await leave(reader, tag);
    await unfollow(stack, reader, author);
    t.strictSame(await homeOf(stack, reader), [thrice]);
    await leave(reader, second);
    t.strictSame(await homeOf(stack, reader), []);
    fits(t, await read(stack, 9, 'channels/show', { channel: tag }), {
      followers_count: others.length,
      statuses_count: 2,
    });
  });
}

t.test('blocks, mutes, protection and suspension apply in a channel', async (t) => {
  const tag = 'tag:mixed';
  await join(10, tag);
  const [kept, muted, blocking, closed, suspended] = [
    await say(11, '#mixed'),
    await say(12, '#mixed'),
    await say(13, '#mixed'),
    await say(14, '#mixed', { channels_only: true }),
    await say(15, '#mixed', { channels_only: true }),
  ];
  await home(10);
  await act(stack, 10, 'mutes/users/create', { user_id: 12 });
  await act(stack, 13, 'blocks/create', { user_id: 10 });
  await home(10);
  const listener = await listen(t, stack, 10);
  await pauseQueue(stack);
  const held = await say(14, '#mixed');
  await protect(stack, 14);
  t.strictSame(await timeline(undefined, tag), [suspended, blocking, muted, kept]);
  await resumeQueue(stack);
  const [later, doomed] = [await say(14, '#mixed'), await say(14, '#mixed')];
  await act(stack, 14, 'statuses/destroy', { id: doomed });
  await job('users/15/suspend');
  const last = await say(11, '#mixed');
  t.strictSame(
    [await timeline(10, tag), await home(10)],
    [
      [last, kept],
      [last, kept],
    ],
  );
  await listener.receives(last);
  t.strictSame([listener.posts, listener.deletes], [[last], []]);

  await protect(stack, 14, false);
  await job('users/15/restore');
  t.strictSame(await home(10), [last, later, held, suspended, closed, kept]);
  await job('users/15/erase');
  fits(t, await read(stack, 9, 'channels/show', { channel: tag }), { statuses_count: 7 });
  t.strictSame(await stack.sql('SELECT 1 FROM timelines WHERE origin = 15 OR owner = 15'), []);
  fits(t, (await stack.job('/admin/verify')).result, { wrongCounts: 0, wrongValues: 0 });
});

t.test('only a service brings a channel into being', async (t) => {
  const channel = 'film:Up';
  for (const route of ['show', 'timeline', 'followers/ids']) {
    t.strictSame(await tryRead(stack, 20, `channels/${route}`, { channel }), [404, 34]);
  }
  t.strictSame(await tryAct(stack, 20, 'channels/follow', { channel }), [404, 34]);
  t.strictSame(
    await tryAct(stack, 20, 'statuses/update', { status: 'a', channels: channel }),
    [404, 34],
  );
  t.strictSame(await tryAct(stack, 20, 'channels/update', { channel }), [403, 220]);
  t.strictSame(await timeline(20, 'tag:unused'), []);
  await admit(21, channel);
  t.strictSame(await timeline(21, channel), []);
  const id = await say(20, 'a', { channels: channel });
  t.strictSame(
    [await home(21), await pageOf(stack, 9, 'channels/followers/ids', { channel })],
    [[id], ['21']],
  );
  t.strictSame(
    [await update(channel, true), await update(channel, false), await update('tag:unused', true)],
    [[409, 120], [200], [409, 120]],
  );
  for (const form of [
    { channels: 'nameless' },
    { channels_only: true },
    { channels: Array(11).fill('tag:a').join() },
  ]) {
    t.strictSame(await tryAct(stack, 20, 'statuses/update', { status: 'a', ...form }), [400, 44]);
  }
});

t.test('a closed channel is for its followers alone', async (t) => {
  const channel = 'group:12';
  await update(channel, true);
  for (const member of [30, 31]) await admit(member, channel);
  await act(stack, 31, 'account/update_profile', { screen_name: 'inside' });
  await act(stack, 32, 'account/update_profile', { screen_name: 'outside' });
  await follow(stack, 32, 30);
  await protect(stack, 30);
  const outsider = await listen(t, stack, 32);
  const root = await say(30, '#secret @inside @outside', { channels: channel });
  const reply = await say(31, '#secret too', { in_reply_to_status_id: root, external_id: 5 });
  fits(t, await like(stack, 31, root), { channels: [channel], user: { statuses_count: 0 } });
  t.strictSame(
    [await timeline(31, channel), await home(31)],
    [
      [reply, root],
      [reply, root],
    ],
  );
  t.strictSame(await pageOf(stack, 31, 'statuses/conversation/ids', { id: reply }), [reply, root]);
  t.strictSame(await groupsOf(stack, 31), [[`mention:${root}`, 1, [30]]]);
  t.strictSame(await tryAct(stack, 31, 'statuses/retweet', { id: reply }), [403, 179]);
  for (const form of [
    { channels: `${channel},tag:a` },
    { channels: 'tag:a', in_reply_to_status_id: root },
  ]) {
    t.strictSame(await tryAct(stack, 31, 'statuses/update', { status: 'a', ...form }), [400, 44]);
  }

  async function isOutside(as) {
    for (const route of ['show', 'timeline', 'timeline/ids', 'followers/ids']) {
      t.strictSame(await tryRead(stack, as, `channels/${route}`, { channel }), [403, 179]);
    }
    for (const route of ['show', 'replies', 'conversation', 'favoriters/ids']) {
      t.strictSame(await tryRead(stack, as, `statuses/${route}`, { id: reply }), [403, 179]);
    }
    t.strictSame(await tryAct(stack, as, 'channels/follow', { channel }), [403, 179]);
    t.strictSame(await tryAct(stack, as, 'favorites/create', { id: root }), [403, 179]);
    for (const form of [{ channels: channel }, { in_reply_to_status_id: root }]) {
      t.strictSame(
        await tryAct(stack, as, 'statuses/update', { status: 'a', ...form }),
        [403, 179],
      );
    }
    t.strictSame(await read(stack, as, 'statuses/lookup', { id: `${root},${reply}` }), []);
    for (const route of [
      'statuses/home_timeline',
      'statuses/mentions_timeline',
      'favorites/list',
    ]) {
      t.strictSame(await pageOf(stack, as, `${route}/ids`), []);
    }
    t.strictSame(
      [await timeline(as, 'tag:secret'), await read(stack, as, 'notifications/unread')],
      [[], { unread_count: 0 }],
    );
  }
  await isOutside(32);
  t.strictSame(await leave(31, channel), { channel, closed: true, following: false });
  await isOutside(31);
  t.strictSame(await tryAct(stack, 31, 'statuses/update', { external_id: 5 }), [403, 179]);
  await act(stack, 33, 'blocks/create', { user_id: 30 });
  await isOutside(33);
  await admit(32, channel);
  t.strictSame(await groupsOf(stack, 32), [[`mention:${root}`, 1, [30]]]);
  const welcome = await say(30, 'hi', { channels: channel });
  await outsider.receives(welcome);
  t.equal(outsider.posts.includes(reply), false);
  t.strictSame(await act(stack, 31, 'statuses/destroy', { id: reply }), {
    id: Number(reply),
    id_str: reply,
  });
  await job('users/30/suspend');
  await job('users/30/restore');
  t.strictSame(await timeline(32, channel), [welcome, root]);
  const last = await say(32, 'bye', { in_reply_to_status_id: root });
  await act(stack, 30, 'statuses/destroy', { id: root });
  t.strictSame(await pageOf(stack, 32, 'statuses/conversation/ids', { id: root }), [last]);
  t.strictSame(await tryRead(stack, 31, 'statuses/conversation', { id: root }), [404, 144]);
});

t.test('a repeat of a deleted post answers as before', async (t) => {
  const form = { status: '#again', in_reply_to_status_id: await say(35, 'hi') };
  const send = async () =>
    (
      await stack.post('/1.1/statuses/update.json', {
        as: 36,
        form,
        headers: { 'idempotency-key': 'k' },
      })
    ).json;
  const first = await send();
  await act(stack, 36, 'statuses/destroy', { id: first.id_str });
  t.strictSame({ ...(await send()), user: first.user }, first);
});

t.test('the tagging job tags what was stored before, once', async (t) => {
  const ids = [];
  for (const as of [40, 41, 42]) ids.unshift(await say(as, 'plain'));
  await stack.sql(`UPDATE posts SET text = '#Before' WHERE id IN (${ids})`);
  await protect(stack, 41);
  await job('users/42/suspend');
  await join(43, 'tag:before');
  await home(43);
  await read(stack, 9, 'statuses/show', { id: ids[2] });
  t.strictSame((await stack.job('/admin/channels/tag')).result, { tagged: 3 });
  t.strictSame(await home(43), [ids[2]]);
  fits(t, await read(stack, 9, 'statuses/show', { id: ids[2] }), { channels: ['tag:before'] });
  await protect(stack, 41, false);
  await job('users/42/restore');
  t.strictSame(await timeline(9, 'tag:before'), ids);
  await stack.sql('UPDATE log_head SET tagged_id = -1');
  t.strictSame((await stack.job('/admin/channels/tag')).result, { tagged: 0 });
});
