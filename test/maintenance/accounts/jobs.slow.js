import t from 'tap';
import { fits } from '../../harness/assert.js';
import { inCrowds } from '../../harness/crowd.js';
import {
  addFollowers,
  allPages,
  follow,
  followersOf,
  friendsOf,
  range,
  whenWarm,
} from '../../harness/graph.js';
import * as api from '../../harness/posts.js';
import { seededRandom, startStack, until } from '../../harness/stack.js';
import { assertVerified, change, standingOf } from './actions.js';

const stack = await startStack(t);
const FOLLOWERS = '/1.1/followers/ids.json';
const countOf = async (rows) => Number((await stack.sql(`SELECT COUNT(*) n FROM ${rows}`))[0].n);
const reaches = (user, state) =>
  until(async () => (await standingOf(stack, user)).state === state, `${user} to be ${state}`);

t.test('an entry deep in a cached list returns under its old cursors', async (t) => {
  await addFollowers(stack, 1, range(1000, 1300));
  const query = { user_id: 1, count: 100 };
  const before = await allPages(stack, FOLLOWERS, { query });
  for (const user of [1000, 1600]) await change(stack, 'suspend', user);
  const others = before.flatMap(({ ids }) => ids).filter((id) => !['1000', '1600'].includes(id));
  t.strictSame(await followersOf(stack, 1, 100), others);
  for (const user of [1000, 1600]) await change(stack, 'restore', user);
  t.strictSame(await allPages(stack, FOLLOWERS, { query }), before);
  await whenWarm(stack, FOLLOWERS, { query: { ...query, cursor: before.at(-2).next_cursor } });
});

t.test('a job that is held up stops no writer, and goes on by itself after a kill', async (t) => {
  const blocker = await stack.sqlConnection();
  await blocker.query('BEGIN');
  await blocker.query("SELECT 1 FROM lists WHERE owner = 2200 AND kind = 'G' FOR UPDATE");
  t.equal((await stack.admin.post('/admin/users/1/suspend')).status, 202);
  t.equal((await stack.get(FOLLOWERS, { query: { user_id: 1 } })).status, 404, 'at once');
  await until(async () => (await countOf('hidden_entries')) === 1000);
  await follow(stack, 1001, 2);
  await stack.kill('control');
  fits(t, await standingOf(stack, 1), { state: 'suspending', phase: 'hiding from friends' });
  await blocker.query('ROLLBACK');
  blocker.release();

  await reaches(1, 'suspended');
  t.equal(await countOf("entries WHERE id = 1 AND kind = 'G'"), 0);
  await change(stack, 'restore', 1);
  t.strictSame(await friendsOf(stack, 1001), ['2', '1']);
  t.equal(await countOf('hidden_entries'), 0);
});

t.test('more posts and reposts than a turn takes, and none of a neighbour', async (t) => {
  const ids = await api.postMany(
    stack,
    range(0, 240).map((n) => 3 + (n % 2)),
  );
  const reposters = range(5000, 320);
  const repost = (as, id) => api.act(stack, as, `statuses/retweet/${id}`);
  await inCrowds(reposters, (as) => repost(as, ids[4]));
  for (const id of [ids[198], ids[199], ids[238]]) await repost(5319, id);
  await follow(stack, 6, 5319);
  const before = await api.homeOf(stack, 6);
  const shown = () => countOf("timelines WHERE owner >= 5000 AND kind = 'P'");

  await change(stack, 'suspend', 3);
  t.strictSame([await shown(), await api.homeOf(stack, 6)], [1, [before[1]]]);
  await change(stack, 'restore', 3);
  t.strictSame([await shown(), await api.homeOf(stack, 6)], [323, before]);
  await change(stack, 'erase', 3);
  t.strictSame([await countOf('timelines'), await countOf('posts WHERE deleted = 0')], [121, 121]);
});

t.test('writes that race with a suspension are refused or hidden', async (t) => {
  const routes = ['friendships', 'mutes/users', 'blocks', 'friendships'];
  let next = 10_000;
  const writer = async (route) => {
    const accepted = [];
    for (;;) {
      const as = next++;
      const { status } = await stack.post(`/1.1/${route}/create.json`, {
        as,
        form: { user_id: 7 },
      });
      if (status !== 200) return { status, accepted };
      accepted.push(as);
    }
  };
  const writers = Promise.all(routes.map(writer));
  await until(() => next > 10_040);
  await change(stack, 'suspend', 7);
  const results = await writers;
  t.strictSame(
    results.map(({ status }) => status),
    [403, 403, 403, 403],
  );
  const naming = () => countOf("entries WHERE id = 7 AND kind IN ('G', 'M', 'B')");
  t.equal(await naming(), 0);
  await change(stack, 'restore', 7);
  t.equal(await naming(), results.flatMap(({ accepted }) => accepted).length);
});

t.test('nothing of the posts and names that race with an erasure is left', async (t) => {
  let accepted = 0;
  const writer = async ([route, form]) => {
    for (; ; accepted++) {
      const { status } = await stack.post(`/1.1/${route}.json`, { as: 8, form });
      if (status !== 200) return status;
    }
  };
  const forms = { 'statuses/update': { status: 'hi' }, 'account/update_profile': { name: 'Ed' } };
  const writers = Promise.all(Object.entries(forms).map(writer));
  await until(() => accepted > 20);
  await change(stack, 'erase', 8);
  t.strictSame(await writers, [403, 403]);
  t.equal(await countOf('posts WHERE author = 8 AND deleted = 0'), 0);
  t.equal(await countOf('users WHERE id = 8'), 0);
});

t.test('of calls that overlap, the last one holds', async (t) => {
  const random = seededRandom('overlap');
  const before = await stack.sql('SELECT * FROM entries ORDER BY owner, kind, pos');
  const call = (user) =>
    stack.admin.post(`/admin/users/${user}/${random.pick(['suspend', 'restore'])}`);
  for (let round = 0; round < 5; round++) await Promise.all([1, 1, 1001, 1001].map(call));
  await Promise.all([1, 1001].map((user) => change(stack, 'restore', user)));
  t.strictSame(await stack.sql('SELECT * FROM entries ORDER BY owner, kind, pos'), before);
  await assertVerified(stack);
});

t.test('repeats change nothing, and bad calls are refused', async (t) => {
  t.strictSame((await change(stack, 'restore', 99)).result, { user: '99', state: 'active' });
  t.strictSame((await change(stack, 'erase', 3)).result, { user: '3', state: 'erased' });
  for (const action of ['suspend', 'restore']) {
    const reply = await stack.admin.post(`/admin/users/3/${action}`);
    fits(t, reply, { status: 409, text: /erased/ });
  }
  t.equal((await stack.admin.post('/admin/users/alice/suspend')).status, 400);
  await change(stack, 'erase', 2n ** 63n - 1n);
});
