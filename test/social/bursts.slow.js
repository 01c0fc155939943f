import assert from 'node:assert/strict';
import t from 'tap';
import { range } from '../harness/graph.js';
import { assertFactsAgree } from '../harness/model/facts.js';
import { startSecondService } from '../harness/more-processes.js';
import { act, drained, post } from '../harness/posts.js';
import { actingFor } from '../harness/social.js';
import { seededRandom, startStack } from '../harness/stack.js';
import { assertVerified, change } from '../maintenance/accounts/actions.js';

const REACTIONS = ['like', 'wow'];
const CLOSED = ['group:1'];
const CHANNELS = ['tag:a', 'tag:b', 'film:1', ...CLOSED];
const AT_ONCE = 16;
const WRITES_EACH = 20;

const stack = await startStack(t, {
  set: { 'timeline.window': 8, 'timeline.pullAbove': 3, 'reactions.kinds': REACTIONS.join() },
});
const clients = [stack, (await startSecondService(t, stack)).http];

/** Few users and posts, so that writes meet. Each gives [route, form, who else must send it]. */
function writesAmong({ users, posts, list }, random) {
  const somePost = () => random.pick(posts.slice(-random.pick([3, 10])));
  const toggle = (stem, chance) => `${stem}/${random.chance(chance) ? 'create' : 'destroy'}`;
  const other = () => ({ user_id: random.pick(users) });
  const status = () => `hi @u${random.pick(users)} ${random.pick(['', '#a', '#b'])}`;
  const placed = () => ({ channels: random.pick(CHANNELS), channels_only: random.chance(0.4) });
  const join = () => [
    `channels/${random.chance(0.7) ? '' : 'un'}follow`,
    { channel: random.pick([...CHANNELS, ...CLOSED]) },
  ];
  const react = () => [
    toggle('favorites', 0.7),
    { id: somePost().id, kind: random.pick(REACTIONS) },
  ];
  const remove = ({ id, author } = somePost()) => ['statuses/destroy', { id }, author];
  const weighted = [
    [12, react],
    [8, () => [toggle('friendships', 0.75), other()]],
    [3, () => [random.pick(['friendships/accept', 'friendships/deny']), other()]],
    [1, () => ['followers/destroy', other()]],
    [3, () => [toggle('blocks', 0.2), other()]],
    [2, () => [toggle('mutes/users', 0.2), other()]],
    [3, () => ['account/update_profile', { protected: random.chance(0.4) }]],
    [2, () => ['statuses/update', { status: status() }]],
    [3, () => ['statuses/update', { status: status(), in_reply_to_status_id: somePost().id }]],
    [6, () => [`statuses/${random.chance(0.7) ? '' : 'un'}retweet`, { id: somePost().id }]],
    [1, remove],
    [3, () => ['statuses/update', { status: status(), ...placed() }]],
    [5, join],
    [1, () => [toggle('lists/members', 0.7), { list_id: list.id, ...other() }, list.owner]],
  ];
  return weighted.flatMap(([times, write]) => Array(times).fill(write));
}

async function writeSome(scene, random) {
  const { users, posts } = scene;
  const writes = writesAmong(scene, random);
  for (let step = 0; step < WRITES_EACH; step++) {
    const [route, form, as = random.pick(users)] = random.pick(writes)();
    const caller = route === 'channels/follow' ? actingFor(as) : { as };
    const { status, json, text } = await random
      .pick(clients)
      .post(`/1.1/${route}.json`, { ...caller, form });
    assert.ok([200, 403, 404].includes(status), `${route}: ${status} ${text}`);
    if (status === 200 && /statuses\/(update|retweet)/.test(route)) {
      posts.push({ id: json.id_str, author: as });
    }
  }
}

/** The jobs that run during each burst, all on one account. */
const JOBS = [[], ['suspend', 'restore'], ['suspend'], ['restore'], ['erase']];

t.test('after bursts of writes, counts, notifications and timelines are facts', async (t) => {
  const users = range(1, 6);
  const posts = [];
  for (const author of users) {
    await act(stack, author, 'account/update_profile', { screen_name: `u${author}` });
    posts.push({ id: await post(stack, author), author });
  }
  for (const channel of CHANNELS) {
    await act(stack, 'service', 'channels/update', { channel, closed: CLOSED.includes(channel) });
  }
  const owner = users.at(-1);
  const list = { owner, id: (await act(stack, owner, 'lists/create', { name: 'Some' })).id_str };
  for (const [burst, jobs] of JOBS.entries()) {
    const writers = range(0, AT_ONCE).map((writer) =>
      writeSome({ users, posts, list }, seededRandom(`bursts/${burst}/${writer}`)),
    );
    const runJobs = async () => {
      for (const action of jobs) await change(stack, action, users[0]);
    };
    await Promise.all([...writers, runJobs()]);
    await drained(stack);
    const active = users.slice(['suspend', 'erase'].includes(jobs.at(-1)) ? 1 : 0);
    const groups = await assertFactsAgree(stack, active, {
      reactions: REACTIONS,
      posts: posts.map(({ id }) => id),
      channels: CHANNELS,
      closed: CLOSED,
      lists: [list.id],
    });
    t.ok(groups.length > 0, `${groups.length} groups, with jobs [${jobs}]`);
  }
  await assertVerified(stack);
});
