// Home pages that nobody changes, from the module and from its peers.
import { writeFileSync } from 'node:fs';
import { startExpressReader } from '../peers/express.js';
import { startLuaRedis } from '../peers/lua-redis.js';
import { startRedisScreens } from '../peers/redis-screens.js';
import { startStockMemcached } from '../peers/stock-memcached.js';
import { startSkeinNginx } from '../rig/nginx.js';
import { plotBars, rateBar } from '../rig/plot.js';
import { compareBodies } from '../rig/reads.js';
import { loadCells, loadHeadings, printReport, progress, ratio, whole } from '../rig/report.js';
import { interleave } from '../rig/rounds.js';
import { driveCounting, moduleShare, turnsNote } from './turns.js';

export async function startSmallCache(session, { workingSetMb }) {
  const localMb = Math.max(1, Math.round(workingSetMb / 10));
  const nginx = await startSkeinNginx(session, { cache: { localMb } });
  return { ...nginx, name: `Skein, ${localMb} MB local cache` };
}

/** Stock, Lua and Express, each found to send the service's bytes. */
export async function startPeers(session, { readers, requests, bodies, service }) {
  progress('filling and checking the peers');
  const sample = await service.http.get(requests[0].path, requests[0]);
  const redis = await startRedisScreens(session, readers, bodies);
  const peers = [
    await startStockMemcached(session, { requests, bodies, sample }),
    await startLuaRedis(session, { redis, sample, script: 'redis_screen' }),
    await startExpressReader(session, 'express-screen-app.js', redis),
  ];
  // This also has Node and LuaJIT compile their hot paths.
  for (const peer of peers) await compareBodies(peer, requests, bodies);
  return peers;
}

export async function reportWarm(screen, { skeins, peers }, options) {
  const { bodies, file, workingSetMb } = screen;
  progress('warm pages');
  const results = await interleave([...skeins, ...peers], options.rounds, (server) =>
    driveCounting(server, file, options),
  );
  const bases = results.slice(skeins.length);
  const bytes = bodies.reduce((sum, body) => sum + Buffer.byteLength(body), 0) / bodies.length;
  printReport({
    title: 'Whole home pages',
    headings: [
      ...['server', ...loadHeadings('pages'), 'by module', 'CPU / stock'],
      ...['rate / stock', 'rate / Lua', 'rate / Express'].slice(0, bases.length),
    ],
    rows: results.map((result) => [
      result.name,
      ...loadCells(result),
      moduleShare(result),
      ratio(result.cpuUs, bases[0].cpuUs),
      ...bases.map(({ rate }) => ratio(result.rate, rate)),
    ]),
    note:
      `${turnsNote(options)} A page averages ${whole(bytes)} bytes, ` +
      `and the working set is ${whole(workingSetMb)} MB.`,
  });
  if (!options.plot) return;
  const note = `Median and range of ${options.rounds} turns of ${options.seconds} s.`;
  const groups = [{ name: '20 whole posts a page', bars: results.map(rateBar) }];
  writeFileSync(options.plot, plotBars({ title: 'Home pages a second', note, groups }));
}
