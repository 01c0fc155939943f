import t from 'tap';
import { change } from '../../maintenance/accounts/actions.js';
import { contains } from '../../harness/assert.js';
import { act, post, USER_TIMELINE } from '../../harness/posts.js';
import { startStack } from '../../harness/stack.js';

const stack = await startStack(t, { set: { reads: 'owner', writes: 'token' } });

const UPDATE = '/1.1/statuses/update.json';
const verdictOf = ({ status, json }) => [status, json.errors?.[0].code];
const actingFor = (user) => ({ as: 'service', headers: { 'x-skein-user': user } });
const reply = (caller, parent, more) =>
  stack.post(UPDATE, {
    ...caller,
    form: { status: 'so?', in_reply_to_status_id: parent, ...more },
  });
const batch = (posts, query) =>
  stack.post('/1.1/statuses/batch.json', { as: 'service', json: { posts }, query });
const postsOf = async (as) => (await stack.get(USER_TIMELINE, { as })).json.ids;
const mentionsOf = async (as) =>
  (await stack.get('/1.1/statuses/mentions_timeline.json', { as })).json.map((one) => one.id_str);

t.test('a block refuses replies both ways, until it is undone', async (t) => {
  const [first, second] = [await post(stack, 1), await post(stack, 2)];
  const keyed = { as: 'service', headers: { 'x-skein-user': 2, 'idempotency-key': 'once' } };
  const earlier = await reply(keyed, first);
  await act(stack, 1, 'blocks/create', { user_id: 2 });
  t.strictSame(verdictOf(await reply(actingFor(2), first)), [403, 136]);
  t.strictSame(verdictOf(await reply(actingFor(1), second)), [403, 136]);
  t.equal((await reply(keyed, first)).json.id_str, earlier.json.id_str, 'a repeat is as before');

  const refused = await batch([
    { user_id: 3, status: 'innocent' },
    { user_id: 2, status: 'so?', in_reply_to_status_id: first },
  ]);
  t.strictSame([verdictOf(refused), await postsOf(3)], [[403, 136], []]);

  const { json } = await stack.post(`/1.1/statuses/retweet/${first}.json`, actingFor(4));
  t.strictSame(verdictOf(await reply(actingFor(2), json.id_str)), [403, 136], 'nor by a repost');
  await act(stack, 1, 'blocks/destroy', { user_id: 2 });
  t.equal((await reply(actingFor(2), first)).status, 200);
});

t.test('under reads=owner, a user answers only what they may read', async (t) => {
  const id = await post(stack, 10);
  t.equal((await stack.get(`/1.1/statuses/show/${id}.json`, { as: 11 })).status, 403);
  t.strictSame(verdictOf(await reply({ as: 11 }, id)), [403, 220]);
  t.strictSame(await postsOf(11), []);
  t.equal((await reply({ as: 10 }, id)).status, 200);
  t.equal((await reply(actingFor(11), id)).status, 200, 'the application decides for itself');
});

t.test("a reply is in the mentions of its parent's author, for as long as it shows", async (t) => {
  await act(stack, 20, 'account/update_profile', { screen_name: 'ann' });
  const parent = await post(stack, 20);
  const answer = async (user, more) => (await reply(actingFor(user), parent, more)).json.id_str;
  await answer(20);
  const [plain, named, third] = [
    await answer(21),
    await answer(22, { status: '@ann so?' }),
    await answer(23),
  ];
  t.strictSame(await mentionsOf(20), [third, named, plain], "once each, and not one's own");
  await change(stack, 'suspend', 21);
  t.strictSame(await mentionsOf(20), [third, named]);
  await change(stack, 'restore', 21);
  await act(stack, 22, `statuses/destroy/${named}`);
  t.strictSame(await mentionsOf(20), [third, plain]);
  await change(stack, 'erase', 23);
  await act(stack, 20, 'mutes/users/create', { user_id: 21 });
  t.strictSame(await mentionsOf(20), []);
});

t.test('a visibility that asks for privacy is refused', async (t) => {
  const id = await post(stack, 30);
  for (const visibility of ['direct', 'private', 'followers']) {
    const one = { user_id: 30, status: 'secret' };
    const replies = [
      await stack.post(UPDATE, { as: 30, form: { status: 'secret', visibility } }),
      await batch([one, { ...one, visibility }]),
      await batch([one], { visibility }),
      await stack.post(`/1.1/statuses/retweet/${id}.json`, { as: 30, form: { visibility } }),
    ];
    t.strictSame(replies.map(verdictOf), Array(4).fill([400, 44]), visibility);
    contains(t, replies[1].text, 'posts[1].visibility');
  }
  t.strictSame(await postsOf(30), [id]);
  for (const visibility of ['public', 'unlisted', '']) await post(stack, 30, { visibility });
  t.equal((await postsOf(30)).length, 4);
});
