import t from 'tap';
import { sourceOf } from '../../dist/social/channels/names.js';
import { range } from '../harness/graph.js';
import { WHOLE_ROUTES } from '../harness/model/module-share.js';
import { Poller } from '../harness/model/poller.js';
import { Society } from '../harness/model/society.js';
import { SocietyReads } from '../harness/model/society-reads.js';
import { SocietyWrites } from '../harness/model/society-writes.js';
import { HOME_OPTIONS } from '../harness/model/world.js';
import { startSecondService } from '../harness/more-processes.js';
import { act, drained, pauseQueue, resumeQueue } from '../harness/posts.js';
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
/** Who may follow each. Three followers are too few for it to be pulled. */
const channels = {
  'tag:few': users.slice(0, 3),
  'tag:many': users,
  'film:many': users,
  'group:few': users.slice(2, 5),
  'group:many': users,
};
const names = Object.keys(channels);
const writes = new SocietyWrites({ stack, clients, model, random, channels });
const pollers = HOME_OPTIONS.map((one, at) => new Poller({ stack, model }, users[at], one));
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
  backdate: 2,
  edit: 7,
  repost: 7,
  react: 16,
  unreact: 4,
  remove: 3,
  mark: 1,
  join: 7,
  curate: 1,
  enlist: 2,
};
const WRITES = Object.entries(WEIGHTS).flatMap(([name, times]) => Array(times).fill(writes[name]));

const activeUsers = () => users.filter((user) => model.active(user));

/** These change what a post looks like, or who sees it, while its cards are warm. */
const SHOWING = [writes.edit, writes.react, writes.unreact, writes.block, writes.protect];
const RENAME_EVERY = 15;
let steps = 0;

async function write(paused) {
  const [user, known] = [random.pick(users), writes.posts.length];
  // A mark waits for the queue.
  const chosen = random.pick(WRITES.filter((one) => !paused || one !== writes.mark));
  const other = await chosen(user);
  for (const poller of pollers) poller.note(writes.posts.slice(known));
  const renames = ++steps % RENAME_EVERY === 0;
  if (renames) await writes.rename(user);
  if (renames) await reads.user(undefined, user);
  const onlooker = other ?? user;
  if ((renames || SHOWING.includes(chosen)) && model.active(onlooker))
    await reads.statuses(onlooker, writes.posts.slice(-12));
  if (random.chance(0.3)) await random.pick(pollers).poll();
  if (chosen === writes.join && model.active(user)) {
    await reads.nothingClosed(user);
    await reads.channel(user, random.pick(names));
  }
  if (other === undefined || !model.active(user, other) || random.chance(0.6)) return;
  const [viewer, owner] = random.shuffled([user, other]);
  await reads.nothingClosed(viewer);
  await reads.account(viewer, owner);
}

async function checkAll() {
  await drained(stack);
  for (const poller of pollers) await poller.assertNoneMissed();
  for (const user of activeUsers()) await reads.delivered(user);
  // Each asks for the same things, so that it meets what the others have cached.
  const [owners, posts] = [random.shuffled(users).slice(0, 2), range(0, 3).map(writes.somePost)];
  const [channel, list] = [random.pick(names), random.pick(model.curated)];
  for (const viewer of ['service', undefined, ...random.shuffled(activeUsers()).slice(0, 2)]) {
    await reads.lookups(viewer, writes.posts.slice(-100));
    for (const owner of owners) await reads.account(viewer, owner);
    for (const post of posts) await reads.post(viewer, post);
    await reads.channel(viewer, channel);
    await reads.curated(viewer, list);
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
    for (const poller of pollers) poller.note();
  }
}

t.test('privacy, reactions, notifications, channels and lists equal the model', async (t) => {
  for (const user of users) await writes.rename(user);
  for (const channel of names.filter((name) => !name.startsWith('tag:'))) {
    const closed = channel.startsWith('group:');
    await act(stack, 'service', 'channels/update', { channel, closed });
    if (closed) model.closed.add(channel);
  }
  for (const user of users.slice(0, 2)) await writes.curate(user);
  for (const user of users.slice(0, 4)) await writes.enlist(user);
  for (const channel of names) {
    for (const user of random.shuffled(channels[channel]).slice(0, 5))
      await writes.join(user, channel);
  }
  for (const user of users) await writes.publish(user);
  for (let round = 0; round < ROUNDS; round++) {
    for (let step = 0; step < 90; step++) await write();
    await pauseQueue(stack);
    for (let step = 0; step < 40; step++) await write(true);
    await resumeQueue(stack);
    if (round % 3 === 0) await checkAll();
    await changeAccounts(round);
    if (round % 3 === 1) await stack.cache('flush_all');
    await checkAll();
  }
  await assertVerified(stack);
  const types = ['follow', 'follow_request', 'mention', 'reply', 'repost', ...REACTIONS];
  for (const name of ['miss', 'local', 144, 179, 'closed posts', ...types]) {
    t.ok(reads.seen[name] > 0, `${name}: ${reads.seen[name]}`);
  }
  const lists = ['followers/ids', 'statuses/favoriters/ids', 'statuses/retweeters/ids'];
  reads.share.assertAnswered(t, [...WHOLE_ROUTES, 'channels/timeline', ...lists]);
  const checked = pollers.map((poller) => poller.checked);
  t.ok(checked.every(Boolean), `posts due to the pollers: ${checked}`);
  const rows = await stack.sql('SELECT id FROM pulled_authors');
  const pulled = names.filter((name) => rows.some(({ id }) => BigInt(id) === sourceOf(name)));
  t.ok(pulled.length > 0 && pulled.length < names.length, `pulled: ${pulled}`);
});
