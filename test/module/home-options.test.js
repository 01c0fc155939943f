// What the module leaves out of a home, and when it cannot tell.
import t from 'tap';
import { inboxOf, outboxOf, packBox, packRecord, replyTo, repostOf } from './boxes.js';
import { range } from './model.js';
import { HANDED_OVER, startRig } from './rig.js';

const HOME = '/1.1/statuses/home_timeline/ids.json';
const [READER, PUSHED, PULLED, HIDDEN, STRANGER] = range(5);
/** The lowest and the highest source that a channel can be. */
const [CHANNEL, LAST_CHANNEL] = [-(2n ** 62n) - 1n, -2n];
const WATERMARK = 100;
const COLLAPSE = { collapse: true };
const FOLLOWED = { replies: 'followed' };

const rig = await startRig(t, { direct: true, leaseMs: 2000 });
rig.watermark = WATERMARK;
await rig.whenPolled();

/** An object's keys are ids, and its values the rest of each entry. */
const entries = (about) => ({ ids: Object.keys(about).map(Number).toReversed(), about });

async function put({ inbox, records = [], own, pulled, channel }) {
  const circle = { pulled: [PULLED, CHANNEL], hidden: [HIDDEN], followed: [PUSHED, PULLED] };
  const key = inboxOf(READER);
  const appended = records.map((record) => packRecord(...record));
  await rig.set(key, Buffer.concat([packBox(key, { ...circle, ...inbox }), ...appended]));
  for (const [source, facts] of [
    [READER, own],
    [PULLED, pulled],
    [CHANNEL, channel],
  ]) {
    await rig.set(outboxOf(source), packBox(outboxOf(source), facts));
  }
}

/** The ids, or 'service'. */
async function read(query) {
  const { status, json } = await rig.http.get(HOME, { as: READER, query });
  return status === HANDED_OVER ? 'service' : json.ids.map(Number);
}

const shared = repostOf(10, STRANGER);

t.test('a channel is one more source, less the hidden, and brings no post twice', async (t) => {
  const by = (origin) => ({ origin });
  await rig.set(outboxOf(LAST_CHANNEL), packBox(outboxOf(LAST_CHANNEL), entries({ 60: by(9) })));
  await put({
    inbox: entries({ 10: {} }),
    records: [
      ['L', 60, LAST_CHANNEL],
      ['P', 50, -7, by(HIDDEN)],
      ['P', 40, -7, by(PUSHED)],
      ['P', 40, PUSHED],
    ],
    channel: entries({ 10: by(PUSHED), 20: by(HIDDEN), 30: by(STRANGER), 40: by(PUSHED) }),
  });
  t.strictSame(await read(), [60, 40, 30, 10]);
});

t.test('replies, from a base, a record or an outbox', async (t) => {
  const answered = [undefined, READER, PULLED, STRANGER, HIDDEN];
  const replies = entries(Object.fromEntries(answered.map((user, at) => [at + 1, replyTo(user)])));
  const records = replies.ids.map((id) => ['P', id, PUSHED, replies.about[id]]);
  for (const home of [{ inbox: replies }, { records }, { pulled: replies }, { channel: replies }]) {
    await put(home);
    t.strictSame(await read(), [4, 3, 2, 1]);
    t.strictSame(await read({ replies: 'all' }), [4, 3, 2, 1]);
    t.strictSame(await read(FOLLOWED), [3, 2, 1]);
    t.strictSame(await read({ ...FOLLOWED, count: 2 }), [3, 2], 'a page stays full');
    t.strictSame(await read({ ...FOLLOWED, exclude_replies: true }), []);
  }
});

t.test("a repost's link is not taken for a user", async (t) => {
  await put({ inbox: entries({ 20: repostOf(HIDDEN, STRANGER) }) });
  t.strictSame(await read(FOLLOWED), [20]);
});

t.test('replies=followed is handed over if the inbox cannot list the followed', async (t) => {
  const inbox = entries({ 1: replyTo(STRANGER), 2: replyTo(5095), 3: replyTo(HIDDEN) });
  await put({ inbox: { ...inbox, followed: range(4096, 1000) } });
  t.strictSame(await read(FOLLOWED), [2]);
  await put({ inbox: { ...inbox, followed: [], sociable: true } });
  t.strictSame([await read(FOLLOWED), await read(COLLAPSE)], ['service', [2, 1]]);
  await put({ inbox: { ...inbox, followed: range(4097, 1000) } });
  t.equal(await read(), 'service', 'one that lists too many is damaged');
});

t.test('collapse finds the original or an earlier repost in any value', async (t) => {
  for (const [id, entry] of [
    [10, {}],
    [20, shared],
  ]) {
    const base = entries({ [id]: entry });
    const repeat = ['P', 30, PUSHED, shared];
    const homes = [
      ...['inbox', 'own', 'pulled', 'channel'].map((name) => ({ [name]: base, records: [repeat] })),
      { records: [repeat, ['P', id, PUSHED, entry]] },
    ];
    for (const home of homes) {
      await put(home);
      t.strictSame([await read(), await read(COLLAPSE)], [[30, id], [id]]);
      t.strictSame(await read({ ...COLLAPSE, since_id: id }), [], 'and in a poll');
    }
  }
});

t.test('collapsed pages are full, from either end', async (t) => {
  const other = repostOf(15, STRANGER);
  await put({
    inbox: entries({ 20: shared, 30: other, 50: {}, 60: shared }),
    pulled: entries({ 40: shared, 70: other, 80: {} }),
  });
  const page = (query) => read({ ...COLLAPSE, count: 2, ...query });
  t.strictSame(await page(), [80, 50]);
  t.strictSame(await page({ max_id: 49 }), [30, 20]);
  t.strictSame(await page({ min_id: 20 }), [50, 30]);
});

t.test('an entry that is not in the home hides no repost', async (t) => {
  const pulled = entries({ 30: shared, 40: shared });
  const cases = {
    deleted: [{ inbox: entries({ 20: shared }), records: [['D', 20, PUSHED]] }],
    'deleted before it came': [
      {
        records: [
          ['D', 20, PUSHED],
          ['P', 20, PUSHED, shared],
        ],
      },
    ],
    'by a hidden user': [{ records: [['P', 20, HIDDEN, shared]] }],
    'by one whom a later base left out': [
      { inbox: { stamp: 25 }, records: [['P', 20, 9, shared]] },
    ],
    'a reply to a hidden user': [{ own: entries({ 10: replyTo(HIDDEN) }) }],
    'a reply to a stranger': [{ inbox: entries({ 10: replyTo(STRANGER) }) }, FOLLOWED],
    'any reply': [{ inbox: entries({ 10: replyTo(READER) }) }, { exclude_replies: true }],
  };
  for (const [name, [home, query]] of Object.entries(cases)) {
    await put({ ...home, pulled });
    t.strictSame(await read({ ...COLLAPSE, ...query }), [30], name);
  }
  await put({ inbox: entries({ 20: replyTo(10) }), pulled });
  t.strictSame(await read(COLLAPSE), [30, 20], "nor does a reply to a user with the post's id");
});

t.test('a repost is handed over if its original may lie below a floor', async (t) => {
  const records = [30, 50, 60].map((id) => ['P', id, PUSHED, id === 30 ? shared : {}]);
  const query = { ...COLLAPSE, since_id: 20 };
  for (const name of ['inbox', 'own', 'pulled', 'channel']) {
    await put({ records, [name]: { floor: 9 } });
    t.strictSame(await read(query), [60, 50, 30], name);
    await put({ records, [name]: { floor: 10 } });
    t.equal(await read(query), 'service');
    t.equal(await read({ ...COLLAPSE, min_id: 20 }), 'service');
    t.equal(await read({ ...query, count: 2 }), 'service', 'it decides next_max_id');
    t.strictSame(await read({ ...query, count: 1 }), [60], 'a page that ends above it');
    t.strictSame(await read({ ...query, include_rts: false }), [60, 50]);
    t.strictSame(await read({ since_id: 20 }), [60, 50, 30]);
    await put({ records, [name]: { ...entries({ 15: shared }), floor: 10 } });
    t.strictSame(await read(query), [60, 50], 'an earlier repost settles it');
  }
});

t.test('or if fan-out may yet bring an earlier entry', async (t) => {
  const at = (id) => entries({ [id]: shared });
  const late = WATERMARK + 1;
  await put({ pulled: at(WATERMARK) });
  t.strictSame(await read(COLLAPSE), [WATERMARK]);
  await put({ pulled: at(late), inbox: { stamp: late } });
  t.strictSame(await read(COLLAPSE), [late], 'the base has seen that far');
  await put({ pulled: at(late), own: at(20) });
  t.strictSame(await read(COLLAPSE), [20], 'an earlier repost settles it');
  await put({ pulled: at(late) });
  t.strictSame([await read(COLLAPSE), await read()], ['service', [late]]);
  rig.watermark = late;
  await rig.whenPolled();
  t.strictSame(await read(COLLAPSE), [late], 'until the watermark passes it');
});

t.test("neither option changes a user's timeline", async (t) => {
  await put({ own: entries({ 10: {}, 20: repostOf(10, READER), 30: replyTo(HIDDEN) }) });
  const options = { query: { ...COLLAPSE, ...FOLLOWED, user_id: READER } };
  const { json } = await rig.http.get(HOME.replace('home', 'user'), options);
  t.strictSame(json.ids, ['30', '20', '10']);
});

t.test('a value of the format before is handed over', async (t) => {
  for (const name of ['inbox', 'own', 'channel']) {
    await put({ [name]: { format: 2 } });
    t.equal(await read(), 'service', name);
  }
});
