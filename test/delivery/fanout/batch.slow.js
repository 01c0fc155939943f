import { pino } from 'pino';
import t from 'tap';
import { Inboxes } from '../../../dist/delivery/fanout/inboxes.js';
import { Tasks } from '../../../dist/delivery/fanout/tasks.js';
import { Progress } from '../../../dist/delivery/fanout/progress.js';
import { createEngine } from '../../../dist/engine.js';
import { recordsOf } from '../../../dist/social/timelines/records.js';
import { inCrowds } from '../../harness/crowd.js';
import { changeFollows, range, whenWarm } from '../../harness/graph.js';
import { memcachedKeys } from '../../harness/memcached.js';
import { drained, HOME, postMany } from '../../harness/posts.js';
import { startStack } from '../../harness/stack.js';

const WINDOW = 200;
const READERS = range(5000, 100);
const stack = await startStack(t, {
  set: { 'timeline.window': WINDOW, 'cache.timeoutMs': 10_000 },
});
const [node] = stack.memcached;
const homes = () =>
  inCrowds(READERS, async (as) => {
    const { json } = await whenWarm(stack, HOME, { as, query: { count: WINDOW } });
    return json.ids;
  });

const AUTHORS = range(1, 200);
await postMany(stack, [...AUTHORS, ...AUTHORS]);
await changeFollows(
  stack,
  AUTHORS.flatMap((author) => READERS.map((reader) => [reader, author])),
);
await drained(stack);
await homes();

async function inboxBytes() {
  const keys = (await memcachedKeys(node)).filter((key) => key.includes(':I:'));
  const sizes = await stack.cache(keys.map((key) => `mg ${key} s\r\n`).join(''));
  return Array.from(sizes.matchAll(/ s(\d+)/g), ([, size]) => Number(size));
}

for (const authors of [10, 200]) {
  t.test(`1,000 posts by ${authors} authors leave full inboxes no larger`, async (t) => {
    const before = await inboxBytes();
    const batch = range(0, 1000).map((n) => AUTHORS[n % authors]);
    const ids = await postMany(stack, batch);
    await drained(stack);
    t.equal(before.length, READERS.length);
    t.strictSame(await inboxBytes(), before);
    t.strictSame(
      await homes(),
      READERS.map(() => ids.slice(-WINDOW).reverse()),
    );
  });
}

const entryOf = (seq, authors) => ({
  seq,
  change: {
    events: authors.map((author) => ({ type: 'post', author, id: '1', flags: 0, push: true })),
  },
});

t.test(
  "a small author's first turn has no batch in it, and little of a large author",
  async (t) => {
    const tasks = new Tasks(false);
    const progress = new Progress({ seq: 0, events: 0, watermark: 0n });
    tasks.admit([entryOf(1, range(100, 1000).map(String))], progress);
    t.ok(tasks.hasRoom);
    tasks.admit([entryOf(2, ['1']), entryOf(3, ['2'])], progress);
    const pieces = tasks.pieces('new');
    t.strictSame(
      pieces.map(({ push, followers }) => [push.author, followers]),
      [
        [1n, 250],
        [2n, 250],
      ],
    );
    tasks.finish('new', pieces, [251, undefined]);
    t.notOk(tasks.has('new'), 'the rest of the large one goes with the batch');
  },
);

t.test('a small delivery overtakes a large one that has begun', async (t) => {
  const engine = createEngine(stack.settings, pino({ level: 'silent' }));
  t.teardown(() => engine.stop());
  const inboxes = new Inboxes(WINDOW, engine.links);
  const view = await engine.trust.refresh();
  const records = recordsOf(entryOf(1, ['1']).change.events);
  let sent = 0;
  function* crowd() {
    for (; sent < 20_000; sent++) yield [BigInt(100_000 + sent), records];
  }
  const large = inboxes.deliver(view, crowd());
  await inboxes.deliver(view, [[99n, records]]);
  t.ok(sent < 2000, `it waited for ${sent} others`);
  await large;
});
