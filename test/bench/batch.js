// What a batch of posts does to the cache's memory, and what it or a large author does to a small one.
import { equal } from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { range } from '../harness/graph.js';
import { memcachedCommand, memcachedStats } from '../harness/memcached.js';
import { HOME, post } from '../harness/posts.js';
import { startSkeinNginx } from './rig/nginx.js';
import { warmReads } from './rig/reads.js';
import { figure, printReport, progress, ratio, whole } from './rig/report.js';
import { median, percentile, timed } from './rig/rounds.js';
import { withStack } from './rig/session.js';
import {
  compareIds,
  homeRequest,
  importFollows,
  isDelivered,
  publish,
  whenDelivered,
} from './rig/timelines.js';

const AUTHORS = range(1, 10);
const [SMALL, LARGE] = [11, 12];
const READERS = range(1000, 3000);
const SMALL_FOLLOWERS = range(100, 20);
const LARGE_FOLLOWERS = range(1000, 100_000);
const BATCH = Array(100).fill(AUTHORS).flat();
const CHECKED_IDS = 200;
const IDLE_POSTS = 15;
/** Longer than fan-out gathers posts for. */
const PAUSE_MS = 25;

async function readMemory({ memcached: [node] }) {
  const { bytes, evictions } = await memcachedStats(node);
  const [, taken] = /total_malloced (\d+)/.exec(await memcachedCommand(node, 'stats slabs'));
  return [figure(bytes / 2 ** 20), figure(taken / 2 ** 20), whole(evictions)];
}

async function measureMemory(stack, skein, requests) {
  const rows = [['before', ...(await readMemory(stack)), '']];
  for (const name of ['after one batch', 'after two']) {
    const ids = await publish(stack, BATCH);
    const { ms } = await timed(() => whenDelivered(stack));
    rows.push([name, ...(await readMemory(stack)), whole(ms)]);
    const newest = ids.slice(-CHECKED_IDS).reverse();
    await compareIds(skein, requests, Array(READERS.length).fill(newest));
  }
  return rows;
}

/** The milliseconds from sending a small author's post until nginx shows it to the last follower. */
async function arrivalMs(stack) {
  await sleep(PAUSE_MS);
  const { ms } = await timed(async () => {
    const id = await post(stack, SMALL);
    const read = () => stack.get(HOME, { as: SMALL_FOLLOWERS.at(-1), query: { count: 1 } });
    while ((await read()).json.ids[0] !== id) await sleep(1);
  });
  return ms;
}

/** Only of the posts that arrived before the others were delivered, or else of the first. */
async function arrivalsBeside(stack, authors) {
  const last = (await publish(stack, authors)).at(-1);
  const times = [await arrivalMs(stack)];
  for (;;) {
    const ms = await arrivalMs(stack);
    if (await isDelivered(stack, last)) return times;
    times.push(ms);
  }
}

async function measureArrivals(stack, rounds) {
  const [idle, batch, large] = [[], [], []];
  for (let round = 0; round < rounds; round++) {
    for (let sent = 0; sent < IDLE_POSTS; sent++) idle.push(await arrivalMs(stack));
    batch.push(...(await arrivalsBeside(stack, BATCH)));
    large.push(...(await arrivalsBeside(stack, [LARGE])));
  }
  return Object.entries({ nothing: idle, 'a batch': batch, 'a large author': large }).map(
    ([name, times]) => [
      name,
      whole(times.length),
      figure(median(times)),
      figure(percentile(times, 0.95)),
      ratio(median(times), median(idle)),
    ],
  );
}

export async function run({ rounds = 7 } = {}) {
  const set = { 'timeline.pullAbove': LARGE_FOLLOWERS.length };
  const measure = async (session) => {
    const { stack } = session;
    const skein = await startSkeinNginx(session);
    progress(`filling ${whole(READERS.length)} inboxes`);
    await importFollows(stack, [
      ...AUTHORS.map((author) => [author, READERS]),
      [SMALL, SMALL_FOLLOWERS],
      [LARGE, LARGE_FOLLOWERS],
    ]);
    await publish(stack, BATCH);
    await whenDelivered(stack);
    const requestsOf = (users) => users.map((user) => homeRequest(stack, user, CHECKED_IDS));
    await warmReads(skein, requestsOf([...READERS, ...SMALL_FOLLOWERS]));

    const rebuilds = skein.handedOver();
    const memory = await measureMemory(stack, skein, requestsOf(READERS));
    const rebuilt = skein.handedOver() - rebuilds;
    progress("a small author's posts");
    const arrivals = await measureArrivals(stack, rounds);
    printReport({
      title: 'A batch, in memcached',
      headings: ['when', 'MB of items', 'MB taken', 'evictions', 'ms to deliver'],
      rows: memory,
      note: `A batch is ${whole(BATCH.length)} posts, each to ${whole(READERS.length)} full inboxes.`,
    });
    printReport({
      title: "A small author's post",
      headings: ['beside', 'posts', 'median ms', 'p95 ms', 'median / idle'],
      rows: arrivals,
      note: `${rounds} rounds. The large author has ${whole(LARGE_FOLLOWERS.length)} followers.`,
    });
    equal(rebuilt, 0, 'inboxes were lost, and had to be rebuilt');
  };
  await withStack(measure, { set });
}
