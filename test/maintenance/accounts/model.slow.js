import assert from 'node:assert/strict';
import t from 'tap';
import { allIds, fromModule, range, succeeded } from '../../harness/graph.js';
import * as api from '../../harness/posts.js';
import { seededRandom, startStack } from '../../harness/stack.js';
import { Community } from '../../harness/model/community.js';
import { ModuleShare } from '../../harness/model/module-share.js';
import { idsOf } from '../../harness/model/world.js';
import { assertVerified, change } from './actions.js';

const stack = await startStack(t, { set: { 'timeline.window': 12, 'timeline.pullAbove': 3 } });
const random = seededRandom('accounts');
const users = range(0, 9);
const model = new Community();
const ROUTES = { follows: 'friendships', blocks: 'blocks', mutes: 'mutes/users' };
const LISTS = {
  followers: 'followers',
  friends: 'friends',
  blocks: 'blocks',
  mutes: 'mutes/users',
};
const repeats = { all: 0, byModule: 0 };
const share = new ModuleShare();

for (const user of users) {
  await api.act(stack, user, 'account/update_profile', { screen_name: `u${user}` });
}

/** Gives the reply's JSON if the write went through. */
async function write(as, route, form, status) {
  const reply = await stack.post(`/1.1/${route}.json`, { as, form });
  assert.equal(reply.status, status, `${route} as ${as}: ${reply.text}`);
  return status === 200 && reply.json;
}

const statusOn = (user, post) => {
  if (!model.active(user)) return 403;
  return !post || model.shows(post) ? 200 : 404;
};

const somePost = () => random.pick([...model.posts.values()].slice(-30));

const relate = (relation, chanceOn) => async (user) => {
  const other = random.pick(users.filter((id) => id !== user));
  const on = random.chance(chanceOn);
  const barred = relation === 'follows' && on && model.barred(user, other);
  const route = `${ROUTES[relation]}/${on ? 'create' : 'destroy'}`;
  const status = model.active(user, other) && !barred ? 200 : 403;
  if (await write(user, route, { user_id: other }, status)) model.set(relation, user, other, on);
};

async function publish(author) {
  const parent = random.chance(0.2) ? somePost() : undefined;
  const mention = random.pick(users);
  const form = { status: `hi @u${mention}`, in_reply_to_status_id: parent?.id };
  const status = statusOn(author, parent);
  const barred = status === 200 && parent && !model.mayAnswer(author, parent);
  const post = await write(author, 'statuses/update', form, barred ? 403 : status);
  if (post) model.add({ id: post.id_str, author, mention, parent });
}

async function repost(author) {
  const chosen = somePost();
  const original = chosen?.original ?? chosen;
  if (!original || model.barred(author, original.author)) return;
  const post = await write(author, `statuses/retweet/${chosen.id}`, {}, statusOn(author, chosen));
  if (post) model.add({ id: post.id_str, author, original });
}

async function remove(author) {
  const post = random.pick(model.userTimeline(author));
  if (!post) return;
  const status = model.keeps(post) ? statusOn(author) : statusOn(author, post);
  if (await write(author, `statuses/destroy/${post.id}`, {}, status)) model.remove(post.id);
}

const WRITES = [
  ...Array(6).fill(relate('follows', 0.85)),
  ...Array(4).fill(publish),
  ...Array(4).fill(repost),
  remove,
  relate('mutes', 0.5),
  relate('blocks', 0.4),
];

/** Reads twice, and gives the first answer, which comes from whatever the cache held. */
async function readPage(path, options) {
  const first = succeeded(await stack.get(path, options));
  const second = await stack.get(path, options);
  assert.deepEqual(second.json.ids, first.json.ids);
  repeats.all++;
  if (fromModule(second)) repeats.byModule++;
  return first.json;
}

async function checkLists(as) {
  for (const [kind, stem] of Object.entries(LISTS)) {
    const cursor = random.pick([-1, -1, random.between(3, 9), -random.between(2, 5)]);
    const query = { cursor, count: random.between(2, 9), stringify_ids: true };
    const page = await readPage(`/1.1/${stem}/ids.json`, { as, query });
    assert.equal(model.shownList(kind, as).fault(page, cursor, query.count), undefined);
  }
  const [followers, friends] = ['followers', 'friends'].map(
    (kind) => model.shownList(kind, as).ids,
  );
  assert.deepEqual(
    await allIds(stack, '/1.1/friends/mutual_ids.json', { as }),
    friends.filter((id) => followers.includes(id)),
  );
}

const postsIn = (reply) => succeeded(reply).json.map(({ id_str }) => id_str);

async function checkTimelines(as) {
  for (const [type, posts] of Object.entries(model.shownTimelines(as))) {
    const route = `statuses/${type}_timeline`;
    // The longer page goes past the cached window.
    for (const count of [10, 15]) {
      const wanted = idsOf(posts).slice(0, count);
      const check = (reply) => assert.deepEqual(postsIn(reply), wanted, `${type} of ${as}`);
      await share.read(stack, route, { as, query: { count } }, check, count === 10);
    }
    if (type === 'mentions') continue;
    const { ids } = await readPage(`/1.1/${route}/ids.json`, { as, query: { count: 10 } });
    assert.deepEqual(ids, idsOf(posts).slice(0, 10), `ids of ${type} of ${as}`);
  }
}

async function checkNotFound(as) {
  const paths = [
    ...Object.values(LISTS).map((stem) => `${stem}/ids`),
    ...['home', 'user'].map((type) => `statuses/${type}_timeline/ids`),
    ...['home', 'user', 'mentions'].map((type) => `statuses/${type}_timeline`),
    'friends/mutual_ids',
    'users/show',
  ];
  for (const path of paths) {
    const { status } = await stack.get(`/1.1/${path}.json`, { as, query: { user_id: as } });
    assert.equal(status, 404, `${path} of ${as}`);
  }
}

async function checkLookups() {
  await share.read(stack, 'users/lookup', { query: { user_id: users.join() } }, (reply) =>
    assert.deepEqual(
      succeeded(reply).json.map((user) => [
        user.id,
        user.followers_count,
        user.friends_count,
        user.statuses_count,
      ]),
      users
        .filter((user) => model.active(user))
        .map((user) => [
          user,
          model.shownList('followers', user).entries.length,
          model.shownList('friends', user).entries.length,
          model.shownTimelines(user).user.length,
        ]),
    ),
  );
  const posts = [...model.posts.values()].slice(-100);
  const check = (reply) => assert.deepEqual(postsIn(reply), idsOf(posts.filter(model.shows)));
  await share.read(stack, 'statuses/lookup', { query: { id: idsOf(posts).join() } }, check, false);
  // A withheld author's post has no card, so only a lookup without one is the module's to answer.
  const shown = { id: idsOf(posts.filter(model.shows)).join() };
  await share.read(stack, 'statuses/lookup', { query: shown }, check);
}

async function checkAll() {
  const check = (user) =>
    model.active(user) ? [checkLists(user), checkTimelines(user)] : checkNotFound(user);
  await Promise.all([checkLookups(), ...users.flatMap(check)]);
}

/** Several accounts at once, so that the two ends of an edge race. */
async function changeSome(round) {
  const living = random.shuffled(users.filter((user) => model.state(user) !== 'erased'));
  const suspended = living.filter((user) => !model.active(user));
  const chosen = new Set([...suspended.slice(0, 2), ...living.slice(0, random.between(1, 2))]);
  const changes = [...chosen].map(async (user, index) => {
    const erasing = index === 0 && round % 5 === 4;
    const [action, state] = model.active(user) ? ['suspend', 'suspended'] : ['restore', 'active'];
    await change(stack, erasing ? 'erase' : action, user);
    model.setState(user, erasing ? 'erased' : state);
  });
  await Promise.all(changes);
}

t.test('every read equals the model, through suspensions, restorations and erasures', async (t) => {
  for (let round = 0; round < 10; round++) {
    for (let step = 0; step < (round === 0 ? 150 : 30); step++) {
      await random.pick(WRITES)(random.pick(users));
    }
    await api.drained(stack);
    await checkAll();
    await changeSome(round);
    if (round % 4 === 3) await stack.cache('flush_all');
    await checkAll();
  }
  await assertVerified(stack);
  const { all, byModule } = repeats;
  t.ok(byModule >= all * 0.95, `the module answered ${byModule} of ${all} repeats`);
  const timelines = ['home', 'user', 'mentions'].map((type) => `statuses/${type}_timeline`);
  share.assertAnswered(t, [...timelines, 'statuses/lookup', 'users/lookup']);
});
