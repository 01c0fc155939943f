import t from 'tap';
import {
  addFollowers,
  allIds,
  allPages,
  changeFollows,
  follow,
  followersOf,
  friendsOf,
  range,
} from '../harness/graph.js';
import { act, homeOf, post } from '../harness/posts.js';
import { rowsRead } from '../harness/sql-counters.js';
import { startStack } from '../harness/stack.js';

const stack = await startStack(t);
const tryTo = async (as, route, user_id) =>
  (await stack.post(`/1.1/${route}.json`, { as, form: { user_id } })).status;

t.test(
  'a block ends the follows both ways, and refuses new ones until no block is left',
  async (t) => {
    await changeFollows(stack, [
      [1, 2],
      [2, 1],
    ]);
    const id = await post(stack, 1);
    t.strictSame(await homeOf(stack, 2), [id]);
    await act(stack, 1, 'blocks/create', { user_id: 2 });
    t.strictSame(
      [await followersOf(stack, 1), await friendsOf(stack, 1), await homeOf(stack, 2)],
      [[], [], []],
    );
    t.strictSame(await allIds(stack, '/1.1/blocks/ids.json', { as: 1 }), ['2']);
    t.strictSame(await allIds(stack, '/1.1/blocks/ids.json', { as: 2 }), []);
    t.equal(await tryTo(1, 'friendships/create', 2), 403);
    t.equal(await tryTo(2, 'friendships/create', 1), 403);
    t.equal(await tryTo(2, `statuses/retweet/${id}`), 403);

    await act(stack, 2, 'blocks/create', { user_id: 1 });
    await act(stack, 1, 'blocks/destroy', { user_id: 2 });
    t.equal(await tryTo(1, 'friendships/create', 2), 403);
    await act(stack, 2, 'blocks/destroy', { user_id: 1 });
    await follow(stack, 2, 1);
    t.strictSame(await homeOf(stack, 2), [id]);
    t.equal(await tryTo(1, 'blocks/create', 1), 403);
    t.equal(await tryTo(1, 'mutes/users/create', 1), 403);
  },
);

t.test('a follow that races a block never survives it', async (t) => {
  await Promise.all(
    range(100, 60).flatMap((user) => {
      const both = [
        () => tryTo(user, 'friendships/create', 10),
        () => tryTo(10, 'blocks/create', user),
      ];
      return (user % 2 ? both : both.reverse()).map((send) => send());
    }),
  );
  t.strictSame(await followersOf(stack, 10), []);
});

t.test('blocks and mutes show only to their owner', async (t) => {
  await act(stack, 20, 'mutes/users/create', { user_id: 21 });
  const muting = async (as) =>
    (await stack.get('/1.1/friendships/show.json?source_id=20&target_id=21', { as })).json
      .relationship.source.muting;
  t.strictSame([await muting(20), await muting(21), await muting()], [true, null, null]);
  const own = [
    'blocks/ids',
    'mutes/users/ids',
    'statuses/home_timeline',
    'statuses/home_timeline/ids',
    'statuses/mentions_timeline',
  ];
  for (const route of own) {
    const status = async (as) => (await stack.get(`/1.1/${route}.json?user_id=20`, { as })).status;
    t.strictSame([await status(20), await status(21), await status()], [200, 403, 401], route);
  }
});

t.test('known followers and mutuals page alike, whichever list is shorter', async (t) => {
  const [few, many] = [range(0, 12).map((index) => 1000 + index * 50), range(1000, 3000)];
  const common = few.map(String).reverse();
  await addFollowers(stack, 30, many);
  await addFollowers(stack, 31, [...few, 5]);
  await changeFollows(stack, [
    ...few.toReversed().map((id) => [30, id]),
    ...many.map((id) => [31, id]),
    [30, 6],
  ]);

  const cases = [
    ['followers/known_ids', 30, 30, common],
    ['followers/known_ids', 31, 31, common],
    ['friends/mutual_ids', 9, 30, common.toReversed()],
    ['friends/mutual_ids', 9, 31, common],
  ];
  for (const [route, as, user_id, expected] of cases) {
    const path = `/1.1/${route}.json`;
    const before = await rowsRead(stack);
    const pages = await allPages(stack, path, { as, query: { user_id, count: 4 } });
    t.ok((await rowsRead(stack)) - before < many.length / 2, 'the longer list is not read');
    t.strictSame(
      pages.map(({ ids }) => ids),
      [0, 4, 8].map((at) => expected.slice(at, at + 4)),
    );
    const query = { user_id, count: 4, stringify_ids: true, cursor: pages[1].previous_cursor };
    t.strictSame((await stack.get(path, { as, query })).json, pages[0]);
  }
});
