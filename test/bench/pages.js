// Id pages from the module, beside stock memcached_pass and a constant body.
import { equal } from 'node:assert/strict';
import { seededRandom } from '../harness/random.js';
import { startConstantBody } from './peers/constant-body.js';
import { startStockMemcached } from './peers/stock-memcached.js';
import { loadFollowerLists, pagePath } from './rig/lists.js';
import { startSkeinNginx } from './rig/nginx.js';
import { compareBodies, driveReads, readBodies } from './rig/reads.js';
import { loadCells, loadHeadings, printReport, progress, ratio, whole } from './rig/report.js';
import { interleave } from './rig/rounds.js';
import { withStack } from './rig/session.js';
import { CONNECTIONS, needProgram, saveRequests } from './rig/wrk.js';

const LISTS = 100;
const LIST_SIZE = 10_000;
const WORKLOADS = [
  { count: 20, urls: 8000 },
  { count: 200, urls: 4000 },
  { count: 5000, urls: 500 },
];
/** The local cache holds ids as text: 19 digits and a comma. */
const WORKING_SET_MB = (LISTS * LIST_SIZE * 20) / 2 ** 20;

async function startSkeins(session) {
  const tenth = Math.round(WORKING_SET_MB / 10);
  const variants = {
    Skein: {},
    [`Skein, ${tenth} MB local cache`]: { localMb: tenth },
    'Skein, no local cache': { localMb: 0 },
  };
  const servers = [];
  for (const [name, cache] of Object.entries(variants)) {
    servers.push({ ...(await startSkeinNginx(session, { cache })), name });
  }
  return servers;
}

async function measure(session, skeins, { count, requests }, { rounds, seconds }) {
  const { direct } = session.stack;
  // The control service's answers are the reference, and asking for them fills memcached.
  const bodies = await readBodies({ name: 'the control service', http: direct }, requests);
  for (const body of bodies) equal(body.match(/\d{19}/g).length, count, 'a page is not full');
  const sample = await direct.get(requests[0].path);
  const stock = await startStockMemcached(session, { requests, bodies, sample });
  const limit = await startConstantBody(session, { sample });
  for (const server of [...skeins, stock]) await compareBodies(server, requests, bodies);
  await compareBodies(limit, [requests[0]], bodies);

  const file = saveRequests(requests);
  const results = await interleave([...skeins, stock, limit], rounds, (server) =>
    driveReads(server, file, bodies, { seconds }),
  );
  const [peer, best] = results.slice(-2);
  return results.map((result) => [
    whole(count),
    result.name,
    ...loadCells(result),
    ratio(result.rate, peer.rate),
    ratio(result.cpuUs, peer.cpuUs),
    ratio(result.rate, best.rate),
  ]);
}

export async function run({ rounds = 5, seconds = 1 } = {}) {
  needProgram('wrk');
  const random = seededRandom('pages');
  const lists = Array.from({ length: LISTS }, () => ({ owner: random.id(), size: LIST_SIZE }));
  const rows = [];
  await withStack(async (session) => {
    progress(`loading ${LISTS} lists of ${whole(LIST_SIZE)}`);
    await loadFollowerLists(session.stack, lists);
    const skeins = await startSkeins(session);
    for (const { count, urls } of WORKLOADS) {
      progress(`pages of ${whole(count)}`);
      const requests = Array.from({ length: urls }, () => ({
        path: pagePath(random.pick(lists).owner, count, random.between(0, LIST_SIZE - count)),
      }));
      rows.push(...(await measure(session, skeins, { count, requests }, { rounds, seconds })));
    }
  });
  const ratios = ['rate / stock', 'CPU / stock', 'rate / constant'];
  printReport({
    title: 'Id pages',
    headings: ['ids', 'server', ...loadHeadings('pages'), ...ratios],
    rows,
    note:
      `Medians of ${rounds} turns of ${seconds} s, ${CONNECTIONS} connections, ` +
      `${LISTS} lists of ${whole(LIST_SIZE)} (${whole(WORKING_SET_MB)} MB as text).`,
  });
}
