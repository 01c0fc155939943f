// Durable writes of an edge from a new user, through nginx, beside an Express app.
import { equal } from 'node:assert/strict';
import { drained } from '../../harness/posts.js';
import { seededRandom } from '../../harness/random.js';
import { until } from '../../harness/until.js';
import { startSkeinNginx } from './nginx.js';
import { loadCells, loadHeadings, printReport, progress, ratio, whole } from './report.js';
import { interleave, timed } from './rounds.js';
import { withStack } from './session.js';
import { CONNECTIONS, drive, needProgram, saveRequests } from './wrk.js';

const WARM_UP_SECONDS = 2;
/** More than either side can take: a repeated write would fail the count. */
const REQUESTS_PER_SECOND = 40_000;

async function startContenders(session, { noun, route, kind, startPeer }, targets) {
  const { stack } = session;
  const app = await startPeer(session, targets);
  const { url, pids, nginxPids } = await startSkeinNginx(session, app.directives);
  const countQuery = `SELECT COUNT(*) AS count FROM entries WHERE kind = '${kind}'`;
  return [
    { name: 'Skein', route, pids, countQuery },
    { ...app, name: 'Express', pids: [...nginxPids, app.pid, stack.pids.mysql] },
  ].map((contender) => ({ ...contender, url, random: seededRandom(noun) }));
}

/** One turn. Throws unless every write that was acknowledged is stored. */
async function takeWrites(stack, contender, targets, seconds) {
  const { name, route, random, countQuery } = contender;
  const stored = async () => Number((await stack.sql(countQuery))[0].count);
  const authorization = `Bearer ${stack.token('service')}`;
  const requests = Array.from({ length: REQUESTS_PER_SECOND * seconds }, () => ({
    method: 'POST',
    path: `${route}${random.pick(targets)}`,
    headers: { authorization, 'x-skein-user': random.id(), 'content-length': 0 },
  }));
  contender.file = saveRequests(requests, contender.file);

  const before = await stored();
  const turn = await drive(contender, contender.file, { seconds });
  // Neither notifications nor the writes in flight at the end may run into the next turn.
  const { ms: owedMs } = await timed(() => drained(stack));
  let after;
  await until(async () => after === (after = await stored()), `${name} to finish its writes`);
  if (after - before < turn.requests) {
    throw new Error(`${name} acknowledged ${turn.requests} writes, but stored ${after - before}`);
  }
  return { ...turn, owedMs };
}

/** `route` ends where a target's id goes. `makeTargets(stack)` gives the ids to spread over. */
export async function compareEdgeWrites(edge, { rounds = 3, seconds = 2 }) {
  const { title, noun, target, makeTargets } = edge;
  needProgram('wrk');
  const rows = [];
  await withStack(async (session) => {
    const { stack } = session;
    const [{ flush }] = await stack.sql('SELECT @@innodb_flush_log_at_trx_commit AS flush');
    equal(Number(flush), 1, 'commits must be durable');
    const all = await makeTargets(stack);
    const workloads = { spread: all.slice(1), [`all to one ${target}`]: all.slice(0, 1) };
    const contenders = await startContenders(session, edge, all);
    for (const each of contenders) await takeWrites(stack, each, workloads.spread, WARM_UP_SECONDS);

    for (const [workload, targets] of Object.entries(workloads)) {
      progress(`${noun}, ${workload}`);
      const results = await interleave(contenders, rounds, (contender) =>
        takeWrites(stack, contender, targets, seconds),
      );
      const [skein, peer] = results;
      for (const result of results) {
        const owed = result === skein ? whole(result.owedMs) : '';
        rows.push([
          workload,
          result.name,
          ...loadCells(result),
          owed,
          ratio(result.rate, peer.rate),
        ]);
      }
    }
  });
  printReport({
    title,
    headings: [noun, 'server', ...loadHeadings(noun), 'notified after ms', 'rate / Express'],
    rows,
    note: `Medians of ${rounds} turns of ${seconds} s, ${CONNECTIONS} connections, durable commits.`,
  });
}
