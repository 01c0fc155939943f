// The stack runs no fan-out here: the tests play its members, on a clock of their own.
import { pino } from 'pino';
import t from 'tap';
import { readAudience } from '../../../dist/delivery/fanout/followers.js';
import { rosterIn } from '../../../dist/delivery/fanout/roster.js';
import { Shift } from '../../../dist/delivery/fanout/shift.js';
import { createEngine } from '../../../dist/engine.js';
import { fits } from '../../harness/assert.js';
import { addFollowers, range } from '../../harness/graph.js';
import { postMany, queueOf } from '../../harness/posts.js';
import { startStack } from '../../harness/stack.js';

const stack = await startStack(null, { set: { 'fanout.enabled': false } });
const { database, trust, leaps, stop } = createEngine(stack.settings, pino({ level: 'silent' }));
t.teardown(() => stop().finally(() => stack.stop()));

/** Above what a double holds. */
const FIRST_ID = 2n ** 62n + 1n;
let now = 0;

async function look({ pending = 1 } = {}) {
  const view = await trust.refresh();
  return { ...view, trustedUntil: now, queue: { ...view.queue, pending } };
}

const size = async () => rosterIn(await look()).members.length;
const placeAt = (seq) => ({ seq, events: 2 * seq, watermark: FIRST_ID + BigInt(seq) });

async function sitePlace() {
  const { deliveredSeq: seq, deliveredEvents: events, watermark } = (await look()).queue;
  return { seq, events, watermark };
}

class Member {
  shift = new Shift(database.fanout, 'site_state');

  async attend({ shares = true, ...queue } = {}) {
    await this.shift.attend(await look(queue), shares);
  }

  /** Gives the place to go on from, if it has a seat. */
  async begin() {
    const view = await look();
    this.seat = this.shift.seatIn(view);
    return this.seat && this.shift.begin(view, this.seat);
  }

  save = (seq, { readSeq = seq, error } = {}) =>
    this.shift.save(this.seat, { place: placeAt(seq), readSeq }, error);

  /** Looks at the roster twice a second. */
  async watch(seconds, queue) {
    for (const until = now + seconds * 1000; now < until;) {
      now += 500;
      await this.attend(queue);
    }
  }
}

async function startCrew(count) {
  await stack.sql(
    'UPDATE site_state SET roster = NULL, delivered_seq = 0, delivered_events = 0, watermark = 0',
  );
  const crew = range(0, count).map(() => new Member());
  for (const member of crew) await member.attend();
  for (const member of crew) await member.begin();
  return crew;
}

t.test("the site's place is the lowest of all members'", async (t) => {
  const [a, b, c] = await startCrew(3);
  await Promise.all([a.save(9), b.save(5, { error: 'a "quoted" \\ ? é😀' })]);
  fits(t, await sitePlace(), { seq: 0 }, 'one has yet to report');
  await c.save(7);
  t.strictSame(await sitePlace(), placeAt(5));
  t.equal((await queueOf(stack)).error, 'a "quoted" \\ ? é😀');
  await Promise.all([b.save(12), c.save(12)]);
  t.strictSame(await sitePlace(), placeAt(9));
  t.equal((await queueOf(stack)).error, null);
});

t.test('a place that was reached under other shares counts for nothing', async (t) => {
  const [a, b] = await startCrew(2);
  await Promise.all([a.save(9), b.save(5)]);
  await b.shift.leave(look);
  t.equal(await a.save(10), false);
  t.equal(await b.save(10), false);
  t.strictSame(await a.begin(), placeAt(5));
  fits(t, a.seat, { index: 0, count: 1 });
  t.equal(await b.begin(), undefined);
});

t.test('nor does one that a restore has taken back', async (t) => {
  const [a] = await startCrew(1);
  await a.save(3);
  const [backup] = await stack.sql('SELECT roster, delivered_seq FROM site_state');
  await a.save(5);
  await stack.sql('UPDATE site_state SET ?', [backup]);
  t.equal(await a.save(6), false);
  fits(t, await a.begin(), { seq: 3 });
  t.equal(await a.save(4), true);
});

t.test('the silent are struck off, but not for a silence of the database', async (t) => {
  const [a, b] = await startCrew(2);
  await a.attend();
  now += 60_000;
  await a.watch(1);
  t.equal(await size(), 2);
  await b.save(1);
  await a.watch(2);
  t.equal(await size(), 2);
  await a.watch(0.5);
  t.equal(await size(), 1);
});

t.test('on an idle site, four beat as seldom as one, and have patience to match', async (t) => {
  const [a] = await startCrew(4);
  await a.save(0);
  t.ok(a.shift.dueIn(await look(), a.seat, placeAt(0), true) <= 400);
  await a.watch(7.5, { pending: 0 });
  t.equal(await size(), 4);
  await a.watch(1, { pending: 0 });
  t.equal(await size(), 1);
});

t.test('one that comes and goes waits until the work that it cut short is done', async (t) => {
  const [a, b] = await startCrew(2);
  await a.save(2, { readSeq: 8 });
  await b.shift.leave(look);
  await a.begin();
  await a.save(7);
  await b.attend();
  t.equal(await size(), 1);
  await a.save(8);
  await b.attend();
  t.equal(await size(), 2);
});

t.test('a service steps in only where nobody works', async (t) => {
  await startCrew(1);
  const service = new Member();
  await service.attend({ shares: false });
  t.equal(await service.begin(), undefined);
  await service.watch(2, { shares: false });
  t.ok(await service.begin());
  t.equal(await size(), 1);
});

t.test('a worker that has yet to hear of a leap saves no place', async (t) => {
  await postMany(stack, [1]);
  const [a] = await startCrew(1);
  const before = await look();
  const { logHead } = await leaps.leapGap(before.era);
  // It would be in the lost log's numbers, and the posts below it would reach nobody.
  t.equal(await a.save(100), false);
  await new Member().shift.attend(before, true);
  t.equal(await size(), 0);
  await a.attend();
  fits(t, await a.begin(), { seq: logHead });
});

t.test('shares are even, whatever the low bits of the ids, and leave nobody out', async (t) => {
  const followers = range(1, 1200).map((n) => n * 12 * 2 ** 22);
  await addFollowers(stack, 7, followers);
  for (const count of [2, 3, 4]) {
    const shares = range(0, count).map(async (index) => {
      const readers = [];
      for (let after = 0; after !== undefined;) {
        const piece = { push: { author: 7n, after }, followers: 100 };
        const { deliveries, ends } = await readAudience(database.fanout, [piece], { index, count });
        readers.push(...Array.from(deliveries, ([reader]) => Number(reader)));
        [after] = ends;
      }
      return readers;
    });
    const found = await Promise.all(shares);
    const sizes = found.map(({ length }) => length);
    t.strictSame(
      found.flat().sort((x, y) => x - y),
      followers,
    );
    t.ok(Math.max(...sizes) < (1.2 * followers.length) / count, sizes.join());
  }
});
