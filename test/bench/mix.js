// Post-to-visible time under a mixed load, from push-only through hybrids to pull-only.
import { equal } from 'node:assert/strict';
import { basename, join, resolve } from 'node:path';
import { Kind } from '../../dist/store/lists/list.js';
import { readJson, stackPaths, writeJson } from '../../dist/cli/stack/directory.js';
import { scratchDirectory } from '../harness/scratch.js';
import { generateGraph, writeLines } from './import-graph.js';
import { startCpuMeter } from './rig/cpu.js';
import { driveMix, userPath } from './rig/mixed-load.js';
import { readBodies } from './rig/reads.js';
import { figure, printReport, progress, whole } from './rig/report.js';
import { percentile } from './rig/rounds.js';
import { withStack } from './rig/session.js';
import { homeRequest, publish, whenDelivered } from './rig/timelines.js';

const PUSH_ONLY = 2 ** 31;
/** Falling, so that each step only turns more authors into pulled ones. */
const THRESHOLDS = [PUSH_ONLY, 1000, 300, 100, 0];
const NAMES = { [PUSH_ONLY]: 'push only', 0: 'pull only' };
const ACTIVE_FOLLOWS = 300;
const WARM_UP_SECONDS = 2;

async function loadGraph(stack, file) {
  if (!file) await writeLines((file = join(scratchDirectory(), 'graph.tsv')), generateGraph());
  const { code, stderr } = await stack.cli(['import', resolve(file), '--time-column', 'none']);
  equal(code, 0, stderr);
  // Sampling follows, not users, makes an account as active as it is connected.
  const sample = await stack.sql(
    `SELECT id AS reader, owner AS author FROM entries WHERE kind = ?
     ORDER BY MD5(CONCAT(owner, ':', id)) LIMIT ${ACTIVE_FOLLOWS}`,
    [Kind.followers],
  );
  const sizes = await stack.sql(
    `SELECT owner, total AS size FROM lists WHERE kind = ?
     AND owner IN (SELECT id FROM entries WHERE kind = ? AND owner IN (?))`,
    [Kind.followers, Kind.friends, sample.map(({ reader }) => BigInt(reader))],
  );
  return {
    /** Of each author whom an active reader follows. */
    followers: new Map(sizes.map(({ owner, size }) => [owner, Number(size)])),
    follows: sample.map((follow) => ({
      ...follow,
      readerToken: stack.token(follow.reader),
      authorToken: stack.token(follow.author),
    })),
  };
}

/** An author changes sides on posting, so those between the two thresholds post once. */
async function lowerThreshold(stack, { followers }, from, pullAbove) {
  const file = stackPaths(stack.dir).settings;
  const settings = readJson(file);
  writeJson(file, { ...settings, timeline: { ...settings.timeline, pullAbove } });
  await stack.kill('control', { signal: 'SIGTERM' });
  const above = [...followers.keys()].filter((author) => followers.get(author) > pullAbove);
  await publish(
    stack,
    above.filter((author) => followers.get(author) <= from),
  );
  await whenDelivered(stack);
  const [{ count }] = await stack.sql('SELECT COUNT(*) AS count FROM pulled_authors');
  equal(Number(count), above.length, 'the wrong authors are pulled');
  return above.length;
}

async function warm(stack, { follows }) {
  await stack.cache('flush_all');
  await readBodies(
    { name: 'Skein', http: stack.http },
    follows.flatMap(({ reader, author }) => [
      homeRequest(stack, reader),
      { path: userPath(author) },
    ]),
  );
}

async function measure(stack, { follows, followers }, pullAbove, load) {
  await driveMix(stack.http, follows, { ...load, seconds: WARM_UP_SECONDS });
  await whenDelivered(stack);
  const cpuSeconds = startCpuMeter(Object.values(stack.pids).flat());
  const seen = await driveMix(stack.http, follows, load);
  await whenDelivered(stack);
  const cpu = cpuSeconds();
  const audiences = seen.authors.map((author) => followers.get(author));
  const deliveries = audiences.reduce((sum, size) => sum + (size > pullAbove ? 0 : size), 0);
  const ms = (times, share) => (times.length > 0 ? figure(percentile(times, share)) : '');
  return [
    figure(deliveries / audiences.length),
    ms(seen.visibleMs, 0.5),
    ms(seen.visibleMs, 0.99),
    `${((100 * seen.fromModule) / seen.homeMs.length).toFixed(1)}%`,
    ms(seen.homeMs, 0.99),
    ms(seen.userMs, 0.99),
    figure((cpu * 1e6) / (load.rate * load.seconds - seen.turnedAway)),
    whole(seen.turnedAway),
  ];
}

export async function run({ file, rate = 500, seconds = 10 } = {}) {
  const rows = [];
  async function compare({ stack }) {
    progress('importing the graph, and a post by everyone whom the readers follow');
    const graph = await loadGraph(stack, file);
    await publish(stack, [...graph.followers.keys()]);
    for (const [at, pullAbove] of THRESHOLDS.entries()) {
      const name = NAMES[pullAbove] ?? whole(pullAbove);
      progress(`threshold: ${name}`);
      const pulled = await lowerThreshold(stack, graph, THRESHOLDS[at - 1] ?? Infinity, pullAbove);
      await warm(stack, graph);
      rows.push([
        name,
        whole(pulled),
        ...(await measure(stack, graph, pullAbove, { rate, seconds })),
      ]);
    }
  }
  await withStack(compare, { set: { 'timeline.pullAbove': PUSH_ONLY } });
  printReport({
    title: 'Mixed load',
    headings: [
      ...['`pullAbove`', 'pulled authors', 'deliveries a post', 'visible p50 ms', 'visible p99 ms'],
      ...['homes by module', 'home p99 ms', 'user p99 ms', 'CPU µs each', 'turned away'],
    ],
    rows,
    note:
      `${whole(rate)} requests a second offered for ${seconds} s: 60% home reads, 30% user reads ` +
      `and 10% posts, on ${file ? basename(file) : 'the generated graph'}.`,
  });
}
