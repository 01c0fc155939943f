import t from 'tap';
import { listen } from '../../delivery/stream/listener.js';
import { fits } from '../../harness/assert.js';
import { follow, whenWarm } from '../../harness/graph.js';
import { act, post, USER_TIMELINE } from '../../harness/posts.js';
import { delayReplication, settled } from '../../harness/sites.js';
import { idsOf, like, pageOf, protect, read, tryRead, unlike } from '../../harness/social.js';
import { startStack, until } from '../../harness/stack.js';

const [first, second] = (await startStack(t, { sites: 2 })).sites;
// Long enough that a read which did not wait for the replica would show it.
delayReplication(second, 100);

t.test("access opens and closes at a replica's site with the write's answer", async (t) => {
  await post(second, 1);
  const query = { user_id: 1 };
  const outcome = (site) => tryRead(site, 2, 'statuses/user_timeline/ids', query);
  for (const site of [second, first]) await whenWarm(site, USER_TIMELINE, { as: 2, query });

  await protect(second, 1);
  t.strictSame(await outcome(second), [403, 179]);
  await settled(first);
  t.strictSame(await outcome(first), [403, 179], 'and at the other site once it has arrived');
  fits(t, (await follow(second, 2, 1)).json, { follow_request_sent: true });
  t.strictSame(await pageOf(second, 1, 'friendships/incoming'), ['2']);
  await act(second, 1, 'friendships/accept', { user_id: 2 });
  t.strictSame(await outcome(second), [200]);
  await act(second, 1, 'followers/destroy', { user_id: 2 });
  t.strictSame(await outcome(second), [403, 179]);

  await follow(second, 3, 1);
  await protect(second, 1, false);
  t.strictSame(await pageOf(second, 2, 'followers/ids', query), ['3']);
  await whenWarm(second, USER_TIMELINE, { as: 2, query });
  await act(second, 1, 'blocks/create', { user_id: 2 });
  t.strictSame(await outcome(second), [403, 136]);
});

t.test('a post that is on its way there can be edited, and both sites show that', async (t) => {
  const id = await post(first, 21);
  const textAt = async (site) => (await read(site, 21, 'statuses/show', { id })).text;
  for (const status of ['second', 'third']) {
    await act(second, 21, 'statuses/edit', { id, status });
    t.equal(await textAt(second), status);
    await settled(first);
    t.equal(await textAt(first), status);
  }
});

t.test('likes and replies are read there at once', async (t) => {
  const id = await post(second, 11);
  t.strictSame(await pageOf(second, 12, 'statuses/favoriters/ids', { id }), []);
  fits(t, await like(second, 12, id), { favorite_count: 1, favorited: true });
  t.strictSame(await pageOf(second, 12, 'statuses/favoriters/ids', { id }), ['12']);
  t.strictSame(idsOf(await read(second, 12, 'favorites/list')), [id]);
  const reply = await post(second, 12, { in_reply_to_status_id: id });
  t.strictSame(idsOf(await read(second, 12, 'statuses/conversation', { id })), [reply, id]);
  fits(t, await unlike(second, 12, id), { favorite_count: 0, favorited: false, reply_count: 1 });
});

t.test('a notification reaches its stream, and a mark holds there at once', async (t) => {
  const id = await post(second, 21);
  const stream = await listen(t, second, 21);
  await like(first, 22, id);
  await until(() => stream.notifications.length === 1, 'the first notification');
  await like(second, 23, id);
  const group = await until(() => stream.notifications[1], 'the second notification');
  fits(t, group, { key: `like:${id}`, count: 2, users: [{ id: 23 }, { id: 22 }], unread: true });
  fits(t, await read(second, 21, 'notifications/list'), { groups: [group], unread_count: 1 });

  const { position } = group;
  t.strictSame(await act(second, 21, 'notifications/mark', { position }), { unread_count: 0 });
  for (const site of [second, first]) {
    fits(t, await read(site, 21, 'notifications/list'), { groups: [{ unread: false }] });
  }
  await act(second, 21, 'mutes/users/create', { user_id: 23 });
  fits(t, await read(second, 21, 'notifications/list'), { groups: [{ users: [{ id: 22 }] }] });
});
