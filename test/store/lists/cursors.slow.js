import t from 'tap';
import { contains, fits } from '../../harness/assert.js';
import {
  addFollowers,
  allPages,
  follow,
  followersOf,
  range,
  removeFollowers,
  unfollow,
  whenWarm,
} from '../../harness/graph.js';
import { startStack } from '../../harness/stack.js';

const stack = await startStack(t);
const PATH = '/1.1/followers/ids.json';
const page = async (user_id, count, cursor) =>
  (await whenWarm(stack, PATH, { query: { user_id, count, cursor } })).json;

t.test('pages follow the order of following, whoever leaves in between', async (t) => {
  for (const user of [50, 10, 90, 20]) await follow(stack, user, 1);
  const first = await page(1, 2);
  t.strictSame(first.ids, [20, 90]);
  await unfollow(stack, 90, 1);
  const second = await page(1, 2, first.next_cursor);
  t.strictSame(second.ids, [10, 50]);
  fits(t, second, { next_cursor: 0, total_count: 3 });
  t.strictSame((await page(1, 2, second.previous_cursor)).ids, [20]);

  await follow(stack, 90, 1);
  await follow(stack, 50, 1);
  t.strictSame((await page(1, 9)).ids, [90, 20, 10, 50], 'only a new follow goes to the top');
});

t.test('twenty followers at count 10 are two pages', async (t) => {
  await addFollowers(stack, 2, range(100, 20));
  const pages = await allPages(stack, PATH, { query: { user_id: 2, count: 10 } });
  t.strictSame(
    pages.map(({ ids }) => ids.length),
    [10, 10],
  );
});

t.test('large ids stay exact', async (t) => {
  const [owner, ...ids] = [2n ** 63n - 1n, 2n ** 53n, 2n ** 53n + 1n, 0n];
  const changes = ids.map((id) => `{"action":"create","source_id":${id},"target_id":${owner}}`);
  const written = await stack.post('/1.1/friendships/batch.json', {
    as: 'service',
    body: `{"changes":[${changes.join()}]}`,
  });
  contains(t, written.text, `{"id":${owner},"id_str":"${owner}",`);
  const read = await whenWarm(stack, PATH, { query: { user_id: owner } });
  contains(t, read.text, '{"ids":[0,9007199254740993,9007199254740992],');
  await unfollow(stack, 2n ** 53n + 1n, owner);
  t.strictSame(await followersOf(stack, owner), ['0', '9007199254740992']);
});

t.test('twenty identical follows at once count once', async (t) => {
  const replies = await Promise.all(range(0, 20).map(() => follow(stack, 7, 3)));
  t.strictSame(new Set(replies.map(({ json }) => json.followers_count)), new Set([1]));
  fits(t, await page(3), { ids: [7], total_count: 1 });
});

t.test('a list with 99% deleted gives full pages', async (t) => {
  const all = range(1000, 40_000);
  const kept = (id) => id % 100 === 50;
  await addFollowers(stack, 4, all);
  await followersOf(stack, 4);
  await removeFollowers(
    stack,
    4,
    all.filter((id) => !kept(id)),
  );
  for (const count of [7, 100, 399, 5000]) {
    const pages = await allPages(stack, PATH, { query: { user_id: 4, count } });
    t.equal(pages.length, Math.ceil(400 / count));
    t.strictSame(
      pages.flatMap(({ ids }) => ids),
      all.filter(kept).reverse().map(String),
    );
  }
});

t.test('cursor 0 and unknown users give empty pages', async (t) => {
  const empty = { ids: [], next_cursor: 0, previous_cursor: 0 };
  fits(t, await page(1, 5, 0), empty);
  t.strictSame((await page(1, 5, 0)).ids, []);
  fits(t, await page(424242), { ...empty, total_count: 0 });
});

t.test('a list that is being written stays a hit', async (t) => {
  await addFollowers(stack, 5, range(100, 500));
  await page(5, 200);
  const answers = [];
  for (const id of range(1000, 30)) {
    await follow(stack, id, 5);
    await unfollow(stack, id - 450, 5);
    const reply = await stack.get(PATH, { query: { user_id: 5, count: 200 } });
    answers.push([reply.json.ids[0] === id, reply.headers['x-skein-cache'] !== 'miss']);
  }
  t.strictSame(answers, Array(30).fill([true, true]));
});
