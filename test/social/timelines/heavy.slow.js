// Homes of readers who follow, or hide, a great many.
import t from 'tap';
import {
  changeFollows,
  follow,
  range,
  succeeded,
  unfollow,
  whenWarm,
} from '../../harness/graph.js';
import { act, drained, HOME, homeOf, post, postMany } from '../../harness/posts.js';
import { actingFor, like, protect } from '../../harness/social.js';
import { rowsExamined } from '../../harness/sql-counters.js';
import { seededRandom, startStack } from '../../harness/stack.js';

const WHOLE_HOME = '/1.1/statuses/home_timeline.json';
const stack = await startStack(t, { set: { 'timeline.window': 200, 'timeline.pullAbove': 1 } });
const random = seededRandom('heavy readers');

const followAll = (reader, authors) =>
  changeFollows(
    stack,
    authors.map((author) => [reader, author]),
  );

const newestFirst = (ids) => ids.toSorted((a, b) => Number(BigInt(b) - BigInt(a)));

/** Strangers' posts, more than any reader here follows, put a page beyond the posts nearby. */
const CROWD = Array(650).fill(9);

async function checkDeepPages(t, reader, crowd) {
  const [pulled, stranger, ...authors] = range(reader + 1, 602);
  await followAll(reader, [pulled, ...authors]);
  await follow(stack, 2, pulled);
  const mixed = random.shuffled([...authors, ...authors, pulled]);
  // One below each of the two pages that start a stretch.
  const posters = [
    ...[stranger, ...mixed.slice(0, 149), stranger, ...crowd],
    ...[...mixed.slice(149, -251), ...crowd, ...mixed.slice(-251)],
  ];
  const ids = await postMany(stack, posters);
  const authorOf = new Map(ids.map((id, at) => [id, posters[at]]));
  const shown = new Set([reader, pulled, ...authors]);
  const due = () => newestFirst([...authorOf.keys()].filter((id) => shown.has(authorOf.get(id))));
  await drained(stack);
  t.strictSame(await homeOf(stack, reader, { count: 70 }), due(), 'joined, they are the home');

  const page = async (max_id, count = 20) =>
    succeeded(await stack.get(HOME, { as: reader, query: { max_id, count } })).json.ids;
  const costOf = async (read) => {
    const before = await rowsExamined(stack);
    await read();
    return (await rowsExamined(stack)) - before;
  };
  const first = await costOf(() => page(due()[250]));
  const costs = [];
  for (const at of range(1, 5)) costs.push(await costOf(() => page(due()[250 + 20 * at])));
  const most = crowd.length > 0 ? first / 10 : authors.length;
  t.ok(Math.min(...costs) < most, `the next take ${costs} rows, after ${first}`);

  // Each change bears on the stretch that was read just before it.
  const start = due().at(-150);
  const backdate = async (user_id) => {
    const created_at = new Date(Date.now() - 86_400_000).toISOString();
    const options = { ...actingFor(user_id), form: { status: 'old', created_at } };
    const { json } = succeeded(await stack.post('/1.1/statuses/update.json', options));
    authorOf.set(json.id_str, user_id);
  };
  const [gone, unfollowed, muted] = [-3, -6, -9].map((at) => due().at(at));
  const stops = async (route, id) => {
    await act(stack, reader, route, { user_id: authorOf.get(id) });
    shown.delete(authorOf.get(id));
  };
  const changes = {
    async 'a delete'() {
      await act(stack, authorOf.get(gone), 'statuses/destroy', { id: gone });
      authorOf.delete(gone);
    },
    'an unfollow': () => stops('friendships/destroy', unfollowed),
    'a mute': () => stops('mutes/users/create', muted),
    async 'a follow'() {
      await backdate(stranger);
      await follow(stack, reader, stranger);
      shown.add(stranger);
    },
    "a pulled author's post of the past": () => backdate(pulled),
    "a pushed author's": () => backdate(authorOf.get(due()[0])),
    "the reader's own": () => backdate(reader),
  };
  for (const [name, change] of Object.entries(changes)) {
    await page(start);
    await change();
    await drained(stack);
    const below = due().filter((id) => BigInt(id) <= BigInt(start));
    t.strictSame(await page(start, 200), below, `after ${name}`);
    t.strictSame(await page(start), below.slice(0, 20), 'and a short page');
  }
}

t.test('pages below the window, from the posts nearby', (t) => checkDeepPages(t, 40_000, []));
t.test('pages below the window, from a stretch', (t) => checkDeepPages(t, 50_000, CROWD));

t.test("the posts nearby leave out no pushed channel's, and bring no muted user's", async (t) => {
  const [reader, muted, stranger, ...authors] = range(60_000, 253);
  await followAll(reader, [muted, ...authors]);
  await act(stack, reader, 'mutes/users/create', { user_id: muted });
  await act(stack, reader, 'channels/follow', { channel: 'tag:near' });
  const older = await postMany(stack, authors.slice(0, 30));
  const tagged = await post(stack, stranger, { status: '#near' });
  const max_id = await post(stack, muted);
  await postMany(stack, authors.slice(30));
  await drained(stack);
  const { json } = await stack.get(HOME, { as: reader, query: { max_id } });
  t.strictSame(json.ids, [tagged, ...newestFirst(older).slice(0, 19)]);
});

t.test("a post that leaves a pulled channel stays on its author's follower's page", async (t) => {
  const [reader, authors] = [6, range(2000, 250)];
  await followAll(reader, authors);
  for (const user of [reader, 7])
    await act(stack, user, 'channels/follow', { channel: 'tag:deep' });
  await postMany(stack, CROWD);
  const id = await post(stack, authors[0], { status: '#deep' });
  await postMany(stack, authors.slice(1));
  await drained(stack);
  const page = async () => (await stack.get(HOME, { as: reader, query: { max_id: id } })).json.ids;
  t.strictSame(await page(), [id]);
  await act(stack, authors[0], 'statuses/edit', { id, status: 'plain' });
  await drained(stack);
  t.strictSame(await page(), [id]);
});

t.test('the module merges more pulled authors than the service does', async (t) => {
  const [reader, other, authors] = [3, 4, range(1000, 520)];
  for (const user of [reader, other]) await followAll(user, authors);
  const ids = newestFirst(await postMany(stack, random.shuffled(authors)));
  await drained(stack);
  const options = { as: reader, query: { count: 200 } };
  const warm = await whenWarm(stack, HOME, options);
  t.strictSame(warm.json.ids, ids.slice(0, 200));
  t.equal((await stack.direct.get(HOME, options)).text, warm.text);
  await unfollow(stack, reader, authors[0]);
  await whenWarm(stack, WHOLE_HOME, { as: reader });
});

t.test(
  'the module gives whole pages to one who follows 4,100, and is blocked by as many',
  async (t) => {
    const [reader, closed, blocker] = [5, 20_000, 30_000];
    await followAll(reader, range(closed, 4100));
    const body = range(blocker, 4100).map((user) => `${user},${reader}\n`);
    const job = await stack.job('/admin/import?kind=blocks', { body: body.join('') });
    t.equal(job.state, 'done', job.error);
    await protect(stack, closed, true);
    const [id, barred] = [await post(stack, closed), await post(stack, blocker)];
    await drained(stack);
    const read = async (path, query) =>
      (await whenWarm(stack, path, { as: reader, query })).json.map((one) => [
        one.id_str,
        one.favorited,
      ]);
    const lookUp = () => read('/1.1/statuses/lookup.json', { id: `${id},${barred}` });
    t.strictSame(await read(WHOLE_HOME), [[id, false]]);
    t.strictSame(await lookUp(), [[id, false]]);

    const before = await rowsExamined(stack);
    await like(stack, reader, id);
    t.ok((await rowsExamined(stack)) - before < 4100, 'a like does not read the blockers again');
    t.strictSame(await lookUp(), [[id, true]], 'and they still hold');
    await act(stack, blocker, 'blocks/destroy', { user_id: reader });
    t.equal((await lookUp()).length, 2, 'until one ends');
  },
);
