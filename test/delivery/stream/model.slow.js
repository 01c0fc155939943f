import t from 'tap';
import { range } from '../../harness/graph.js';
import { act, post } from '../../harness/posts.js';
import { seededRandom, startStack, until } from '../../harness/stack.js';
import { idsOf, World } from '../../harness/model/world.js';
import { listen } from './listener.js';

const USERS = range(1, 8);
const ROUNDS = 8;
const TAGS = ['tag:a', 'tag:b'];
const ROUTES = { follows: 'friendships', mutes: 'mutes/users', blocks: 'blocks' };

const stack = await startStack(t, { set: { 'timeline.pullAbove': 3, 'timeline.window': 5 } });
const random = seededRandom('streams');
const world = new World();
const streams = await Promise.all(USERS.map((user) => listen(t, stack, user)));

async function changeGraph() {
  const [source, target] = random.shuffled(USERS);
  const relation = random.pick(['follows', 'follows', 'follows', 'follows', 'mutes', 'blocks']);
  const on = random.chance(relation === 'follows' ? 0.85 : 0.4);
  if (relation === 'follows' && world.barred(source, target)) return;
  await act(stack, source, `${ROUTES[relation]}/${on ? 'create' : 'destroy'}`, { user_id: target });
  world.set(relation, source, target, on);
}

async function changeChannels() {
  const [user, channel, on] = [random.pick(USERS), random.pick(TAGS), random.chance(0.6)];
  await act(stack, user, `channels/${on ? '' : 'un'}follow`, { channel });
  world.join(user, channel, on);
}

async function publish(author, { parent, channels = [], channelsOnly = false } = {}) {
  const id = await post(stack, author, {
    in_reply_to_status_id: parent?.id,
    channels: channels.join() || undefined,
    channels_only: channelsOnly,
  });
  world.add({ id, author, parent, channels, channelsOnly });
  return id;
}

async function write() {
  const author = random.pick(USERS);
  const chosen = random.pick([...world.posts.values()].slice(-40));
  if (!chosen || chosen.original || random.chance(0.4)) {
    const answers = chosen && world.mayAnswer(author, chosen) && random.chance(0.5);
    const channels = TAGS.filter(() => random.chance(0.35));
    const channelsOnly = channels.length > 0 && random.chance(0.4);
    return publish(author, { parent: answers ? chosen : undefined, channels, channelsOnly });
  }
  if (random.chance(0.4)) {
    await act(stack, chosen.author, `statuses/destroy/${chosen.id}`);
    world.remove(chosen.id);
  } else if (!world.barred(author, chosen.author)) {
    const { id_str: id } = await act(stack, author, `statuses/retweet/${chosen.id}`);
    world.add({ id, author, original: chosen });
  }
}

// The graph holds still within a round, so that the model says exactly what is due.
t.test('streams agree with the model across drops and kills', async (t) => {
  let floor = 0n;
  let deletesChecked = 0;
  for (let round = 0; round < ROUNDS; round++) {
    for (let step = 0; step < (round === 0 ? 40 : 8); step++) await changeGraph();
    for (let step = 0; step < (round === 0 ? 10 : 3); step++) await changeChannels();
    const before = USERS.map((user) => idsOf(world.home(user)));
    const counts = streams.map(({ posts }) => posts.length);
    const deleteCounts = streams.map(({ deletes }) => deletes.length);
    const belonged = before.map((ids) => new Set(ids));
    for (let step = 0; step < 25; step++) {
      await write();
      USERS.forEach((user, at) => world.home(user).forEach(({ id }) => belonged[at].add(id)));
      const stream = random.pick(streams);
      if (random.chance(0.4)) await (stream.closed ? stream.connect() : stream.drop());
      if (round % 4 === 2 && step === 12) {
        await stack.kill('control');
        await until(() => streams.every(({ closed }) => closed), 'the streams to end');
      }
    }
    const lasts = [];
    for (const user of USERS) lasts.push(await publish(user));
    for (const [index, stream] of streams.entries()) {
      const home = idsOf(world.home(USERS[index])).filter((id) => BigInt(id) > floor);
      if (stream.response.destroyed) await stream.connect();
      await stream.receives(home[0]);
      const got = stream.posts.slice(counts[index]);
      const kept = got.filter((id) => !stream.deletes.includes(id));
      t.strictSame(kept, home.toReversed(), `round ${round}, user ${USERS[index]}`);
      const gone = before[index].filter((id) => !world.posts.has(id));
      const untold = gone.filter((id) => !stream.deletes.includes(id));
      t.strictSame(untold, [], 'every delete is told');
      const told = stream.deletes.slice(deleteCounts[index]);
      const strays = told.filter((id) => !belonged[index].has(id));
      t.strictSame(strays, [], 'and only where its post belonged');
      deletesChecked += gone.length;
    }
    // Once each stream has passed the round, the next graph cannot change what it was due.
    floor = BigInt(lasts.at(-1));
    for (const stream of streams) {
      stream.drop();
      stream.lastId = String(floor);
      await stream.connect();
    }
  }
  t.ok(deletesChecked > 0);
});
