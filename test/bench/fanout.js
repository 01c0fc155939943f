// Deliveries into warm, full inboxes, beside pipelined ZADD and trim into Redis sorted sets.
import { deepEqual, equal, ok } from 'node:assert/strict';
import { changeFollows } from '../harness/graph.js';
import { memcachedStats } from '../harness/memcached.js';
import { seededRandom } from '../harness/random.js';
import { homeKey, scored, startRedis } from './peers/redis.js';
import { startCpuMeter } from './rig/cpu.js';
import { startSkeinNginx } from './rig/nginx.js';
import { warmReads } from './rig/reads.js';
import { loadCells, loadHeadings, printReport, progress, ratio, whole } from './rig/report.js';
import { interleave, percentile, timed } from './rig/rounds.js';
import { withStack } from './rig/session.js';
import { compareIds, homeRequest, publish, whenDelivered } from './rig/timelines.js';
import { needProgram } from './rig/wrk.js';

const READERS = 3000;
const AUTHORS = 10;
const CHECKED_IDS = 200;
const READERS_PER_PIPELINE = 250;

// A contender has `deliver(posts)`, `check()`, and `trims()`, the number of trims so far.

async function startSkein(session, readers, authors) {
  const { stack } = session;
  const skein = await startSkeinNginx(session);
  await changeFollows(
    stack,
    authors.flatMap((author) => readers.map((reader) => [reader, author])),
  );
  const each = Math.ceil(stack.settings.timeline.window / AUTHORS) + 1;
  const ids = await publish(stack, Array(each).fill(authors).flat());
  await whenDelivered(stack);
  const requests = readers.map((reader) => homeRequest(stack, reader, CHECKED_IDS));
  await warmReads(skein, requests);
  return {
    ...skein,
    ids,
    async deliver(posts) {
      ids.push(...(await publish(stack, authors.slice(0, posts))));
      await whenDelivered(stack);
    },
    // The authors' outboxes are not cached, so only a trim swaps a value.
    trims: async () => (await memcachedStats(stack.memcached[0])).cas_hits,
    async check() {
      const before = skein.handedOver();
      await compareIds(skein, requests, Array(READERS).fill(ids.slice(-CHECKED_IDS).reverse()));
      equal(skein.handedOver(), before, 'an inbox was lost, and had to be rebuilt');
    },
  };
}

async function startSortedSets(session, readers, history) {
  const { window } = session.stack.settings.timeline;
  const { client, pid } = await startRedis(session);
  const keys = readers.map(homeKey);
  const ids = history.slice(-window);
  for (const key of keys) await client.zadd(key, scored(ids));
  let trims = 0;

  async function push(members) {
    // Each pipeline leaves while the next is built, so that Node and Redis work side by side.
    const sent = [];
    for (let start = 0; start < keys.length; start += READERS_PER_PIPELINE) {
      const pipeline = client.pipeline();
      for (const key of keys.slice(start, start + READERS_PER_PIPELINE)) {
        pipeline.zadd(key, members).zremrangebyrank(key, 0, -window - 1);
      }
      sent.push(pipeline.exec());
    }
    for (const [error] of (await Promise.all(sent)).flat()) if (error) throw error;
    trims += keys.length;
  }

  function draw(posts) {
    for (let made = 0; made < posts; made++) ids.push(String(BigInt(ids.at(-1)) + 2n ** 22n));
    return ids.slice(-posts);
  }

  const shared = {
    pids: [pid, process.pid],
    childrenToo: false,
    trims: () => trims,
    async check() {
      for (const key of keys) {
        equal(await client.zcard(key), window);
        deepEqual(await client.zrange(key, -CHECKED_IDS, -1), ids.slice(-CHECKED_IDS));
      }
    },
  };
  async function deliverEach(posts) {
    for (const id of draw(posts)) await push(scored([id]));
  }
  return [
    { ...shared, name: 'Redis', deliver: deliverEach },
    { ...shared, name: 'Redis, one `ZADD` a burst', deliver: (posts) => push(scored(draw(posts))) },
  ];
}

async function takeTurn(contender, posts, seconds) {
  const trimsBefore = await contender.trims();
  const cpuSeconds = startCpuMeter(contender.pids, contender);
  const steps = [];
  let ms = 0;
  while (ms < seconds * 1000) {
    steps.push((await timed(() => contender.deliver(posts))).ms);
    ms += steps.at(-1);
  }
  const deliveries = steps.length * posts * READERS;
  return {
    rate: (deliveries / ms) * 1000,
    cpuUs: (cpuSeconds() / deliveries) * 1e6,
    p99Ms: percentile(steps, 0.99),
    trims: (await contender.trims()) - trimsBefore,
  };
}

export async function run({ rounds = 3, seconds = 2 } = {}) {
  needProgram('redis-server');
  const random = seededRandom('fanout');
  const [readers, authors] = [READERS, AUTHORS].map((length) => Array.from({ length }, random.id));
  const rows = [];
  await withStack(async (session) => {
    progress(`filling ${whole(READERS)} inboxes`);
    const skein = await startSkein(session, readers, authors);
    const [redis, grouped] = await startSortedSets(session, readers, skein.ids);
    for (const contender of [skein, redis]) await takeTurn(contender, AUTHORS, 1);

    for (const [posts, contenders] of [
      [1, [skein, redis]],
      [AUTHORS, [skein, redis, grouped]],
    ]) {
      progress(`deliveries, ${posts} at a time`);
      const results = await interleave(contenders, rounds, (one) => takeTurn(one, posts, seconds));
      for (const contender of [skein, redis]) await contender.check();
      for (const result of results) {
        ok(result.trims > 0, `${result.name} trimmed nothing`);
        const against = ratio(result.rate, results[1].rate);
        rows.push([whole(posts), result.name, ...loadCells(result), whole(result.trims), against]);
      }
    }
  });
  printReport({
    title: 'Fan-out',
    headings: ['posts at once', 'into', ...loadHeadings('deliveries'), 'trims', 'rate / Redis'],
    rows,
    note:
      `Medians of ${rounds} turns of ${seconds} s. Each post goes to ${whole(READERS)} full ` +
      'inboxes, and p99 is the time until the last has it.',
  });
}
