// Id pages from the module, beside stock memcached_pass, Lua over Redis and a constant body.
import { writeFileSync } from 'node:fs';
import { seededRandom } from '../harness/random.js';
import { startConstantBody } from './peers/constant-body.js';
import { needLuaNginx, startLuaRedis, startRedisLists } from './peers/lua-redis.js';
import { startStockMemcached } from './peers/stock-memcached.js';
import { startSkeinNginx } from './rig/nginx.js';
import {
  LIST_SIZE,
  LISTS,
  loadLists,
  randomPages,
  referenceBodies,
  WORKLOADS,
} from './rig/page-loads.js';
import { plotBars, rateBar } from './rig/plot.js';
import { compareBodies, driveReads } from './rig/reads.js';
import { loadCells, loadHeadings, printReport, progress, ratio, whole } from './rig/report.js';
import { interleave } from './rig/rounds.js';
import { withStack } from './rig/session.js';
import { CONNECTIONS, needProgram, saveRequests } from './rig/wrk.js';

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

async function measure(session, { skeins, redis }, { count, requests }, { rounds, seconds }) {
  const bodies = await referenceBodies(session.stack, requests, count);
  const sample = await session.stack.direct.get(requests[0].path);
  const stock = await startStockMemcached(session, { requests, bodies, sample });
  const lua = await startLuaRedis(session, { redis, sample });
  const limit = await startConstantBody(session, { sample });
  for (const server of [...skeins, stock, lua]) await compareBodies(server, requests, bodies);
  await compareBodies(limit, [requests[0]], bodies);

  const file = saveRequests(requests);
  return interleave([...skeins, stock, lua, limit], rounds, (server) =>
    driveReads(server, file, bodies, { seconds }),
  );
}

function tableRows({ count, results }) {
  const [stock, lua, limit] = results.slice(-3);
  return results.map((result) => [
    whole(count),
    result.name,
    ...loadCells(result),
    ratio(result.rate, stock.rate),
    ratio(result.cpuUs, stock.cpuUs),
    ratio(result.rate, lua.rate),
    ratio(result.rate, limit.rate),
  ]);
}

const plotGroup = ({ count, results }) => ({
  name: `${whole(count)} ids a page`,
  bars: results.map(rateBar),
});

export async function run({ rounds = 5, seconds = 1, plot } = {}) {
  needProgram('wrk');
  needProgram('redis-server');
  needLuaNginx();
  const random = seededRandom('pages');
  const sizes = [];
  await withStack(async (session) => {
    const lists = await loadLists(session.stack, random);
    const servers = {
      skeins: await startSkeins(session),
      redis: await startRedisLists(session, lists),
    };
    for (const { count, urls } of WORKLOADS) {
      progress(`pages of ${whole(count)}`);
      const requests = randomPages(random, lists, { count, urls });
      const results = await measure(session, servers, { count, requests }, { rounds, seconds });
      sizes.push({ count, results });
    }
  });
  const ratios = ['rate / stock', 'CPU / stock', 'rate / Lua', 'rate / constant'];
  printReport({
    title: 'Id pages',
    headings: ['ids', 'server', ...loadHeadings('pages'), ...ratios],
    rows: sizes.flatMap(tableRows),
    note:
      `Medians of ${rounds} turns of ${seconds} s, ${CONNECTIONS} connections, ` +
      `${LISTS} lists of ${whole(LIST_SIZE)} (${whole(WORKING_SET_MB)} MB as text).`,
  });
  if (!plot) return;
  const note = `Median and range of ${rounds} turns of ${seconds} s. Each page size has its own scale.`;
  writeFileSync(plot, plotBars({ title: 'Id pages a second', note, groups: sizes.map(plotGroup) }));
}
