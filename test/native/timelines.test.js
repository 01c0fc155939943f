// The addon's inboxes and outboxes, against the layout as test/module/boxes.js packs it.
import t from 'tap';
import { addon, Replies } from '../../dist/base/addon.js';
import { range } from '../harness/graph.js';
import { inboxOf, outboxOf, packBox, packRecord, replyTo, repostOf } from '../module/boxes.js';

const NONE = 2n ** 64n - 1n;
const KEY = inboxOf(1);
const CHANNEL = -77n;

const words = (values) => BigUint64Array.from(values, BigInt);
const postsOf = (ids, about) =>
  words(
    ids.flatMap((id) => {
      const { origin = NONE, flags = 0, link = NONE } = about[id] ?? {};
      return [id, NONE, origin, flags, link];
    }),
  );

const baseOf = ({ ids = [], about = {}, pulled = [], hidden = [], followed = [] }) => ({
  floor: 0n,
  stamp: 0n,
  guards: 0,
  posts: postsOf(ids, about),
  pulled: words(pulled),
  hidden: words(hidden),
  followed: words(followed),
});
const pack = (key, facts) => addon.packTimeline(key, { ...baseOf(facts), version: 1, expires: 0 });

function merge(inbox, options) {
  const query = { sinceId: 0n, maxId: 99n, count: 20, without: 0, reader: 1n, ...options };
  const posts = addon.mergeTimelines(query, [KEY], [inbox]);
  return typeof posts === 'string' ? posts : [...posts].filter((_, at) => at % 5 === 0).map(Number);
}

t.test('a base has only the columns that it needs, and unpacks to what was packed', async (t) => {
  const users = { pulled: [2, 2n ** 63n - 1n, CHANNEL], hidden: [3], followed: [2, 4, 5] };
  for (const about of [{}, { 20: replyTo(4) }, { 10: { origin: 6 } }, { 30: repostOf(10, 6) }]) {
    const facts = { ids: [30, 20, 10], about, ...users };
    for (const key of [KEY, outboxOf(CHANNEL)]) {
      t.strictSame(pack(key, facts), packBox(key, facts));
      t.strictSame(addon.unpackTimeline(key, packBox(key, facts)), baseOf(facts));
    }
  }
});

t.test('a record is 48 bytes, with its link and its source', async (t) => {
  const record = addon.packRecord(80, CHANNEL, postsOf([30], { 30: repostOf(10, 6) }));
  t.strictSame([record.length, record], [48, packRecord('P', 30, CHANNEL, repostOf(10, 6))]);
});

t.test("a channel's outbox is not that of the user with its id", async (t) => {
  const ring = new addon.Ring('replicas 1\nnode n:1 10.0.0.1:1 1 3 1 in\n');
  t.equal(ring.place(outboxOf(CHANNEL))[0].key, `sk1:0000000000000001:P:${2n ** 64n + CHANNEL}`);
  t.equal(addon.openTimeline(outboxOf(-CHANNEL), packBox(outboxOf(CHANNEL))), undefined);
});

t.test('what is refused', async (t) => {
  t.equal(addon.openTimeline(KEY, packBox(KEY, { format: 2 })), undefined);
  t.throws(() => pack(KEY, { followed: [5, 4] }), /unsorted/);
  t.throws(() => pack(KEY, { pulled: [CHANNEL, 4] }), /unsorted/);
  t.throws(() => merge(packBox(KEY), { replies: 3 }), /unknown replies/);
});

t.test('an inbox lists 4,096 followed users, or none', async (t) => {
  const home = { ids: [20, 10], about: { 20: replyTo(4097), 10: replyTo(9000) } };
  const inbox = (count) => pack(KEY, { ...home, followed: range(2, count) });
  t.strictSame(merge(inbox(4096), { replies: Replies.followed }), [20]);
  t.strictSame(inbox(4097), packBox(KEY, { ...home, sociable: true }));
  t.equal(merge(inbox(4097), { replies: Replies.followed }), 'undecided');
  t.strictSame(merge(inbox(4097), { replies: Replies.unhidden }), [20, 10]);
});

t.test('a fold keeps links and the followed, and takes in pulled channels', async (t) => {
  const users = { hidden: [3], followed: [2] };
  const value = Buffer.concat([
    packBox(KEY, { ids: [10], pulled: [2], ...users }),
    packRecord('P', 20, 2, repostOf(10, 6)),
    packRecord('P', 30, 2, replyTo(3)),
    packRecord('P', 40, 2, replyTo(4)),
    packRecord('L', 50, CHANNEL),
  ]);
  const about = { 20: repostOf(10), 40: replyTo(4) };
  t.strictSame(
    addon.foldTimeline(KEY, value, { stamp: 50n, window: 8 }),
    packBox(KEY, { ids: [40, 20, 10], about, stamp: 50, pulled: [2, CHANNEL], ...users }),
  );
});
