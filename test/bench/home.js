// Merged home pages from the module, beside stock memcached_pass and Express over Redis.
import { startExpressHome } from './peers/express-home.js';
import { startStockMemcached } from './peers/stock-memcached.js';
import { firstPages, homeSettings, loadHomes, PAGE, PULLED } from './rig/homes.js';
import { startSkeinNginx } from './rig/nginx.js';
import { compareBodies, driveReads, readBodies, warmReads } from './rig/reads.js';
import { loadCells, loadHeadings, printReport, progress, ratio, whole } from './rig/report.js';
import { interleave } from './rig/rounds.js';
import { withStack } from './rig/session.js';
import { compareIds } from './rig/timelines.js';
import { CONNECTIONS, needProgram, saveRequests } from './rig/wrk.js';

const READERS = 1000;

async function measure(session, { rounds, seconds }) {
  const skein = await startSkeinNginx(session);
  progress(`filling ${whole(READERS)} homes`);
  const { requests, homes } = await loadHomes(session.stack, skein, READERS);
  const bodies = await warmReads(skein, requests);
  const sample = await skein.http.get(requests[0].path, requests[0]);
  const stock = await startStockMemcached(session, { requests, bodies, sample });
  const express = await startExpressHome(session, homes);
  await compareBodies(stock, requests, bodies);
  await compareIds(express, requests, firstPages(homes));
  express.bodies = await readBodies(express, requests);

  progress('home pages');
  const file = saveRequests(requests);
  const turn = (server) => driveReads(server, file, server.bodies ?? bodies, { seconds });
  // Node compiles its hot paths during this turn.
  await turn(express);
  return interleave([skein, stock, express], rounds, turn);
}

export async function run({ rounds = 5, seconds = 1 } = {}) {
  needProgram('wrk');
  needProgram('redis-server');
  const results = await withStack((session) => measure(session, { rounds, seconds }), {
    set: homeSettings(READERS),
  });
  const [, stock, express] = results;
  printReport({
    title: 'Home pages',
    headings: ['server', ...loadHeadings('pages'), 'rate / stock', 'rate / Express'],
    rows: results.map((result) => [
      result.name,
      ...loadCells(result),
      ratio(result.rate, stock.rate),
      ratio(result.rate, express.rate),
    ]),
    note:
      `Medians of ${rounds} turns of ${seconds} s, ${CONNECTIONS} connections, pages of ${PAGE}, ` +
      `${whole(READERS)} readers, each with a full inbox and ${PULLED.followed} pulled authors.`,
  });
}
