import t from 'tap';
import { fits } from '../../harness/assert.js';
import { inCrowds } from '../../harness/crowd.js';
import { changeFollows, follow, fromModule, range, whenWarm } from '../../harness/graph.js';
import { act, drained, HOME, homeOf, post, USER_TIMELINE } from '../../harness/posts.js';
import { idsOf, pageOf, protect, read, repost, tryAct, tryRead } from '../../harness/social.js';
import { startStack, until } from '../../harness/stack.js';

const stack = await startStack(t, { set: { reads: 'public', writes: 'token' } });

const incoming = (as) => pageOf(stack, as, 'friendships/incoming');
const outgoing = (as) => pageOf(stack, as, 'friendships/outgoing');
const followers = (user_id) => pageOf(stack, 'service', 'followers/ids', { user_id });
const ask = (as, user_id) => act(stack, as, 'friendships/create', { user_id });
const timeline = (as, user_id) => pageOf(stack, as, 'statuses/user_timeline/ids', { user_id });
const job = async (user, action) =>
  fits(t, await stack.job(`/admin/users/${user}/${action}`), { state: 'done' });

t.test('a follow of a protected account is a request', async (t) => {
  fits(t, await protect(stack, 10), { protected: true });
  for (const as of [11, 12, 13, 14, 11]) {
    fits(t, await ask(as, 10), { following: false, follow_request_sent: true, followers_count: 0 });
  }
  t.strictSame([await incoming(10), await outgoing(11)], [['14', '13', '12', '11'], ['10']]);
  fits(t, await read(stack, 11, 'friendships/lookup', { user_id: 10 }), [
    { connections: ['following_requested'] },
  ]);

  await act(stack, 10, 'friendships/accept', { user_id: 11 });
  await act(stack, 10, 'friendships/deny', { user_id: 12 });
  await act(stack, 13, 'friendships/destroy', { user_id: 10 });
  t.strictSame([await incoming(10), await followers(10), await outgoing(13)], [['14'], ['11'], []]);
  fits(t, await ask(11, 10), { following: true, follow_request_sent: false });

  await act(stack, 10, 'friendships/accept', { user_id: 12 });
  await act(stack, 10, 'friendships/deny', { user_id: 11 });
  await act(stack, 10, 'followers/destroy', { user_id: 14 });
  t.strictSame([await incoming(10), await followers(10)], [['14'], ['11']], 'none had that edge');
  t.strictSame(await tryAct(stack, 10, 'friendships/create', { user_id: 10 }), [403, 158]);
  t.strictSame(await tryRead(stack, 11, 'friendships/incoming', { user_id: 10 }), [403, 220]);
});

t.test('a batch follows directly, and a block ends requests both ways', async (t) => {
  for (const user of [20, 21]) await protect(stack, user);
  await Promise.all([ask(20, 21), ask(21, 20), ask(22, 20)]);
  await changeFollows(stack, [[22, 20]]);
  t.strictSame([await incoming(20), await followers(20)], [['21'], ['22']]);
  await act(stack, 20, 'blocks/create', { user_id: 21 });
  t.strictSame([await incoming(20), await incoming(21)], [[], []]);
  t.strictSame(await tryAct(stack, 21, 'friendships/create', { user_id: 20 }), [403, 162]);
});

t.test('going public accepts every request, oldest first', async (t) => {
  await protect(stack, 30);
  for (const as of [31, 32, 33]) await ask(as, 30);
  await inCrowds(range(3000, 400), (as) => ask(as, 30));
  const asked = await incoming(30);
  await job(32, 'suspend');
  fits(t, await protect(stack, 30, false), { protected: false, followers_count: 402 });
  t.strictSame([await incoming(30), await followers(30)], [[], asked.filter((id) => id !== '32')]);
  await job(32, 'restore');
  t.strictSame([await incoming(30), (await followers(30))[0]], [[], '32']);
});

t.test('a request is accepted though both users were suspended meanwhile', async (t) => {
  await protect(stack, 35);
  await ask(36, 35);
  await job(36, 'suspend');
  await protect(stack, 35, false);
  await job(35, 'suspend');
  for (const user of [36, 35]) await job(user, 'restore');
  t.strictSame([await incoming(35), await followers(35)], [[], ['36']]);
});

t.test('the refusal of a post does not name its author', async (t) => {
  await protect(stack, 37);
  const { json } = await stack.get('/1.1/statuses/show.json', {
    query: { id: await post(stack, 37) },
  });
  fits(t, json.errors, [{ code: 179, message: /^That post's author is protected/ }]);
});

t.test('warm pages close by the answer, and open again', async (t) => {
  await follow(stack, 41, 40);
  const id = await post(stack, 40);
  const pages = ['/1.1/followers/ids.json', '/1.1/friends/ids.json', USER_TIMELINE];
  const ask = (as) => ({ as, query: { user_id: 40 } });
  const warm = () =>
    Promise.all(
      pages.flatMap((page) => [42, undefined].map((as) => whenWarm(stack, page, ask(as)))),
    );
  const codes = (as) =>
    Promise.all(pages.map(async (page) => (await stack.get(page, ask(as))).json.errors?.[0].code));
  const [open, closed, blocked] = [undefined, 179, 136].map((code) => [code, code, code]);

  await warm();
  await protect(stack, 40);
  t.strictSame([await codes(42), await codes(undefined)], [closed, closed]);
  for (const as of [40, 41, 'service']) t.strictSame(await codes(as), open);
  await post(stack, 40);
  t.strictSame(await codes(42), closed, 'a new post keeps the guard');
  await act(stack, 40, 'followers/destroy', { user_id: 41 });
  t.strictSame(await codes(41), closed);
  t.strictSame(await tryRead(stack, 41, 'statuses/show', { id }), [403, 179]);
  t.strictSame(await homeOf(stack, 41), []);

  await protect(stack, 40, false);
  await warm();
  await act(stack, 40, 'blocks/create', { user_id: 42 });
  t.strictSame([await codes(42), await codes(undefined)], [blocked, open]);
  for (const page of pages) t.ok(fromModule(await whenWarm(stack, page, ask(41))));

  await act(stack, 42, 'blocks/create', { user_id: 40 });
  t.strictSame(await tryRead(stack, 40, 'followers/ids', { user_id: 42 }), [403, 136]);
  await act(stack, 40, 'blocks/destroy', { user_id: 42 });
  t.strictSame(await codes(42), open, 'one who blocks may still look');
});

t.test('reposts are hidden while their original is protected', async (t) => {
  const id = await post(stack, 50);
  await changeFollows(stack, [
    [52, 51],
    [51, 50],
  ]);
  const own = await post(stack, 51);
  const [kept, undone] = [await repost(stack, 51, id), await repost(stack, 53, id)];
  const blocked = await repost(stack, 54, id);
  await drained(stack);
  await whenWarm(stack, HOME, { as: 52 });
  await whenWarm(stack, USER_TIMELINE, { as: 52, query: { user_id: 51 } });

  await protect(stack, 50);
  t.strictSame(await timeline(52, 51), [own]);
  t.strictSame(idsOf(await read(stack, 52, 'statuses/home_timeline')), [own]);
  t.strictSame(await tryRead(stack, 51, 'statuses/show', { id: kept }), [404, 144]);
  fits(t, await read(stack, 52, 'users/show', { user_id: 51 }), { statuses_count: 1 });
  t.strictSame(await tryAct(stack, 51, 'statuses/retweet', { id }), [403, 179]);
  t.strictSame(await act(stack, 53, 'statuses/destroy', { id: undone }), {
    id: Number(undone),
    id_str: undone,
  });
  await act(stack, 50, 'blocks/create', { user_id: 54 });
  await job(50, 'suspend');
  await job(50, 'restore');
  await drained(stack);
  t.strictSame(await homeOf(stack, 52), [own]);

  await protect(stack, 50, false);
  t.strictSame([await timeline(52, 51), await timeline(52, 53)], [[kept, own], []]);
  t.strictSame(await tryRead(stack, 54, 'statuses/show', { id: blocked }), [404, 144]);
  fits(t, await read(stack, 52, 'users/lookup', { user_id: '51,53,54' }), [
    { statuses_count: 2 },
    { statuses_count: 0 },
    { statuses_count: 0 },
  ]);
  fits(t, await read(stack, 52, 'statuses/show', { id }), { retweet_count: 1 });
  await drained(stack);
  t.strictSame(await homeOf(stack, 52), [kept, own]);
});

t.test('what a killed process owed is done by the next', async (t) => {
  const id = await post(stack, 60);
  await repost(stack, 61, id);
  await stack.sql('INSERT INTO users (id, protected) VALUES (60, 1)');
  await stack.sql('INSERT INTO owed_privacy VALUES (60, 1)');
  await until(async () => (await timeline(61, 61)).length === 0, 'the repost to be hidden');
  await until(async () => (await stack.sql('SELECT 1 FROM owed_privacy')).length === 0);
  t.strictSame(await timeline('service', 61), []);
});

t.test("a user's timeline leaves out reposts of those who block the viewer", async (t) => {
  const own = await post(stack, 71);
  const repeated = await repost(stack, 71, await post(stack, 70));
  const options = { as: 72, query: { user_id: 71, count: 1 } };
  t.strictSame((await whenWarm(stack, USER_TIMELINE, options)).json.ids, [repeated]);
  await act(stack, 70, 'blocks/create', { user_id: 72 });
  t.strictSame((await stack.get(USER_TIMELINE, options)).json.ids, [own]);
  t.strictSame((await whenWarm(stack, USER_TIMELINE, options)).json.ids, [own]);
  t.strictSame(idsOf(await read(stack, 72, 'statuses/user_timeline', options.query)), [own]);
  t.strictSame(await tryRead(stack, 72, 'statuses/show', { id: repeated }), [403, 136]);
});

t.test('a viewer with more blockers than the cache holds is still judged', async (t) => {
  const body = range(100_000, 4200)
    .map((blocker) => `${blocker},80`)
    .join('\n');
  fits(t, await stack.job('/admin/import', { query: { kind: 'blocks' }, body }), { state: 'done' });
  const own = await post(stack, 81);
  await repost(stack, 81, await post(stack, 104_199));
  for (let reads = 0; reads < 3; reads++) {
    t.strictSame(await tryRead(stack, 80, 'followers/ids', { user_id: 104_199 }), [403, 136]);
    t.strictSame(await timeline(80, 81), [own]);
  }
});

t.test('a profile keeps its data', async (t) => {
  const update = (json) => stack.post('/1.1/account/update_profile.json', { as: 90, json });
  fits(t, (await update({ data: { avatar: 'a.png' } })).json, { data: { avatar: 'a.png' } });
  await protect(stack, 90);
  await job(90, 'suspend');
  await job(90, 'restore');
  const shown = { protected: true, data: { avatar: 'a.png' } };
  fits(t, await read(stack, undefined, 'users/show', { user_id: 90 }), shown);
  fits(t, (await update({ data: `"${'é'.repeat(512)}"` })).json.errors, [
    { code: 44, message: 'data is larger than 1024 bytes.' },
  ]);
  fits(t, (await update({ data: '{' })).json.errors, [{ code: 44 }]);
  fits(t, (await update({ protected: 'perhaps' })).json.errors, [{ code: 44 }]);
  fits(t, (await update({ data: 'null' })).json, { protected: true, data: undefined });
});
