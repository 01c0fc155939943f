import t from 'tap';
import {
  addFollowers,
  changeFollows,
  follow,
  range,
  succeeded,
  whenWarm,
} from '../../harness/graph.js';
import * as api from '../../harness/posts.js';
import { pageOf } from '../../harness/social.js';
import { rowsRead, sqlCounter } from '../../harness/sql-counters.js';
import { startStack, until } from '../../harness/stack.js';
import { assertVerified, change, standingOf } from './actions.js';

const stack = await startStack(t, { set: { 'timeline.window': 20, 'timeline.pullAbove': 3 } });
const show = async (id) => (await stack.get('/1.1/statuses/show.json', { query: { id } })).status;
const fullHome = async (as) =>
  succeeded(
    await stack.get('/1.1/statuses/home_timeline.json', { as, query: { count: 2 } }),
  ).json.map(({ id_str }) => id_str);

/** Runs `look` while a suspension is held up before it has reached this follower. */
async function midway(user, follower, look) {
  const blocker = await stack.sqlConnection();
  try {
    await blocker.query('BEGIN');
    await blocker.query(`SELECT 1 FROM lists WHERE owner = ${follower} AND kind = 'G' FOR UPDATE`);
    await stack.admin.post(`/admin/users/${user}/suspend`);
    const waiting = `INSERT INTO lists%(${follower},'G')%`;
    await until(async () => {
      const query = 'SELECT 1 FROM information_schema.processlist WHERE info LIKE ?';
      return (await stack.sql(query, [waiting])).length > 0;
    }, 'the job to wait for the lock');
    await look();
  } finally {
    await blocker.query('ROLLBACK');
    blocker.release();
  }
  await until(async () => (await standingOf(stack, user)).state === 'suspended');
}

async function selectsOf(work) {
  const before = await sqlCounter(stack, 'Com\\_select');
  await work();
  return (await sqlCounter(stack, 'Com\\_select')) - before;
}

t.test('cached posts go before the followers, however many those are', async (t) => {
  await follow(stack, 101, 100);
  const ids = await api.postMany(stack, Array(2100).fill(100));
  const ends = () => Promise.all([ids[0], ids.at(-1)].map(show));
  t.strictSame(await ends(), [200, 200]);
  await midway(100, 101, async () => t.strictSame(await ends(), [404, 404]));
  await change(stack, 'restore', 100);
  t.strictSame(await ends(), [200, 200]);
});

for (const [mode, author, followers] of [
  ['pushed', 200, 1],
  ['pulled', 300, 5],
]) {
  t.test(`a home does not read through all the posts of a ${mode} author`, async (t) => {
    const [reader, other] = [author + 1, author + 50];
    await addFollowers(stack, author, range(reader, followers));
    await follow(stack, reader, other);
    const kept = await api.postMany(stack, [other, other, other]);
    await api.postMany(stack, Array(1000).fill(author));
    await api.drained(stack);
    const before = await api.homeOf(stack, reader, { count: 200 });
    await midway(author, reader, async () => {
      const selects = await selectsOf(async () =>
        t.strictSame(await fullHome(reader), [kept[2], kept[1]]),
      );
      t.ok(selects < 100, `${selects} queries`);
    });
    await change(stack, 'restore', author);
    t.strictSame(await api.homeOf(stack, reader, { count: 200 }), before);
  });
}

t.test('a list that the job has yet to reach shows nothing of the profile', async (t) => {
  const profile = { screen_name: 'rude', name: 'Rude', data: '"rude"', protected: true };
  await follow(stack, 1001, 1000);
  await api.act(stack, 1000, 'account/update_profile', profile);
  const page = ['/1.1/friends/list.json', { as: 1001, query: { user_id: 1001 } }];
  t.equal((await whenWarm(stack, ...page)).json.users[0].name, 'Rude');
  const unseen = await stack.get('/1.1/users/show.json', { as: 1001, query: { user_id: 1099 } });
  const blank = { ...unseen.json, id: 1000, id_str: '1000' };
  await midway(1000, 1001, async () => {
    for (const reply of [await stack.direct.get(...page), await whenWarm(stack, ...page)])
      t.strictSame([reply.json.users, reply.json.total_count], [[blank], 1]);
  });
  await change(stack, 'restore', 1000);
  t.equal((await stack.get(...page)).json.users[0].name, 'Rude');
});

t.test('replies to a muted or blocked user stay hidden until that user is erased', async (t) => {
  const [rude, friend, muter, blocker] = range(1100, 4);
  const reply = await api.post(stack, friend, {
    in_reply_to_status_id: await api.post(stack, rude),
  });
  const { id_str: repost } = await api.act(stack, friend, `statuses/retweet/${reply}`);
  await api.act(stack, muter, 'mutes/users/create', { user_id: rude });
  await api.act(stack, blocker, 'blocks/create', { user_id: rude });
  for (const reader of [muter, blocker]) await follow(stack, reader, friend);
  const { id_str: list_id } = await api.act(stack, muter, 'lists/create', { name: 'Friends' });
  await api.act(stack, muter, 'lists/members/create', { list_id, user_id: friend });
  async function homesAre(ids) {
    await api.drained(stack);
    t.strictSame(await pageOf(stack, muter, 'lists/statuses/ids', { list_id }), ids);
    for (const as of [muter, blocker])
      t.strictSame((await whenWarm(stack, api.HOME, { as })).json.ids, ids);
  }
  await homesAre([repost]);
  await change(stack, 'suspend', rude);
  await homesAre([repost]);
  t.strictSame(await api.homeOf(stack, muter, { collapse: true }), [repost]);
  await assertVerified(stack);
  await change(stack, 'erase', rude);
  await homesAre([repost, reply]);
});

t.test("nobody answers a repost of a suspended account's post", async (t) => {
  const original = await api.post(stack, 400);
  const { id_str } = await api.act(stack, 401, `statuses/retweet/${original}`);
  const form = { status: 'hi', in_reply_to_status_id: id_str };
  const answer = async () =>
    (await stack.post('/1.1/statuses/update.json', { as: 402, form })).status;
  await change(stack, 'suspend', 400);
  t.equal(await answer(), 404);
  await change(stack, 'restore', 400);
  t.equal(await answer(), 200);
  await assertVerified(stack);
});

t.test("a pulled author's followers are still served from their inboxes", async (t) => {
  await addFollowers(stack, 500, range(501, 5));
  const others = range(600, 300);
  await changeFollows(
    stack,
    others.map((other) => [501, other]),
  );
  await api.postMany(stack, [...others, 500]);
  await api.drained(stack);
  const read = async () => succeeded(await stack.get(api.HOME, { as: 501, query: { count: 5 } }));
  await read();
  await midway(500, 501, async () => {
    const before = await rowsRead(stack);
    for (let time = 0; time < 10; time++) await read();
    const rows = (await rowsRead(stack)) - before;
    t.ok(rows < 10 * others.length, `${rows} rows for ten pages`);
  });
});
