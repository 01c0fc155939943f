import t from 'tap';
import { range } from '../harness/graph.js';
import { Society } from '../harness/model/society.js';
import { SocietyReads } from '../harness/model/society-reads.js';
import { SocietyWrites } from '../harness/model/society-writes.js';
import { startSecondService } from '../harness/more-processes.js';
import { act, drained } from '../harness/posts.js';
import { seededRandom, startStack } from '../harness/stack.js';
import { assertVerified, change } from '../maintenance/accounts/actions.js';

const REACTIONS = ['like', 'wow'];
const ROUNDS = 6;

const stack = await startStack(t, {
  set: { 'timeline.window': 8, 'timeline.pullAbove': 3, 'reactions.kinds': REACTIONS.join() },
});
const clients = [stack, (await startSecondService(t, stack)).http];
const random = seededRandom('society');
const users = range(1, 9);
const model = new Society(users, REACTIONS);
const writes = new SocietyWrites({ stack, clients, model, random });
const reads = new SocietyReads({ stack, model, random });

const WEIGHTS = {
  follow: 12,
  followInBatch: 1,
  answer: 3,
  removeFollower: 1,
  block: 3,
  mute: 2,
  protect: 4,
  publish: 12,
  repost: 7,
  react: 16,
  unreact: 4,
  remove: 3,
  mark: 1,
};
const WRITES = Object.entries(WEIGHTS).flatMap(([name, times]) => Array(times).fill(writes[name]));

const activeUsers = () => users.filter((user) => model.active(user));

async function write() {
  const user = random.pick(users);
  const other = await random.pick(WRITES)(user);
  if (other === undefined || !model.active(user, other) || random.chance(0.6)) return;
  const [viewer, owner] = random.shuffled([user, other]);
  await reads.nothingClosed(viewer);
  await reads.account(viewer, owner);
}

async function checkAll() {
  await drained(stack);
  for (const user of activeUsers()) await reads.delivered(user);
  // Each asks for the same things, so that it meets what the others have cached.
  const [owners, posts] = [random.shuffled(users).slice(0, 2), range(0, 3).map(writes.somePost)];
  for (const viewer of ['service', undefined, ...random.shuffled(activeUsers()).slice(0, 2)]) {
    await reads.lookups(viewer, writes.posts.slice(-100));
    for (const owner of owners) await reads.account(viewer, owner);
    for (const post of posts) await reads.post(viewer, post);
  }
}

async function changeAccounts(round) {
  const suspended = random.shuffled(users.filter((user) => model.state(user) === 'suspended'));
  const changes = [
    ...suspended.slice(round % 2).map((user) => ['restore', user, 'active']),
    ['suspend', random.pick(activeUsers()), 'suspended'],
    ...(round % 3 === 2 ? [['erase', random.pick(users), 'erased']] : []),
  ];
  for (const [action, user, state] of changes) {
    await change(stack, action, user);
    model.setState(user, state);
  }
}

t.test('privacy, reactions, threads and notifications equal the model', async (t) => {
  for (const user of users) {
    await act(stack, user, 'account/update_profile', { screen_name: `u${user}` });
  }
  for (const user of users) await writes.publish(user);
  for (let round = 0; round < ROUNDS; round++) {
    for (let step = 0; step < 120; step++) await write();
    if (round % 3 === 0) await checkAll();
    await changeAccounts(round);
    if (round % 3 === 1) await stack.cache('flush_all');
    await checkAll();
  }
  await assertVerified(stack);
  const types = ['follow', 'follow_request', 'mention', 'reply', 'repost', ...REACTIONS];
  for (const name of ['miss', 'local', 144, 179, ...types]) {
    t.ok(reads.seen[name] > 0, `${name}: ${reads.seen[name]}`);
  }
});
