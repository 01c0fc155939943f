// Id pages while follows and unfollows change the lists being read.
import { deepEqual, ok } from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { Kind } from '../../dist/store/lists/list.js';
import { seededRandom } from '../harness/random.js';
import { ListWrites } from './rig/list-writes.js';
import { startSkeinNginx } from './rig/nginx.js';
import { loadLists, randomPages, WORKLOADS } from './rig/page-loads.js';
import { compareBodies, readBodies, warmReads } from './rig/reads.js';
import { loadCells, loadHeadings, printReport, progress, ratio, whole } from './rig/report.js';
import { interleave } from './rig/rounds.js';
import { withStack } from './rig/session.js';
import { CONNECTIONS, drive, needProgram, saveRequests } from './rig/wrk.js';

/** A little over 1%, since the end of a turn cuts some writes off. */
const WRITE_EVERY = 95;
const LEAST_WRITE_SHARE = 0.01;
const FIRST_PAGE_EVERY = 10;
/** Enough for 190,000 requests a second. */
const PAIRS_A_SECOND = 1000;
const SETTLE_MS = 200;
const CHECKED_IN_SQL = 100;

const percent = (share) => `${(share * 100).toFixed(2)}%`;
const total = ({ turns }, key) => turns.reduce((sum, turn) => sum + turn[key], 0);

/** Waits out the writes that were under way when the turn ended. */
async function settledCount(writes) {
  for (let before; ; await sleep(SETTLE_MS)) {
    const count = await writes.committed();
    if (count === before) return count;
    before = count;
  }
}

async function takeTurn({ skein, writes }, file, { writing, seconds }) {
  const mingled = writing && {
    file: saveRequests(await writes.take(PAIRS_A_SECOND * seconds)),
    every: WRITE_EVERY,
  };
  const before = { written: await writes.committed(), handedOver: skein.handedOver() };
  const turn = await drive(skein, file, { seconds, mingled });
  const written = (await settledCount(writes)) - before.written;
  const pages = turn.requests - written;
  const perSecond = turn.rate / turn.requests;
  const handedOver = skein.handedOver() - before.handedOver;
  return {
    ...turn,
    written,
    pages,
    handedOver,
    rate: pages * perSecond,
    writeRate: written * perSecond,
  };
}

/** nginx goes first, so that the service's reads cannot mend what it would have shown. */
async function checkPages({ stack, skein }, requests) {
  const bodies = await readBodies(skein, requests);
  await compareBodies({ name: 'the control service', http: stack.direct }, requests, bodies);
  for (const [at, { path }] of requests.slice(0, CHECKED_IN_SQL).entries()) {
    const { user_id, cursor, count } = Object.fromEntries(new URL(path, skein.url).searchParams);
    const rows = await stack.sql(
      `SELECT id FROM entries WHERE owner = ${user_id} AND kind = '${Kind.followers}'
       ${cursor ? `AND pos < ${cursor}` : ''} ORDER BY pos DESC LIMIT ${count}`,
    );
    const ids = rows.map(({ id }) => id);
    deepEqual(bodies[at].match(/\d{19}/g), ids, `${path} differs from the database`);
  }
}

async function measure(scene, { count, requests }, { rounds, seconds }) {
  await warmReads(scene.skein, requests);
  const file = saveRequests(requests);
  // Node compiles its hot paths during this turn.
  await takeTurn(scene, file, { writing: true, seconds });
  const loads = [{ name: 'reads alone' }, { name: 'with writes', writing: true }];
  const results = await interleave(loads, rounds, ({ writing }) =>
    takeTurn(scene, file, { writing, seconds }),
  );
  await checkPages(scene, requests);
  const writeShare = (result) => total(result, 'written') / total(result, 'requests');
  const achieved = writeShare(results[1]);
  ok(achieved >= LEAST_WRITE_SHARE, `only ${percent(achieved)} of requests changed a list`);
  return results.map((result) => [
    whole(count),
    result.name,
    ...loadCells(result),
    whole(result.writeRate),
    percent(writeShare(result)),
    percent(1 - total(result, 'handedOver') / total(result, 'pages')),
    ratio(result.rate, results[0].rate),
  ]);
}

export async function run({ rounds = 5, seconds = 3 } = {}) {
  needProgram('wrk');
  const random = seededRandom('writes');
  const rows = [];
  await withStack(async (session) => {
    const { stack } = session;
    const lists = await loadLists(stack, random);
    const skein = await startSkeinNginx(session);
    const scene = { stack, skein, writes: new ListWrites(stack, lists, random) };
    for (const { count, urls } of WORKLOADS) {
      progress(`pages of ${whole(count)}`);
      const requests = randomPages(random, lists, { count, urls }).map(({ path }, at) => ({
        path: at % FIRST_PAGE_EVERY === 0 ? path.replace(/&cursor=\d+/, '') : path,
      }));
      rows.push(...(await measure(scene, { count, requests }, { rounds, seconds })));
    }
  });
  const shares = ['writes a second', 'writes / requests', 'pages by module', 'rate / alone'];
  printReport({
    title: 'Writes',
    headings: ['ids', 'load', ...loadHeadings('pages'), ...shares],
    rows,
    note:
      `Medians of ${rounds} turns of ${seconds} s, and shares over all turns. Reads and writes ` +
      `share ${CONNECTIONS} connections, so reads are held to the pace of the writes. ` +
      'CPU and p99 cover both.',
  });
}
