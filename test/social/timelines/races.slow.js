// The stack runs no fan-out here: the tests deliver by hand, in the orders that races would.
import { pino } from 'pino';
import t from 'tap';
import { createEngine } from '../../../dist/engine.js';
import { Inboxes } from '../../../dist/delivery/fanout/inboxes.js';
import { recordsOf } from '../../../dist/social/timelines/records.js';
import { inboxKey, inboxSource } from '../../../dist/social/timelines/sources.js';
import { fits } from '../../harness/assert.js';
import {
  addFollowers,
  follow,
  fromModule,
  removeFollowers,
  unfollow,
  whenWarm,
} from '../../harness/graph.js';
import { act, HOME, post } from '../../harness/posts.js';
import { startStack, until } from '../../harness/stack.js';

const WINDOW = 4;
const stack = await startStack(null, {
  set: { 'timeline.window': WINDOW, 'timeline.pullAbove': 2, 'fanout.enabled': false },
});
const engine = createEngine(stack.settings, pino({ level: 'silent' }));
t.teardown(() => engine.stop().finally(() => stack.stop()));

const options = (as) => ({ as, query: { count: WINDOW } });
const warm = (reader) => whenWarm(stack, HOME, options(reader));

/** The home as the module has it, with no rebuild. */
async function cachedHome(reader) {
  const reply = await stack.get(HOME, options(reader));
  return fromModule(reply) ? reply.json.ids : 'not cached';
}

/** Runs the write, and gives the events that fan-out would push for it. */
async function eventsOf(write) {
  await write;
  const [{ body }] = await stack.sql(
    "SELECT body FROM change_log WHERE body NOT LIKE '%notified%' ORDER BY seq DESC LIMIT 1",
  );
  return JSON.parse(body).events.filter(({ push }) => push);
}

/** With a watermark, it delivers so many copies that the inbox is surely trimmed. */
async function deliver(reader, events, watermark) {
  const view = await engine.trust.refresh();
  const queue = { ...view.queue, watermark: BigInt(watermark ?? 0) };
  const records = recordsOf(watermark === undefined ? events : Array(110).fill(events).flat());
  await new Inboxes(WINDOW, engine.links).deliver(
    { ...view, queue },
    new Map([[BigInt(reader), records]]),
  );
}

async function cacheKey(reader) {
  return (await engine.trust.refresh()).ring.place(inboxKey(BigInt(reader)))[0].key;
}

const inboxBytes = async (reader) =>
  Number(/ s(\d+)/.exec(await stack.cache(`mg ${await cacheKey(reader)} s`))[1]);

/** Starts a rebuild, and gives the means to let it go on from its read of SQL. */
async function heldRebuild(reader) {
  await warm(reader);
  await stack.cache(`delete ${await cacheKey(reader)}`);
  const source = inboxSource(WINDOW);
  let release;
  const load = async (...args) => {
    const values = await source.load(...args);
    await new Promise((resolve) => (release = resolve));
    return values;
  };
  const rebuilding = engine.cache.of({ ...source, load }).get([inboxKey(BigInt(reader))]);
  await until(() => release);
  return () => (release(), rebuilding);
}

t.test('a rebuild keeps what is delivered while it runs', async (t) => {
  await follow(stack, 1, 2);
  const old = await post(stack, 2);
  const finish = await heldRebuild(1);
  const events = await eventsOf(post(stack, 2));
  await deliver(1, events);
  await finish();
  t.strictSame(await cachedHome(1), [events[0].id, old]);
});

t.test('a rebuild is void after an unfollow, even if a later one has begun', async (t) => {
  await follow(stack, 11, 12);
  await post(stack, 12);
  const finishEarly = await heldRebuild(11);
  await unfollow(stack, 11, 12);
  const finishLate = await heldRebuild(11);
  await finishEarly();
  await finishLate();
  t.strictSame(await cachedHome(11), []);
});

t.test('a delivery that chose the reader before an unfollow or a mute is ignored', async (t) => {
  await addFollowers(stack, 22, [20, 21]);
  const events = await eventsOf(post(stack, 22));
  await unfollow(stack, 20, 22);
  await act(stack, 21, 'mutes/users/create', { user_id: 22 });
  for (const reader of [20, 21]) {
    await warm(reader);
    await deliver(reader, events);
    t.strictSame(await cachedHome(reader), []);
  }
});

t.test('a delete that overtakes its post still holds, through a trim', async (t) => {
  await follow(stack, 31, 32);
  await warm(31);
  const posted = await eventsOf(post(stack, 32));
  const deleted = await eventsOf(act(stack, 32, `statuses/destroy/${posted[0].id}`));
  await deliver(31, deleted, BigInt(posted[0].id) - 1n);
  await deliver(31, posted);
  t.strictSame(await cachedHome(31), []);
  await deliver(31, posted, posted[0].id);
  t.ok((await inboxBytes(31)) < 100, 'the records were folded away');
  await deliver(31, posted);
  t.strictSame(await cachedHome(31), [], 'nor does work done twice bring it back');
});

t.test('deliveries repeated and out of order show once, and trimming loses none', async (t) => {
  await follow(stack, 41, 42);
  await warm(41);
  const events = [];
  for (let i = 0; i < 8; i++) events.push(...(await eventsOf(post(stack, 42))));
  const newest = events.map(({ id }) => id).reverse();
  for (const index of [7, 0, 1, 2, 3, 4, 7, 5]) await deliver(41, [events[index]]);
  await deliver(41, [events[2]], events[5].id);
  t.ok((await inboxBytes(41)) < 200);
  await deliver(41, [events[6]]);
  t.strictSame(await cachedHome(41), newest.slice(0, WINDOW));
  const older = await stack.get(HOME, { as: 41, query: { max_id: newest[WINDOW] } });
  t.strictSame(older.json.ids, newest.slice(WINDOW));
});

t.test('an author crossing the threshold, up and down', async (t) => {
  await follow(stack, 51, 52);
  await warm(51);
  const pushed = await eventsOf(post(stack, 52));
  await addFollowers(stack, 52, [101, 102]);
  const crossing = post(stack, 52);
  const pull = await eventsOf(crossing);
  fits(t, pull, [{ type: 'pull' }]);
  await deliver(51, pull);
  await deliver(51, pushed);
  t.strictSame((await warm(51)).json.ids, [await crossing, pushed[0].id]);

  await deliver(51, await eventsOf(act(stack, 52, `statuses/destroy/${pushed[0].id}`)));
  t.strictSame(await cachedHome(51), [await crossing], 'a pushed post is deleted by push');

  await removeFollowers(stack, 52, [101, 102]);
  const back = await eventsOf(post(stack, 52));
  await deliver(51, back);
  t.strictSame((await warm(51)).json.ids, [back[1].id, await crossing]);
  await deliver(51, pull);
  t.strictSame(await cachedHome(51), [back[1].id, await crossing], 'a repeated notice is ignored');
});

t.test('an inbox that refuses an append is dropped', async (t) => {
  await follow(stack, 61, 62);
  await warm(61);
  const key = await cacheKey(61);
  for (let size = 2 ** 19; size >= 1; size /= 2) {
    await stack.cache(`append ${key} 0 0 ${size}\r\n${'x'.repeat(size)}`);
  }
  await deliver(61, await eventsOf(post(stack, 62)));
  t.equal(await stack.cache(`get ${key}`), 'END\r\n');
});

t.test('an inbox that has outgrown its limit is dropped, not left to grow', async (t) => {
  await follow(stack, 65, 66);
  await warm(65);
  const events = await eventsOf(post(stack, 66));
  await deliver(65, Array(2100).fill(events).flat());
  t.equal(await stack.cache(`get ${await cacheKey(65)}`), 'END\r\n');
});

t.test('ids keep rising when the clock has stepped back', async (t) => {
  await follow(stack, 71, 72);
  const ahead = BigInt(Date.now() + 3_600_000) << 20n;
  await stack.sql(`UPDATE log_head SET last_id = ${ahead}`);
  await warm(71);
  const events = await eventsOf(post(stack, 72));
  t.equal(events[0].id, String(ahead + 1n));
  await deliver(71, events);
  t.strictSame(await cachedHome(71), [events[0].id]);
});
