import t from 'tap';
import { listen } from '../../delivery/stream/listener.js';
import { fits } from '../../harness/assert.js';
import { allIds, follow, range } from '../../harness/graph.js';
import { act, drained, post } from '../../harness/posts.js';
import {
  idsOf,
  like,
  pageOf,
  protect,
  read,
  repost,
  tryAct,
  tryRead,
  unlike,
} from '../../harness/social.js';
import { startStack } from '../../harness/stack.js';

const stack = await startStack(t, {
  set: { reads: 'public', writes: 'token', 'reactions.kinds': 'wow,top_10' },
});

const show = (as, id) => read(stack, as, 'statuses/show', { id });
const likers = (id, kind) => pageOf(stack, 'service', 'statuses/favoriters/ids', { id, kind });
const reposters = (id) => pageOf(stack, 'service', 'statuses/retweeters/ids', { id });
const liked = (as, user_id, more) => pageOf(stack, as, 'favorites/list/ids', { user_id, ...more });
const job = async (user, action) =>
  fits(t, await stack.job(`/admin/users/${user}/${action}`), { state: 'done' });
const rowsOf = (id) =>
  stack.sql(
    `SELECT kind FROM entries WHERE owner = ${id} OR id = ${id} UNION ` +
      `SELECT kind FROM hidden_entries WHERE owner = ${id} OR id = ${id}`,
  );

t.test('a status has its counts, and the flags of its viewer', async (t) => {
  const id = await post(stack, 1, { external_id: 77 });
  const repeated = await repost(stack, 4, id);
  fits(t, await like(stack, 2, id), { id_str: id, favorite_count: 1, favorited: true });
  fits(t, await like(stack, 2, id), { favorite_count: 1 });
  fits(t, await like(stack, 3, repeated), { id_str: id, favorite_count: 2 });
  await act(stack, 2, 'favorites/create', { external_id: 77, kind: 'wow' });
  await post(stack, 5, { in_reply_to_status_id: id });

  const counts = { favorite_count: 2, retweet_count: 1, reply_count: 1 };
  fits(t, await show(2, id), {
    ...counts,
    favorited: true,
    retweeted: false,
    own_reactions: ['wow'],
  });
  fits(t, await show(4, id), { ...counts, favorited: false, retweeted: true, own_reactions: [] });
  t.strictSame((await show(undefined, id)).reactions, { wow: 1 });
  fits(t, await show(3, repeated), {
    favorite_count: 2,
    favorited: true,
    reply_count: 0,
    retweeted_status: { ...counts, favorited: true },
  });
  t.strictSame(
    [await likers(repeated), await likers(id, 'wow'), await reposters(id)],
    [['3', '2'], ['2'], ['4']],
  );
  fits(t, await read(stack, 9, 'favorites/list/ids', { user_id: 2, kind: 'wow' }), {
    ids: [id],
    external_ids: ['77'],
  });

  fits(t, await unlike(stack, 2, id), {
    favorite_count: 1,
    favorited: false,
    own_reactions: ['wow'],
  });
  fits(t, await act(stack, 4, 'statuses/unretweet', { id }), {
    retweet_count: 0,
    retweeted: false,
  });
});

t.test('bad input names its cause', async (t) => {
  const id = await post(stack, 1);
  const reply = await stack.post('/1.1/favorites/create.json', {
    as: 2,
    form: { id, kind: "a'b" },
  });
  fits(t, reply.json.errors, [{ code: 44, message: /like, wow, top_10/ }]);
  t.strictSame(await tryAct(stack, 2, 'favorites/create', {}), [400, 38]);
  t.strictSame(await tryAct(stack, 2, 'favorites/create', { id: 404 }), [404, 144]);
  t.strictSame(await tryRead(stack, 2, 'statuses/favoriters/ids', { id: 404 }), [404, 144]);
});

t.test('racing likes and unlikes leave the count equal to its list', async (t) => {
  const id = await post(stack, 10);
  const users = range(1000, 120);
  await Promise.all(users.flatMap((as) => [like(stack, as, id), like(stack, as, id)]));
  await Promise.all(
    users.slice(0, 40).flatMap((as) => [unlike(stack, as, id), like(stack, as + 120, id)]),
  );
  const all = await allIds(stack, '/1.1/statuses/favoriters/ids.json', {
    query: { id, count: 50 },
  });
  t.strictSame(all.map(Number).sort(), range(1040, 120));
  fits(t, await show(1040, id), { favorite_count: 120, favorited: true });

  await act(stack, 10, 'statuses/destroy', { id });
  t.strictSame(await liked(1040, 1040), []);
  await drained(stack);
  t.strictSame(await rowsOf(id), []);
});

t.test('reacting needs the right to see, and undoing does not', async (t) => {
  const [id, open] = [await post(stack, 20), await post(stack, 23)];
  for (const one of [id, open]) await like(stack, 21, one);
  await repost(stack, 21, id);
  await like(stack, 22, id);
  await protect(stack, 20);
  t.strictSame(await tryAct(stack, 24, 'favorites/create', { id }), [403, 179]);
  t.strictSame(await tryRead(stack, 21, 'statuses/favoriters/ids', { id }), [403, 179]);
  t.strictSame([await liked(21, 21), await liked(20, 21)], [[open], [open, id]]);
  t.strictSame(await tryRead(stack, 21, 'favorites/list', { user_id: 20 }), [403, 179]);
  for (const route of ['favorites/destroy', 'statuses/unretweet']) {
    t.strictSame(await act(stack, 21, route, { id }), { id: Number(id), id_str: id });
  }
  fits(t, await show(20, id), { favorite_count: 1, retweet_count: 0 });

  await act(stack, 25, 'blocks/create', { user_id: 23 });
  await act(stack, 23, 'blocks/create', { user_id: 26 });
  for (const as of [25, 26])
    t.strictSame(await tryAct(stack, as, 'favorites/create', { id: open }), [403, 136]);
});

t.test('counts follow a suspension, a restoration and an erasure', async (t) => {
  const [id, own] = [await post(stack, 30), await post(stack, 32)];
  for (const as of [31, 32, 33]) {
    for (const kind of ['like', 'wow', 'top_10']) await like(stack, as, id, kind);
    await repost(stack, as, id);
    await post(stack, as, { in_reply_to_status_id: id });
  }
  await like(stack, 31, own);
  await repost(stack, 31, own);
  const holds = async (users, likes) => {
    const n = users.length;
    const counts = { favorite_count: n, retweet_count: n, reply_count: n };
    fits(t, await show(30, id), { ...counts, reactions: { wow: n, top_10: n } });
    t.strictSame(
      [await likers(id), await likers(id, 'wow'), await reposters(id)],
      [users, users, users],
    );
    const replies = await read(stack, 30, 'statuses/replies', { id });
    t.strictSame(idsOf(replies.map(({ user }) => user)), users);
    t.strictSame(await liked(31, 31), likes);
  };
  await job(32, 'suspend');
  await holds(['33', '31'], [id]);
  t.strictSame(await tryAct(stack, 32, 'favorites/destroy', { id }), [403, 64]);
  await job(32, 'restore');
  await holds(['33', '32', '31'], [own, id]);
  await job(32, 'erase');
  await holds(['33', '31'], [id]);
  t.strictSame([await rowsOf(32), await rowsOf(own)], [[], []]);
  fits(t, (await stack.job('/admin/verify')).result, { wrongCounts: 0, wrongValues: 0 });
});

t.test('what is undone or swept during a suspension does not return', async (t) => {
  const [id, doomed] = [await post(stack, 35), await post(stack, 37)];
  await like(stack, 36, id);
  await like(stack, 35, doomed);
  const own = await repost(stack, 38, id);
  await repost(stack, 36, id);
  await job(35, 'suspend');
  for (const route of ['favorites/destroy', 'statuses/unretweet']) {
    t.strictSame(await act(stack, 36, route, { id }), { id: Number(id), id_str: id });
  }
  t.strictSame(await act(stack, 38, 'statuses/destroy', { id: own }), {
    id: Number(own),
    id_str: own,
  });
  t.strictSame(await tryAct(stack, 36, 'statuses/destroy', { id }), [404, 144]);
  await act(stack, 37, 'statuses/destroy', { id: doomed });
  await drained(stack);
  await job(35, 'restore');
  t.strictSame([await rowsOf(id), await rowsOf(doomed)], [[], []]);
  fits(t, await read(stack, 9, 'users/lookup', { user_id: '36,38' }), [
    { statuses_count: 0 },
    { statuses_count: 0 },
  ]);
});

t.test("a streamed repost has each reader's own flags", async (t) => {
  const id = await post(stack, 40);
  for (const as of [42, 43]) await follow(stack, as, 41);
  await like(stack, 42, id);
  const readers = await Promise.all([41, 42, 43].map((as) => listen(t, stack, as)));
  const repeated = await repost(stack, 41, id);
  for (const reader of readers) await reader.receives(repeated);
  t.strictSame(
    readers.map(({ statuses: [status] }) => [
      status.retweeted,
      status.favorited,
      status.favorite_count,
    ]),
    [
      [true, false, 1],
      [false, true, 1],
      [false, false, 1],
    ],
  );
});

t.test("an application's lists are looked up together", async (t) => {
  await act(stack, 'service', 'idlists/saved/add', { owner_id: 7, id: '1,2,3' });
  const lookUp = (query) => read(stack, 'service', 'idlists/saved/lookup', query);
  t.strictSame((await lookUp({ owner_id: '7,8', id: 2 })).lists, [
    { owner_id: '7', total_count: 3, contains: true },
    { owner_id: '8', total_count: 0, contains: false },
  ]);
  t.strictSame((await lookUp({ owner_id: 7 })).lists, [{ owner_id: '7', total_count: 3 }]);
  const tooMany = { owner_id: range(1, 101).join() };
  t.strictSame(await tryRead(stack, 'service', 'idlists/saved/lookup', tooMany), [400, 44]);
  t.strictSame(await tryRead(stack, 7, 'idlists/saved/lookup', { owner_id: 7 }), [403, 220]);
});

t.test('a suspended follower of a protected account is told that it is suspended', async (t) => {
  const id = await post(stack, 901);
  await act(stack, 902, 'friendships/create', { user_id: 901 });
  await protect(stack, 901);
  await job(902, 'suspend');
  for (const route of ['favorites/create', 'statuses/retweet']) {
    t.strictSame(await tryAct(stack, 902, route, { id }), [403, 64]);
  }
});

t.test("a delete's answer has no likes, though none is swept up yet", async (t) => {
  const unswept = await startStack(t, { set: { 'fanout.enabled': false } });
  const id = await post(unswept, 1);
  await like(unswept, 1, id);
  const deleted = await act(unswept, 1, 'statuses/destroy', { id });
  t.strictSame([deleted.favorite_count, deleted.favorited], [0, false]);
});
