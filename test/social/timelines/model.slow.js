import assert from 'node:assert/strict';
import t from 'tap';
import { fromModule, range, succeeded } from '../../harness/graph.js';
import { evictKeys } from '../../harness/memcached.js';
import { startSecondService } from '../../harness/more-processes.js';
import * as api from '../../harness/posts.js';
import { seededRandom, startStack } from '../../harness/stack.js';
import { ModuleShare } from '../../harness/model/module-share.js';
import { idsOf, World } from '../../harness/model/world.js';

const WINDOW = 8;
const stack = await startStack(t, {
  set: { 'timeline.window': WINDOW, 'timeline.pullAbove': 4, 'nginx.workers': 2 },
});
const second = await startSecondService(t, stack);
const random = seededRandom('timelines');
const users = range(1, 10);
const world = new World();
const ROUTES = { follows: 'friendships', blocks: 'blocks', mutes: 'mutes/users' };
const share = new ModuleShare();
const WHOLE = { home: 'statuses/home_timeline', user: 'statuses/user_timeline' };
let externalIds = 0;

const act = (...request) => api.act(random.pick([stack, second.http]), ...request);
const recentPost = () => random.pick([...world.posts.values()].slice(-25));

/** The chance of `on` sways authors across the threshold. */
const relate = (relation, chanceOn) => async (user, round) => {
  const other = random.pick(users.filter((id) => id !== user));
  const on = random.chance(chanceOn(round));
  if (relation === 'follows' && on && world.barred(user, other)) return;
  await act(user, `${ROUTES[relation]}/${on ? 'create' : 'destroy'}`, { user_id: other });
  world.set(relation, user, other, on);
};

async function publish(author) {
  const parent = random.chance(0.2) ? recentPost() : undefined;
  const external = random.chance(0.3) ? String(++externalIds) : undefined;
  const form = { status: 'hi', external_id: external, in_reply_to_status_id: parent?.id };
  if (parent && !world.mayAnswer(author, parent)) {
    const { status } = await stack.post('/1.1/statuses/update.json', { as: author, form });
    return assert.equal(status, 403);
  }
  const { id_str: id } = await act(author, 'statuses/update', form);
  world.add({ id, author, external, parent });
}

async function repost(author) {
  const chosen = recentPost();
  const original = chosen?.original ?? chosen;
  if (!original || world.barred(author, original.author)) return;
  const { id_str: id } = await act(author, `statuses/retweet/${chosen.id}`);
  world.add({ id, author, original, external: original.external });
}

async function remove(author) {
  const post = random.pick(world.userTimeline(author).slice(0, WINDOW + 2));
  if (!post) return;
  const undo = post.original && random.chance(0.5);
  await act(
    author,
    undo ? `statuses/unretweet/${post.original.id}` : `statuses/destroy/${post.id}`,
  );
  world.remove(post.id);
}

const follow = relate('follows', (round) => (round % 4 < 2 ? 0.95 : 0.1));
const ACTIONS = [
  ...Array(6).fill(publish),
  ...Array(10).fill(follow),
  ...Array(2).fill(repost),
  ...Array(3).fill(remove),
  relate('mutes', () => 0.25),
  relate('blocks', () => 0.1),
];

/** With deliveries in flight: others' newest posts may be missing, and their deleted ones linger. */
async function checkOwnView(user, authorsOf) {
  const pages = await api.timelinePages(stack, api.HOME, user, { count: random.between(3, 30) });
  const sure = BigInt(pages[0].poll_since_id);
  const shown = pages.flatMap(({ ids }) => ids);
  const due = world.home(user).filter(({ id, author }) => author === user || BigInt(id) <= sure);
  assert.deepEqual(shown, [...new Set(shown)].sort().reverse(), 'in order, once each');
  assert.deepEqual(
    idsOf(due).filter((id) => !shown.includes(id)),
    [],
    'nothing due is missing',
  );
  const allowed = new Set(idsOf(world.home(user)));
  const lingering = (id) => !world.posts.has(id) && authorsOf.get(id) !== user;
  assert.deepEqual(
    shown.filter((id) => !allowed.has(id) && !lingering(id)),
    [],
    'nothing strays',
  );
}

async function checkExactly(path, user, posts) {
  const count = random.pick([2, 5, WINDOW, WINDOW + 1, 50]);
  const [exclude_replies, include_rts] = [random.chance(0.2), random.chance(0.8)];
  const since_id = random.chance(0.3) ? recentPost()?.id : undefined;
  const expected = posts.filter(
    ({ id, parent, original }) =>
      !(exclude_replies && parent) &&
      (include_rts || !original) &&
      BigInt(id) > BigInt(since_id ?? 0),
  );
  const query = { count, exclude_replies, include_rts, since_id };
  const pages = await api.timelinePages(stack, path, user, query);
  assert.deepEqual(
    pages.flatMap(({ ids }) => ids),
    idsOf(expected),
  );
  assert.equal(pages.length, Math.ceil(expected.length / count) || 1, 'every page is full');
  assert.deepEqual(
    pages.flatMap(({ ids, external_ids }) => external_ids ?? ids.map(() => null)),
    expected.map(({ external }) => external ?? null),
  );
}

function checkWhole(route, as, posts) {
  const count = 4;
  const wanted = posts
    .slice(0, count)
    .map(({ id, author, original }) => [id, author, original?.id]);
  const gist = ({ id_str, user, retweeted_status }) => [id_str, user.id, retweeted_status?.id_str];
  return share.read(stack, route, { as, query: { count } }, (reply) =>
    assert.deepEqual(succeeded(reply).json.map(gist), wanted, `${route} of ${as}`),
  );
}

t.test('homes equal the model, through evictions and authors crossing the threshold', async (t) => {
  let running = true;
  let evicted = 0;
  const disturb = async (own) => {
    while (running) {
      succeeded(await stack.get(api.HOME, { as: own.pick(users), query: { count: 5 } }));
      if (!own.chance(0.02)) continue;
      evicted += await evictKeys(stack.memcached[0], () => own.chance(0.15));
    }
  };
  const noise = disturb(seededRandom('disturb'));
  const authorsOf = new Map();
  try {
    for (let round = 0; round < 8; round++) {
      for (let step = 0; step < 130; step++) {
        if (step === 40 && round % 2) await api.pauseQueue(stack);
        const user = random.pick(users);
        await random.pick(ACTIONS)(user, round);
        for (const { id, author } of world.posts.values()) authorsOf.set(id, author);
        if (step % 2) await checkOwnView(user, authorsOf);
      }
      await api.resumeQueue(stack);
      await api.drained(stack);
      for (const user of users) {
        assert.deepEqual(await api.homeOf(stack, user, { count: WINDOW }), idsOf(world.home(user)));
        await checkExactly(api.HOME, user, world.home(user));
        await checkExactly(api.USER_TIMELINE, user, world.userTimeline(user));
        await checkWhole(WHOLE.home, user, world.home(user));
        await checkWhole(WHOLE.user, user, world.userTimeline(user));
      }
    }
  } finally {
    running = false;
    await noise;
  }
  t.ok(evicted > 20, `${evicted} values were evicted`);
  // An eviction may fall between a miss and its repeat.
  share.assertAnswered(t, Object.values(WHOLE), 0.6);
  const log = (await stack.sql('SELECT body FROM change_log')).map(({ body }) => body).join();
  for (const type of ['pull', 'rebuild', 'delete']) {
    t.ok(log.split(`"type":"${type}"`).length > 3, `there were several events of type ${type}`);
  }
});

t.test('the module then answers repeated first pages, with the same bytes', async (t) => {
  let hits = 0;
  for (const as of users) {
    for (const path of [
      api.HOME,
      api.USER_TIMELINE,
      ...Object.values(WHOLE).map((one) => `/1.1/${one}.json`),
    ]) {
      const options = { as, query: { count: 4 } };
      const miss = await stack.direct.get(path, options);
      const repeated = await stack.get(path, options);
      t.strictSame([repeated.text, repeated.headers.etag], [miss.text, miss.headers.etag]);
      if (fromModule(repeated)) hits++;
    }
  }
  t.ok(hits >= 36, `the module answered ${hits} of 40`);
});
