import t from 'tap';
import { contains, fits } from '../harness/assert.js';
import { range } from '../harness/graph.js';
import { act, post, USER_TIMELINE } from '../harness/posts.js';
import { startStack } from '../harness/stack.js';

const stack = await startStack(t);
const UPDATE = '/1.1/statuses/update.json';
const refusal = ({ status, json }) => [status, json.errors?.[0].code];
const show = (query) => stack.get('/1.1/statuses/show.json', { query });
const batch = (posts) => stack.post('/1.1/statuses/batch.json', { as: 'service', json: { posts } });
const postsOf = async (user_id) => (await stack.get(USER_TIMELINE, { query: { user_id } })).json;

t.test('text and data come back as they were sent', async (t) => {
  const status = `<b>"'\\ ? ]]> \u0000\n 😀 中文`;
  const data = '{"big":12345678901234567890.10,"list":[true,null,"é"]}';
  const body = `{"status":${JSON.stringify(status)},"data":${data}}`;
  const made = await stack.post(UPDATE, { as: 1, body });
  fits(t, made.json, {
    user: { id: 1, statuses_count: 1 },
    created_at: /^\w{3} \w{3} \d\d \d\d:\d\d:\d\d \+0000 \d{4}$/,
  });
  t.equal(made.json.text, status);
  contains(t, made.text, `"data":${data}`);
  t.ok(Math.abs(Date.parse(made.json.created_at) - Date.now()) < 600_000);
  for (const pass of ['cold', 'warm'])
    t.equal((await show({ id: made.json.id_str })).text, made.text, pass);
  t.equal(
    (await act(stack, 1, 'statuses/update', { status: '😀'.repeat(5000) })).text.length,
    10_000,
  );
});

t.test('bad posts are refused', async (t) => {
  const cases = [
    [{}, 400, 38],
    [{ status: 'x'.repeat(5001) }, 400, 44],
    [{ status: 'x', data: '{' }, 400, 44],
    [{ status: 'x', data: JSON.stringify('x'.repeat(4095)) }, 400, 44],
    [{ status: 'x', in_reply_to_status_id: 5 }, 404, 144],
  ];
  for (const [form, ...expected] of cases)
    t.strictSame(refusal(await stack.post(UPDATE, { as: 2, form })), expected);
  t.strictSame(refusal(await show({ id: 5 })), [404, 144]);
  t.strictSame((await postsOf(2)).ids, []);
});

t.test('an idempotency key makes one post, per user', async (t) => {
  const send = (as, status) =>
    stack.post(UPDATE, { as, form: { status }, headers: { 'idempotency-key': 'k' } });
  const ids = (await Promise.all(range(0, 10).map(() => send(10, 'once')))).map(
    ({ json }) => json.id_str,
  );
  t.strictSame((await postsOf(10)).ids, [...new Set(ids)]);
  t.equal(new Set(ids).size, 1);
  t.equal((await send(10, 'other')).status, 409);
  t.not((await send(11, 'once')).json.id_str, ids[0]);

  await stack.kill('control');
  await act(stack, 10, `statuses/destroy/${ids[0]}`);
  t.equal((await send(10, 'once')).json.id_str, ids[0]);
  t.strictSame((await postsOf(10)).ids, [], 'a repeat does not bring a deleted post back');
});

t.test('a batch is all or nothing', async (t) => {
  const keyed = (status) => ({ user_id: 20, status, idempotency_key: 'a' });
  const { results } = (await batch([keyed('one'), { user_id: 21, external_id: 500 }, keyed('one')]))
    .json;
  fits(t, results, [
    { text: 'one' },
    { text: /^$/, external_id: '500' },
    { id_str: results[0].id_str },
  ]);
  t.equal((await batch([{ user_id: 22, status: 'x' }, keyed('two')])).status, 409);
  t.equal(
    (
      await batch([
        { user_id: 22, status: 'x' },
        { user_id: 22, external_id: 500 },
      ])
    ).status,
    409,
  );
  contains(
    t,
    (await batch([{ user_id: 22, status: 'x' }, { user_id: 22 }])).text,
    'posts[1].status',
  );
  t.strictSame((await postsOf(22)).ids, []);
});

t.test('external ids stand in for ids', async (t) => {
  const external_id = '9223372036854775807';
  const id = await post(stack, 30, { external_id, status: undefined });
  t.equal(await post(stack, 30, { external_id }), id);
  t.equal((await show({ external_id })).json.id_str, id);
  const repost = await act(stack, 31, 'statuses/retweet', { external_id });
  fits(t, repost, { user: { id: 31 }, retweeted_status: { id_str: id, external_id } });
  const own = await post(stack, 31);
  fits(t, await postsOf(31), { ids: [own, repost.id_str], external_ids: [null, external_id] });
  fits(t, (await stack.get(`/1.1/statuses/lookup.json?external_id=3,${external_id}`)).json, [
    { id_str: id },
  ]);

  await act(stack, 30, 'statuses/destroy', { external_id });
  t.strictSame(await postsOf(31), { ids: [own], next_max_id: null, poll_since_id: own });
  t.not(await post(stack, 30, { external_id }), id, 'a deleted post frees its external id');
});

t.test('reposts, and who may delete', async (t) => {
  const id = await post(stack, 40);
  const repost = await act(stack, 41, `statuses/retweet/${id}`);
  t.equal((await act(stack, 41, `statuses/retweet/${id}`)).id_str, repost.id_str);
  const chained = await act(stack, 42, `statuses/retweet/${repost.id_str}`);
  t.equal(chained.retweeted_status.id_str, id);
  t.strictSame(
    refusal(await stack.post(`/1.1/statuses/destroy/${id}.json`, { as: 41 })),
    [403, 183],
  );

  t.equal((await act(stack, 41, `statuses/unretweet/${id}`)).id_str, id);
  const all = [chained.id_str, repost.id_str, id].join();
  const found = async () =>
    (await stack.get(`/1.1/statuses/lookup.json?id=${all}`)).json.map(({ id_str }) => id_str);
  t.strictSame(await found(), [chained.id_str, id]);
  await act(stack, 40, `statuses/destroy/${id}`);
  t.strictSame(await found(), []);
  t.equal((await stack.get('/1.1/users/show.json?user_id=42')).json.statuses_count, 0);
});

t.test('mentions and replies', async (t) => {
  await act(stack, 50, 'account/update_profile', { screen_name: 'Zoë' });
  const mentions = async () =>
    (await stack.get('/1.1/statuses/mentions_timeline.json', { as: 50 })).json.map(
      ({ text }) => text,
    );
  const parent = await post(stack, 50);
  const reply = await act(stack, 51, 'statuses/update', {
    status: '@ZOË, @zoë!',
    in_reply_to_status_id: parent,
  });
  fits(t, reply, { in_reply_to_status_id_str: parent, in_reply_to_user_id: 50 });
  for (const status of ['(@zoë)', 'me@zoë.example', '@zoëy', '@nobody'])
    await post(stack, 52, { status });
  t.strictSame(await mentions(), ['(@zoë)', '@ZOË, @zoë!']);
  await act(stack, 50, 'mutes/users/create', { user_id: 52 });
  t.strictSame(await mentions(), ['@ZOË, @zoë!']);
  await act(stack, 51, `statuses/destroy/${reply.id_str}`);
  t.strictSame(await mentions(), []);
});

t.test('a bad tweet_mode is refused before anything is changed', async (t) => {
  const id = await post(stack, 900);
  const json = { status: 'never', tweet_mode: [] };
  for (const [route, as] of [
    ['update', 900],
    [`destroy/${id}`, 900],
    [`retweet/${id}`, 901],
  ]) {
    const reply = await stack.post(`/1.1/statuses/${route}.json`, { as, json });
    t.strictSame(refusal(reply), [400, 44], route);
  }
  t.strictSame([(await postsOf(900)).ids, (await postsOf(901)).ids], [[id], []]);
});
