// The read rate of three cache nodes with two replicas: all up, and with one dead.
import { deepEqual, equal } from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { seededRandom } from '../harness/random.js';
import { until } from '../harness/until.js';
import { homeSettings, loadHomes, PAGE } from './rig/homes.js';
import { loadFollowerLists, pagePath } from './rig/lists.js';
import { startSkeinNginx } from './rig/nginx.js';
import { driveReads, readBodies, warmReads } from './rig/reads.js';
import { loadCells, loadHeadings, printReport, progress, ratio, whole } from './rig/report.js';
import { interleave } from './rig/rounds.js';
import { withStack } from './rig/session.js';
import { CONNECTIONS, needProgram, saveRequests } from './rig/wrk.js';

const READERS = 300;
const LISTS = { count: 30, size: 5000, page: 200, urls: 2000 };
const CLUSTER = { cacheNodes: 3, set: { 'cache.replicas': 2, ...homeSettings(READERS) } };

async function prepare(session, name) {
  const { stack } = session;
  progress(`filling the cluster for "${name}"`);
  const random = seededRandom('failover');
  const { count, size, page, urls } = LISTS;
  const lists = Array.from({ length: count }, () => ({ owner: random.id(), size }));
  await loadFollowerLists(stack, lists);
  const skein = await startSkeinNginx(session);
  const pages = Array.from({ length: urls }, () => ({
    path: pagePath(random.pick(lists).owner, page, random.between(0, size - page)),
  }));
  const { requests: homes } = await loadHomes(stack, skein, READERS);
  const workloads = [];
  for (const requests of [pages, homes]) {
    const bodies = await warmReads(skein, requests);
    workloads.push({ requests, bodies, file: saveRequests(requests), refilled: 0 });
  }
  return { ...skein, name, workloads };
}

/** Freezes a node, since a killed one would be restarted, and waits until it has been taken out. */
async function loseNode(stack, skein) {
  stack.freeze('memcached');
  const nodesOut = async () =>
    (await stack.admin.get('/admin/status')).json.cache.nodes.filter(
      ({ status }) => status === 'out',
    ).length;
  equal(await until(nodesOut, 'the node to be taken out'), 1);
  await sleep(stack.settings.trust.leaseMs);
  for (const workload of skein.workloads) {
    const before = skein.handedOver();
    deepEqual(await readBodies(skein, workload.requests), workload.bodies, 'a page has changed');
    workload.refilled = skein.handedOver() - before;
  }
}

async function measure(healthy, damaged, { rounds, seconds }) {
  const clusters = [await prepare(healthy, 'all up'), await prepare(damaged, 'one dead')];
  await loseNode(damaged.stack, clusters[1]);
  const rows = [];
  for (const [at, title] of [`${LISTS.page} followers`, `home, ${PAGE} posts`].entries()) {
    progress(title);
    const results = await interleave(clusters, rounds, (cluster) => {
      const { file, bodies } = cluster.workloads[at];
      return driveReads(cluster, file, bodies, { seconds });
    });
    for (const [index, result] of results.entries()) {
      const { refilled, requests } = clusters[index].workloads[at];
      const misses = `${whole(refilled)} of ${whole(requests.length)}`;
      rows.push([
        title,
        result.name,
        ...loadCells(result),
        misses,
        ratio(result.rate, results[0].rate),
      ]);
    }
  }
  return rows;
}

export async function run({ rounds = 5, seconds = 1 } = {}) {
  needProgram('wrk');
  const rows = await withStack(
    (healthy) => withStack((damaged) => measure(healthy, damaged, { rounds, seconds }), CLUSTER),
    CLUSTER,
  );
  printReport({
    title: 'Failover',
    headings: ['page', 'nodes', ...loadHeadings('pages'), 'first-read misses', 'rate / all up'],
    rows,
    note: `Medians of ${rounds} turns of ${seconds} s, ${CONNECTIONS} connections, three nodes, two replicas.`,
  });
}
