// Pages of UUIDs from the module, beside stock memcached_pass sending the same bytes.
import { equal } from 'node:assert/strict';
import { numberOfText } from '../../dist/store/ids/text.js';
import { seededRandom } from '../harness/random.js';
import { uuidOf } from '../harness/text-ids.js';
import { startStockMemcached } from './peers/stock-memcached.js';
import { loadFollowerLists } from './rig/lists.js';
import { startSkeinNginx } from './rig/nginx.js';
import { LIST_SIZE, LISTS, randomPages, WORKLOADS } from './rig/page-loads.js';
import { compareBodies, driveReads, readBodies } from './rig/reads.js';
import { loadCells, loadHeadings, printReport, progress, ratio, whole } from './rig/report.js';
import { interleave } from './rig/rounds.js';
import { withStack } from './rig/session.js';
import { CONNECTIONS, needProgram, saveRequests } from './rig/wrk.js';

async function measure(session, skeins, { count, requests }, { rounds, seconds }) {
  const { direct } = session.stack;
  const bodies = await readBodies({ name: 'the control service', http: direct }, requests);
  for (const body of bodies) equal(body.match(/"[\w-]{36}"/g).length, count, 'a page is not full');
  const sample = await direct.get(requests[0].path);
  const stock = await startStockMemcached(session, { requests, bodies, sample });
  for (const server of [...skeins, stock]) await compareBodies(server, requests, bodies);
  const file = saveRequests(requests);
  const results = await interleave([...skeins, stock], rounds, (server) =>
    driveReads(server, file, bodies, { seconds }),
  );
  return results.map((result) => [
    whole(count),
    result.name,
    ...loadCells(result),
    ratio(result.rate, results.at(-1).rate),
  ]);
}

export async function run({ rounds = 5, seconds = 1 } = {}) {
  needProgram('wrk');
  const random = seededRandom('text pages');
  const names = Array.from({ length: LISTS }, () => uuidOf(random));
  const rows = [];
  const work = async (session) => {
    progress(`loading ${LISTS} lists of ${whole(LIST_SIZE)}`);
    const lists = names.map((name) => ({ name, owner: numberOfText(name), size: LIST_SIZE }));
    await loadFollowerLists(session.stack, lists);
    const skeins = [
      { ...(await startSkeinNginx(session)), name: 'Skein' },
      {
        ...(await startSkeinNginx(session, { cache: { localMb: 5 } })),
        name: 'Skein, 5 MB local cache',
      },
    ];
    for (const workload of WORKLOADS) {
      progress(`pages of ${whole(workload.count)}`);
      const requests = randomPages(
        random,
        names.map((owner) => ({ owner })),
        workload,
      );
      rows.push(
        ...(await measure(session, skeins, { ...workload, requests }, { rounds, seconds })),
      );
    }
  };
  await withStack(work, { set: { ids: 'text' } });
  printReport({
    title: 'Pages of text ids',
    headings: ['ids', 'server', ...loadHeadings('pages'), 'rate / stock'],
    rows,
    note: `Medians of ${rounds} turns of ${seconds} s, ${CONNECTIONS} connections, ${LISTS} lists of ${whole(LIST_SIZE)} UUIDs.`,
  });
}
