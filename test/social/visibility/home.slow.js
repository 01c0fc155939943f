// Every form of the rule for a home gives the same homes as a plain model, on random graphs.
import t from 'tap';
import { readAudiences } from '../../../dist/delivery/stream/audience.js';
import { sourceOf } from '../../../dist/social/channels/names.js';
import { Flag } from '../../../dist/social/posts/post.js';
import { seekEntries } from '../../../dist/social/timelines/seek.js';
import { readHome } from '../../../dist/social/visibility/home.js';
import { MAX_ID } from '../../../dist/store/lists/list.js';
import { Database } from '../../../dist/store/sql/database.js';
import { range, whenWarm } from '../../harness/graph.js';
import { idsOf, World } from '../../harness/model/world.js';
import { act, drained, HOME, pauseQueue, post, resumeQueue } from '../../harness/posts.js';
import { seededRandom, startStack } from '../../harness/stack.js';

/** More than all the posts, so that the module can give a whole home. */
const WINDOW = 200;
const stack = await startStack(null, {
  set: { 'timeline.window': WINDOW, 'timeline.pullAbove': 3 },
});
const database = new Database(stack.settings);
t.teardown(() => database.close().finally(() => stack.stop()));

const random = seededRandom('forms of a home');
const users = range(1, 8);
const world = new World();
const TAGS = ['tag:a', 'tag:b'];
const RELATIONS = [
  { relation: 'follows', route: 'friendships', changes: 30, chanceOn: 0.75 },
  { relation: 'mutes', route: 'mutes/users', changes: 10, chanceOn: 0.6 },
  { relation: 'blocks', route: 'blocks', changes: 3, chanceOn: 0.7 },
];

async function changeGraph() {
  for (const { relation, route, changes, chanceOn } of RELATIONS) {
    for (let done = 0; done < changes; done++) {
      const [user, other] = random.shuffled(users);
      const on = random.chance(chanceOn);
      if (relation === 'follows' && world.barred(user, other)) continue;
      await act(stack, user, `${route}/${on ? 'create' : 'destroy'}`, { user_id: other });
      world.set(relation, user, other, on);
    }
  }
  for (const user of users) {
    const [channel, on] = [random.pick(TAGS), random.chance(0.6)];
    await act(stack, user, `channels/${on ? '' : 'un'}follow`, { channel });
    world.join(user, channel, on);
  }
}

async function postAndRepost() {
  for (const author of users) world.add({ id: await post(stack, author), author });
  for (const author of users) {
    const parent = random.pick([...world.posts.values()].filter((p) => world.mayAnswer(author, p)));
    const channels = TAGS.filter(() => random.chance(0.5));
    const channelsOnly = channels.length > 0 && random.chance(0.4);
    const id = await post(stack, author, {
      in_reply_to_status_id: parent.id,
      channels: channels.join() || undefined,
      channels_only: channelsOnly,
    });
    world.add({ id, author, parent, channels, channelsOnly });
  }
  const originals = [...world.posts.values()].filter(({ original }) => !original);
  for (const author of [...users, ...users, ...users]) {
    const original = random.pick(originals);
    if (world.barred(author, original.author)) continue;
    const { id_str: id } = await act(stack, author, `statuses/retweet/${original.id}`);
    world.add({ id, author, original });
  }
  await drained(stack);
}

const byReader = (form) => Promise.all(users.map(form));

const merged = async (as) =>
  (await whenWarm(stack, HOME, { as, query: { count: WINDOW } })).json.ids;

const sought = (reader, seek) =>
  database.reads.snapshot(async (sql) => {
    const home = await readHome(sql, BigInt(reader));
    return idsOf(await seekEntries(sql, home, { sinceId: 0n, maxId: MAX_ID, ...seek })).map(String);
  });

const eventOf = (type, { id, author, original, parent, channels, channelsOnly }) => ({
  type,
  id,
  author: String(author),
  origin: original && String(original.author),
  flags: (original ? Flag.repost : 0) | (parent ? Flag.reply : 0),
  link: parent && parent.author !== author ? String(parent.author) : original?.id,
  channels: channels?.map((name) => [String(sourceOf(name)), true]),
  channelsOnly,
});

/** With fewer readers than followers, an audience is found by probes and not by a scan. */
async function streamed(readers, type = 'post') {
  const events = [...world.posts.values()].reverse().map((one) => eventOf(type, one));
  const audiences = await readAudiences(database.reads, events, new Set(readers.map(String)));
  return readers.map((reader) =>
    idsOf(events.filter((_, index) => audiences[index].includes(String(reader)))),
  );
}

for (const round of range(1, 4)) {
  t.test(`round ${round}`, async (t) => {
    await changeGraph();
    // The new posts then reach the merge as records, which nothing has judged before it.
    await byReader(merged);
    await postAndRepost();

    const homes = users.map((reader) => idsOf(world.home(reader)));
    t.strictSame(await byReader(merged), homes, "the module's merge");
    t.strictSame(await streamed(users), homes, 'the audiences of all');
    t.strictSame((await byReader((one) => streamed([one]))).flat(), homes, 'the audiences of one');
    for (const limit of [random.between(1, 12), WINDOW]) {
      t.strictSame(
        await byReader((reader) => sought(reader, { limit })),
        homes.map((ids) => ids.slice(0, limit)),
        `the newest ${limit} in SQL`,
      );
      t.strictSame(
        await byReader((reader) => sought(reader, { limit, oldestFirst: true })),
        homes.map((ids) => ids.toReversed().slice(0, limit)),
        `the oldest ${limit} in SQL`,
      );
    }
    t.strictSame(await streamed(users, 'delete'), homes, 'the audiences of deletes');
  });
}

t.test(
  "one's own delete leaves the home at once, though a channel brought the post too",
  async (t) => {
    await act(stack, 50, 'channels/follow', { channel: 'tag:own' });
    const id = await post(stack, 50, { status: '#own' });
    await drained(stack);
    t.strictSame(await merged(50), [id]);
    await pauseQueue(stack);
    await act(stack, 50, 'statuses/destroy', { id });
    t.strictSame((await stack.get(HOME, { as: 50 })).json.ids, []);
    await resumeQueue(stack);
  },
);
