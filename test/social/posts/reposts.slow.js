import t from 'tap';
import { assertVerified, change } from '../../maintenance/accounts/actions.js';
import { contains, fits } from '../../harness/assert.js';
import { inCrowds } from '../../harness/crowd.js';
import { follow, friendsOf, range } from '../../harness/graph.js';
import * as api from '../../harness/posts.js';
import { rowsRead } from '../../harness/sql-counters.js';
import { startStack, until } from '../../harness/stack.js';

const { act, drained, homeOf, post, postMany } = api;
const stack = await startStack(t);

const repost = async (as, id) => (await act(stack, as, `statuses/retweet/${id}`)).id_str;
const block = (as, user_id, action = 'create') => act(stack, as, `blocks/${action}`, { user_id });
const countOf = async (user_id) =>
  (await stack.get('/1.1/users/show.json', { query: { user_id } })).json.statuses_count;
const postsOf = async (user) =>
  (await api.timelinePages(stack, api.USER_TIMELINE, user)).flatMap(({ ids }) => ids);

/** Makes the database refuse to delete such posts, until the result is called. */
async function obstruct(condition) {
  await stack.sql(
    `ALTER TABLE posts ADD CONSTRAINT held CHECK (deleted = 0 OR NOT (${condition}))`,
  );
  return () => stack.sql('ALTER TABLE posts DROP CONSTRAINT held');
}

t.test('a block removes the reposts between the two, and no others', async (t) => {
  const [first, second, third] = await postMany(stack, [1, 2, 3]);
  await follow(stack, 4, 1);
  await follow(stack, 4, 2);
  const [, , kept] = [await repost(1, second), await repost(2, first), await repost(2, third)];
  const bystander = await repost(3, first);
  await drained(stack);
  t.equal((await homeOf(stack, 4)).length, 5);

  await api.pauseQueue(stack);
  await block(1, 2);
  t.strictSame(await Promise.all([1, 2, 3].map(postsOf)), [
    [first],
    [kept, second],
    [bystander, third],
  ]);
  t.strictSame([await countOf(1), await countOf(2)], [1, 2]);
  await api.resumeQueue(stack);
  await block(1, 2, 'destroy');
  const again = await repost(1, second);
  await drained(stack);
  t.strictSame(await homeOf(stack, 4), [again, kept, second, first]);
});

t.test('a repost that races a block never survives it', async (t) => {
  const id = await post(stack, 10);
  const users = range(100, 60);
  await Promise.all(
    users.flatMap((as) => {
      const both = [
        () => stack.post(`/1.1/statuses/retweet/${id}.json`, { as }),
        () => block(10, as),
      ];
      return (as % 2 ? both : both.reverse()).map((send) => send());
    }),
  );
  t.strictSame((await Promise.all(users.map(postsOf))).flat(), []);
});

t.test("a block reads neither user's other posts", async (t) => {
  await postMany(stack, Array(3000).fill(15));
  await drained(stack);
  const before = await rowsRead(stack);
  await block(16, 15);
  t.ok((await rowsRead(stack)) - before < 1500);
});

t.test('an imported block removes them too, however many', async (t) => {
  const ids = await postMany(stack, Array(600).fill(20));
  await inCrowds(ids, (id) => repost(21, id));
  await inCrowds(ids, (id) => repost(22, id));
  const importBlock = () =>
    stack.job('/admin/import', { body: '20,21\n', query: { kind: 'blocks' } });
  await change(stack, 'suspend', 21);
  fits(t, await importBlock(), { error: null, result: { withheld: 1 } });
  await change(stack, 'restore', 21);
  t.equal(await countOf(21), 600, 'a block that is skipped removes none');
  const job = await importBlock();
  t.strictSame([job.error, await postsOf(21), await countOf(21)], [null, [], 0]);
  await block(22, 20);
  t.strictSame([await postsOf(22), await countOf(22)], [[], 0], 'as does one by the API');
});

t.test('all 600 reposts go with a post, while the queue is paused', async (t) => {
  const id = await post(stack, 30);
  const users = range(1000, 600);
  await inCrowds(users, (user) => repost(user, id));
  await api.pauseQueue(stack);
  t.teardown(() => api.resumeQueue(stack));
  await act(stack, 30, `statuses/destroy/${id}`);
  const last = users.slice(-150);
  t.strictSame(await inCrowds(last, countOf), Array(150).fill(0));
  t.strictSame((await inCrowds(last, postsOf)).flat(), []);
});

t.test('a sweep that was cut short goes on, though the queue is paused', async (t) => {
  const id = await post(stack, 35);
  await inCrowds(range(1000, 510), (user) => repost(user, id));
  await api.pauseQueue(stack);
  t.teardown(() => api.resumeQueue(stack));
  const release = await obstruct(`id > ${id} AND author = 1509`);
  await act(stack, 35, `statuses/destroy/${id}`);
  await stack.kill('control');
  t.equal(await countOf(1509), 1);
  await release();
  await until(async () => (await countOf(1509)) === 0, 'the sweep');
});

t.test('a block and the end of its reposts are stored together, or not at all', async (t) => {
  const kept = await repost(41, await post(stack, 40));
  const release = await obstruct('author = 41');
  const { status } = await stack.post('/1.1/blocks/create.json', { as: 40, form: { user_id: 41 } });
  const { json } = await stack.get('/1.1/blocks/ids.json', { as: 40 });
  t.strictSame([status, json.ids, await postsOf(41)], [500, [], [kept]]);
  await release();
});

t.test('an import adds no repost across a block, but keeps old replies', async (t) => {
  await block(45, 46);
  const created_at = '2020-01-01T00:00:00Z';
  const body = [
    { id: 1, user_id: 45, text: 'first' },
    { id: 2, user_id: 46, repost_of: 1 },
    { id: 3, user_id: 46, text: 'so?', in_reply_to: 1 },
    { id: 4, user_id: 47, text: 'so?', in_reply_to: 1 },
  ].map((row) => `${JSON.stringify({ ...row, created_at })}\n`);
  const job = await stack.job('/admin/import', { body: body.join(''), query: { kind: 'posts' } });
  fits(t, job, { error: null, result: { added: 3, blocked: 1, existing: 0 } });
  t.equal(await countOf(46), 1);
  const { json } = await stack.get('/1.1/statuses/mentions_timeline.json', { as: 45 });
  t.strictSame(
    json.map(({ user }) => user.id),
    [47],
  );
});

t.test('verify finds, and repairs, what a block should have ended', async (t) => {
  await follow(stack, 51, 50);
  await repost(51, await post(stack, 50));
  await block(60, 62);
  await drained(stack);
  // The block changes hands behind the service's back.
  const moved = "kind IN ('B', 'K') AND owner IN (60, 62)";
  await stack.sql(`UPDATE lists SET owner = 50 + (owner = 62) WHERE ${moved}`);
  await stack.sql(
    `UPDATE entries SET owner = 50 + (owner = 62), id = 50 + (id = 62) WHERE ${moved}`,
  );
  await stack.cache('flush_all');

  const found = await stack.cli(['verify']);
  t.equal(found.code, 1);
  contains(t, found.stdout, 'user 51 follows user 50 across a block');
  contains(t, found.stdout, 'user 51 reposts user 50 across a block');
  contains(t, (await stack.cli(['verify', '--repair'])).stdout, '2 wrong, 2 repaired');
  t.strictSame([await friendsOf(stack, 51), await postsOf(51)], [[], []]);
  await assertVerified(stack);
});
