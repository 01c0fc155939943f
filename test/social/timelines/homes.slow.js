import t from 'tap';
import { fits } from '../../harness/assert.js';
import { inCrowds } from '../../harness/crowd.js';
import {
  addFollowers,
  changeFollows,
  follow,
  fromModule,
  range,
  unfollow,
  whenWarm,
} from '../../harness/graph.js';
import {
  act,
  drained,
  HOME,
  homeOf,
  pauseQueue,
  post,
  postMany,
  resumeQueue,
  timelinePages,
} from '../../harness/posts.js';
import { startStack } from '../../harness/stack.js';
import { twitterClient } from '../../harness/twitter.js';

const WINDOW = 10;
const stack = await startStack(t, { set: { 'timeline.window': WINDOW, 'timeline.pullAbove': 3 } });
const warmHome = async (as, query) =>
  (await whenWarm(stack, HOME, { as, query: { count: WINDOW, ...query } })).json;
const fullHome = async (as, query) =>
  (await stack.get('/1.1/statuses/home_timeline.json', { as, query })).json.map(
    ({ id_str }) => id_str,
  );

t.test("three windows' worth of posts page out once each", async (t) => {
  await follow(stack, 1, 2);
  await warmHome(1);
  const ids = await postMany(stack, Array(3 * WINDOW).fill(2));
  await drained(stack);
  for (const pass of ['warm', 'cold']) {
    for (const count of [1, 7, WINDOW, 200]) {
      t.strictSame(await homeOf(stack, 1, { count }), ids.toReversed(), `${pass}, by ${count}`);
    }
    await stack.cache('flush_all');
  }
});

t.test('a post after a flush does not hide the earlier ones', async (t) => {
  await follow(stack, 11, 12);
  await warmHome(11);
  const ids = await postMany(stack, Array(5).fill(12));
  await drained(stack);
  await stack.cache('flush_all');
  ids.push(await post(stack, 12));
  await drained(stack);
  t.strictSame(await homeOf(stack, 11), ids.toReversed());
  t.strictSame((await warmHome(11)).ids, ids.toReversed());
});

t.test("a busy pushed author and a quiet pulled one merge across the window's edge", async (t) => {
  await addFollowers(stack, 22, [21, 101, 102, 103]);
  await follow(stack, 21, 23);
  const ids = await postMany(
    stack,
    range(0, 60).map((index) => (index % 17 === 0 ? 22 : 23)),
  );
  await drained(stack);
  fits(t, await stack.sql('SELECT id FROM pulled_authors'), [{ id: '22' }]);
  await warmHome(21);
  for (const count of [1, 4, WINDOW, WINDOW + 2]) {
    t.strictSame(await homeOf(stack, 21, { count }), ids.toReversed());
  }
});

t.test('after an unfollow or a mute while fan-out is paused, nothing arrives', async (t) => {
  await addFollowers(stack, 32, [30, 31, 33]);
  for (const reader of [30, 31, 33]) await warmHome(reader);
  await pauseQueue(stack);
  const id = await post(stack, 32);
  t.strictSame((await warmHome(33)).ids, [], 'the post is held');
  t.strictSame((await warmHome(32)).ids, [id], 'but not from its author');
  await unfollow(stack, 30, 32);
  await act(stack, 31, 'mutes/users/create', { user_id: 32 });
  for (const reader of [30, 31]) await warmHome(reader);
  await resumeQueue(stack);
  await drained(stack);
  t.strictSame(
    [await homeOf(stack, 30), await homeOf(stack, 31), await homeOf(stack, 33)],
    [[], [], [id]],
  );

  await follow(stack, 30, 32);
  await act(stack, 31, 'mutes/users/destroy', { user_id: 32 });
  t.strictSame([await homeOf(stack, 30), await homeOf(stack, 31)], [[id], [id]], 'undone');
});

t.test('a poller misses no post, however late it is delivered', async (t) => {
  await follow(stack, 41, 42);
  await follow(stack, 41, 22);
  const poll = async (since_id) => {
    const pages = await timelinePages(stack, HOME, 41, { since_id, count: 2 });
    return { ids: pages.flatMap(({ ids }) => ids), next: pages[0].poll_since_id };
  };
  const start = await poll();
  await pauseQueue(stack);
  const [late, pulled] = await postMany(stack, [42, 22]);
  const first = await poll(start.next);
  t.strictSame(first.ids, [pulled], 'the newer post shows first');
  await resumeQueue(stack);
  await drained(stack);
  const second = await poll(first.next);
  t.strictSame(second.ids, [pulled, late]);

  const quiet = await stack.get(HOME, { as: 41, query: { since_id: second.next } });
  t.strictSame(quiet.json, { ids: [], next_max_id: null, poll_since_id: pulled });
  t.ok(fromModule(quiet), '"nothing new" comes from the module');
});

t.test('a deleted post and its reposts vanish from full pages at once', async (t) => {
  await changeFollows(stack, [
    [51, 52],
    [51, 53],
  ]);
  const ids = await postMany(stack, Array(6).fill(52));
  await act(stack, 53, `statuses/retweet/${ids[5]}`);
  await drained(stack);
  t.equal((await fullHome(51, { count: 3 })).length, 3);
  await pauseQueue(stack);
  for (const id of ids.slice(3)) await act(stack, 52, `statuses/destroy/${id}`);
  t.equal((await warmHome(51)).ids.length, 7, 'the inbox has not heard yet');
  t.strictSame(await fullHome(51, { count: 2 }), [ids[2], ids[1]]);
  await resumeQueue(stack);
  await drained(stack);
  t.strictSame(await homeOf(stack, 51), ids.slice(0, 3).reverse());
});

t.test('an inbox that deletes have worn down is a hit again', async (t) => {
  await follow(stack, 61, 62);
  const ids = await postMany(stack, Array(3 * WINDOW).fill(62));
  await drained(stack);
  await warmHome(61);
  for (const id of ids.splice(-4)) await act(stack, 62, `statuses/destroy/${id}`);
  await drained(stack);
  t.strictSame((await warmHome(61)).ids, ids.slice(-WINDOW).reverse());
});

t.test('more reposts than one delete takes are swept up', async (t) => {
  const id = await post(stack, 70);
  await inCrowds(range(7000, 620), (user) => act(stack, user, `statuses/retweet/${id}`));
  await act(stack, 70, `statuses/destroy/${id}`);
  await drained(stack);
  const [{ left }] = await stack.sql(
    'SELECT COUNT(*) `left` FROM timelines WHERE owner BETWEEN 7000 AND 7999',
  );
  t.equal(left, '0');
});

t.test('a reader who follows 5,000 accounts', async (t) => {
  const authors = range(100_000, 5000);
  await changeFollows(
    stack,
    authors.map((author) => [80, author]),
  );
  const ids = (await postMany(stack, [...authors, ...authors.slice(0, 300)])).reverse();
  await drained(stack);
  t.strictSame((await warmHome(80)).ids, ids.slice(0, WINDOW));
  const deep = await stack.get(HOME, { as: 80, query: { max_id: ids[5000], count: 200 } });
  t.strictSame(deep.json.ids, ids.slice(5000, 5200));
});

t.test('a reader with more pulled authors than the module merges', async (t) => {
  const authors = range(200_000, 520);
  await changeFollows(
    stack,
    authors.flatMap((author) => [90, 91, 92, 93].map((id) => [id, author])),
  );
  await warmHome(90);
  const ids = (await postMany(stack, authors)).reverse();
  await drained(stack);
  t.strictSame(await homeOf(stack, 90, { count: 200 }), ids, 'from a warm inbox');
  t.strictSame(await homeOf(stack, 91, { count: 200 }), ids, 'from a cold one');
});

t.test('twitter-api-v2 posts, follows and pages both timelines', async (t) => {
  const [author, reader] = [twitterClient(stack, 301), twitterClient(stack, 302)];
  const texts = range(0, 25).map((index) => `post ${index} & ü 😀`);
  for (const text of texts) await author.tweet(text);
  await reader.createFriendship({ user_id: '301' });
  const timelines = [
    await reader.homeTimeline({ count: 7 }),
    await reader.userTimeline('301', { count: 7 }),
  ];
  for (let page of timelines) {
    const seen = [];
    for (; page.tweets.length > 0; page = await page.next()) seen.push(...page.tweets);
    t.strictSame(
      seen.map(({ full_text }) => full_text),
      texts.toReversed(),
    );
  }
});
