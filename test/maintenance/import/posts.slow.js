import t from 'tap';
import { fits } from '../../harness/assert.js';
import { startStack, until } from '../../harness/stack.js';

const stack = await startStack(t, { set: { 'timeline.pullAbove': 2 } });

const job = (body, kind = 'posts') => stack.job('/admin/import', { body, query: { kind } });
const lines = (...posts) => posts.map((post) => JSON.stringify(post)).join('\n');
const load = async (...posts) => (await job(lines(...posts))).result;
const post = (user_id, text, day, rest) => ({ user_id, text, time: `2020-01-${day}`, ...rest });
const timeline = async (name, as) =>
  (await stack.get(`/1.1/statuses/${name}_timeline.json?count=200`, { as })).json;
const texts = async (name, user) => (await timeline(name, user)).map(({ text }) => text);
const show = async (id) => (await stack.get(`/1.1/statuses/show.json?external_id=${id}`)).json;
const destroy = (as, form) => stack.post('/1.1/statuses/destroy.json', { as, form });

t.test('a warm home shows the history of pushed and pulled authors at once', async (t) => {
  await job('1,2\n1,3\n4,3\n5,3\n', 'follows');
  for (const as of [2, 3]) {
    await stack.post('/1.1/statuses/update.json', { as, form: { status: `now ${as}` } });
  }
  const page = () => stack.get('/1.1/statuses/home_timeline/ids.json', { as: 1 });
  await until(async () => {
    const { headers, json } = await page();
    return json.ids.length === 2 && ['hit', 'local'].includes(headers['x-skein-cache']);
  }, 'a warm home');
  fits(t, await load(post(2, 'c', 13), post(2, 'a', 11), post(3, 'b', 12)), { added: 3 });
  t.equal((await page()).json.ids.length, 5);
  t.strictSame(await texts('home', 1), ['now 3', 'now 2', 'c', 'b', 'a']);
  t.equal(Date.parse((await timeline('home', 1)).at(-1).created_at), Date.UTC(2020, 0, 11));
});

t.test('fifty posts with one timestamp are fifty entries, in the order of the file', async (t) => {
  const fifty = Array.from({ length: 50 }, (_, index) => `post ${index}`);
  await job('11,10\n', 'follows');
  fits(t, await load(...fifty.map((text) => post(10, text, 20))), { added: 50 });
  t.strictSame(await texts('home', 11), fifty.toReversed());

  const [{ id_str: id }] = await timeline('user', 10);
  await destroy(10, { id });
  await load(post(10, 'later', 20));
  t.equal((await timeline('user', 10))[0].id_str, String(BigInt(id) + 1n), 'no id is used twice');
});

t.test('a second run adds nothing, and brings back nothing that was deleted', async (t) => {
  await stack.post('/1.1/statuses/update.json', { as: 20, form: { external_id: 21 } });
  const twin = post(20, 'twin', 14);
  const known = [20, 21].map((external_id) => post(20, 'known', 15, { external_id }));
  const file = [twin, twin, ...known, known[0]];
  fits(t, await load(...file), { rows: 5, added: 3, existing: 2 });
  fits(t, await load(...file), { added: 0, existing: 5 });
  for (const { id_str: id } of (await timeline('user', 20)).slice(0, 3)) await destroy(20, { id });
  fits(t, await load(...file), { added: 0, existing: 5 });
  t.strictSame(await texts('user', 20), ['twin']);
});

t.test('replies, reposts, mentions and data', async (t) => {
  await job('31,ada\n', 'users');
  const file = [
    post(32, 'yes', 17, { id: 301, reply_to: 300 }),
    post(30, 'hello @Ada', 16, { id: 300, data: { tags: ['x'] } }),
    post(33, '', 18, { id: 302, repost_of: 300 }),
    post(33, '', 19, { repost_of: 300 }),
    post(34, '', 19, { repost_of: 302 }),
    post(35, 'what?', 19, { reply_to: 399 }),
    post(35, '', 19, { repost_of: 399 }),
  ];
  fits(t, await load(...file), { added: 5, existing: 1, missing_parents: 1, missing_originals: 1 });
  const { id_str: id, data } = await show(300);
  t.strictSame(data, { tags: ['x'] });
  fits(t, await show(301), { in_reply_to_status_id_str: id, in_reply_to_user_id_str: '30' });
  for (const user of [33, 34]) {
    const repeated = (await timeline('user', user)).map((one) => one.retweeted_status.id_str);
    t.strictSame(repeated, [id]);
  }
  t.strictSame(await texts('mentions', 31), ['hello @Ada']);
  fits(t, await load(post(36, 'found', 10, { id: 399 }), ...file), { added: 2, existing: 6 });
});

t.test('the first instant of 1970 does not give the id 0', async (t) => {
  await load({ user_id: 40, text: 'first', time: 0 });
  t.equal((await timeline('user', 40))[0].id_str, '1');
});

t.test(
  'a row is still known once another user has the external id of its deleted post',
  async (t) => {
    const file = [
      post(60, 'gone', 10, { id: 600 }),
      post(62, 'stray', 11, { id: 602, reply_to: 601 }),
    ];
    await load(...file);
    await destroy(60, { id: (await show(600)).id_str });
    for (const external_id of [600, 601]) {
      await stack.post('/1.1/statuses/update.json', { as: 61, form: { external_id } });
    }
    fits(t, await load(...file), { rows: 2, added: 0, existing: 2 });
    t.equal((await show(600)).user.id_str, '61');
    t.equal((await show(602)).in_reply_to_status_id, null, 'a later post is no parent');
  },
);

t.test('a reply is linked once its parent has been imported', async (t) => {
  await job('73,71\n', 'follows');
  await stack.job('/admin/users/70/suspend');
  const file = [
    post(70, 'question', 10, { id: 700 }),
    post(71, 'answer', 11, { id: 701, reply_to: 700 }),
    post(71, 'no id', 12, { reply_to: 700 }),
    post(71, 'no id', 12),
  ];
  fits(t, await load(...file), { added: 3, withheld: 1, missing_parents: 2 });
  await stack.job('/admin/users/70/restore');
  const seen = async () => {
    const count = async (name, as) =>
      (await stack.get(`/1.1/statuses/${name}_timeline/ids.json?exclude_replies=true`, { as })).json
        .ids.length;
    return {
      parents: (await timeline('user', 71)).map((one) => one.in_reply_to_user_id_str),
      withoutReplies: [await count('user', 71), await count('home', 73)],
      mentions: await texts('mentions', 70),
    };
  };
  t.strictSame(await seen(), { parents: [null, null, null], withoutReplies: [3, 3], mentions: [] });

  fits(t, await load(...file), { added: 1, existing: 3, linked_replies: 2 });
  const linked = {
    parents: [null, '70', '70'],
    withoutReplies: [1, 1],
    mentions: ['no id', 'answer'],
  };
  t.strictSame(await seen(), linked);
  t.equal((await show(701)).in_reply_to_status_id_str, (await show(700)).id_str);
  t.equal((await load(...file)).linked_replies, undefined);
  t.strictSame(await seen(), linked);
  fits(t, await stack.cli(['verify']), { code: 0 });
});

t.test('a retweet brings its original', async (t) => {
  const original = { id: 800, user: { id: 80 }, text: 'first', created_at: '2020-01-10' };
  const retweet = post(81, 'RT', 10, { id: 801, retweeted_status: original });
  fits(t, await load(retweet), { rows: 1, added: 2, existing: 0 });
  t.equal((await show(801)).retweeted_status.text, 'first');
});

t.test('a clash of external ids writes nothing', async (t) => {
  const good = post(50, 'good', 10, { id: 500 });
  const refusals = [
    [post(50, 'other', 11, { id: 500 }), /line 2: external id 500 is another post's on line 1/],
    [post(50, 'other', 11, { id: 300 }), /line 2: .* post of user 30\. Nothing was written/],
  ];
  for (const [bad, error] of refusals) fits(t, await job(lines(good, bad)), { error });
  t.strictSame(await texts('user', 50), []);
});
