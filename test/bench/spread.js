// How many cache nodes one home page asks, as nodes and replicas are added.
import { changeFollows, fromModule } from '../harness/graph.js';
import { memcachedStats } from '../harness/memcached.js';
import { seededRandom } from '../harness/random.js';
import { until } from '../harness/until.js';
import { startSkeinNginx } from './rig/nginx.js';
import { warmReads } from './rig/reads.js';
import { printReport, progress, ratio } from './rig/report.js';
import { withStack } from './rig/session.js';
import { compareIds, homeRequest, publish, whenDelivered } from './rig/timelines.js';

const READERS = 200;
const PULLED = 5;
/** The inbox, the reader's own outbox, and the pulled authors'. */
const KEYS = 2 + PULLED;
const CLUSTERS = [
  { nodes: 1, replicas: 1 },
  { nodes: 3, replicas: 1 },
  { nodes: 3, replicas: 2 },
  { nodes: 6, replicas: 1 },
  { nodes: 6, replicas: 2 },
];

const READINGS = 3;

const sum = (values) => values.reduce((total, value) => total + value, 0);

/** The gets that each node saw. The service's own may fall into a reading, so several must agree. */
function countGets(stack, skein, { path, headers }) {
  const gets = () =>
    Promise.all(stack.memcached.map(async (node) => (await memcachedStats(node)).cmd_get));
  const readings = [];
  return until(async () => {
    const before = await gets();
    const reply = await skein.http.get(path, { headers });
    const seen = (await gets()).map((count, node) => count - before[node]);
    readings.push(seen.join());
    const agree =
      readings.slice(-READINGS).filter((one) => one === seen.join()).length === READINGS;
    return fromModule(reply) && agree && sum(seen) > 0 && seen;
  }, 'readings that agree');
}

/** No two readers share an author, or the places of a few keys would decide the result. */
async function loadHomes(stack, skein) {
  const random = seededRandom('spread');
  const readers = Array.from({ length: READERS }, random.id);
  const authors = Array.from({ length: READERS * PULLED }, random.id);
  await changeFollows(
    stack,
    authors.map((author, at) => [readers[Math.floor(at / PULLED)], author]),
  );
  const ids = await publish(stack, authors);
  await whenDelivered(stack);
  const requests = readers.map((reader) => homeRequest(stack, reader));
  await warmReads(skein, requests);
  const pages = readers.map((_, at) => ids.slice(at * PULLED, (at + 1) * PULLED).reverse());
  await compareIds(skein, requests, pages);
  return requests;
}

async function measure(session) {
  const skein = await startSkeinNginx(session);
  const requests = await loadHomes(session.stack, skein);
  const asked = [];
  for (const request of requests) {
    asked.push((await countGets(session.stack, skein, request)).filter(Boolean).length);
  }
  return asked;
}

export async function run() {
  const rows = [];
  for (const { nodes, replicas } of CLUSTERS) {
    progress(`nodes: ${nodes}, replicas: ${replicas}`);
    const set = { 'timeline.pullAbove': 0, 'cache.replicas': replicas };
    const asked = await withStack(measure, { cacheNodes: nodes, set });
    const mean = sum(asked) / asked.length;
    const scattered = nodes * (1 - (1 - 1 / nodes) ** KEYS);
    rows.push([
      `${nodes}`,
      `${replicas}`,
      mean.toFixed(2),
      `${Math.min(...asked)}–${Math.max(...asked)}`,
      scattered.toFixed(2),
      ratio(mean, scattered),
    ]);
  }
  printReport({
    title: 'Nodes asked for a home page',
    headings: ['nodes', 'replicas', 'nodes asked', 'range', 'if scattered', 'asked / scattered'],
    rows,
    note: `Means over ${READERS} readers, ${KEYS} keys a page. "If scattered" is calculated, for keys placed at random.`,
  });
}
