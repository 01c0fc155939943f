// Durable follows a second through nginx, beside Express with one transaction for each.
import { equal } from 'node:assert/strict';
import { Kind } from '../../dist/store/lists/list.js';
import { seededRandom } from '../harness/random.js';
import { until } from '../harness/until.js';
import { startExpressFollows } from './peers/express-follows.js';
import { startSkeinNginx } from './rig/nginx.js';
import { loadCells, loadHeadings, printReport, progress, ratio } from './rig/report.js';
import { interleave } from './rig/rounds.js';
import { withStack } from './rig/session.js';
import { CONNECTIONS, drive, needProgram, saveRequests } from './rig/wrk.js';

const ACCOUNTS = 10_000;
const WARM_UP_SECONDS = 2;
/** More than either side can take: a repeated follow would fail the count. */
const REQUESTS_PER_SECOND = 40_000;

async function startContenders(session) {
  const { stack } = session;
  const app = await startExpressFollows(session);
  const { url, pids, nginxPids } = await startSkeinNginx(session, app.directives);
  return [
    {
      name: 'Skein',
      route: '/1.1/friendships/create.json',
      pids,
      countQuery: `SELECT COUNT(*) AS count FROM entries WHERE kind = '${Kind.followers}'`,
    },
    { ...app, name: 'Express', pids: [...nginxPids, app.pid, stack.pids.mysql] },
  ].map((contender) => ({ ...contender, url, random: seededRandom('follows') }));
}

/** One turn of new follows. Throws unless every one that was acknowledged is stored. */
async function takeFollows(stack, contender, targets, seconds) {
  const { name, route, random, countQuery } = contender;
  const stored = async () => Number((await stack.sql(countQuery))[0].count);
  const authorization = `Bearer ${stack.token('service')}`;
  const requests = Array.from({ length: REQUESTS_PER_SECOND * seconds }, () => ({
    method: 'POST',
    path: `${route}?user_id=${random.pick(targets)}`,
    headers: { authorization, 'x-skein-user': random.id(), 'content-length': 0 },
  }));
  contender.file = saveRequests(requests, contender.file);

  const before = await stored();
  const turn = await drive(contender, contender.file, { seconds });
  // Those in flight at the end are stored too, and must not run into the next turn.
  let after;
  await until(async () => after === (after = await stored()), `${name} to finish its follows`);
  if (after - before < turn.requests) {
    throw new Error(`${name} acknowledged ${turn.requests} follows, but stored ${after - before}`);
  }
  return turn;
}

export async function run({ rounds = 3, seconds = 2 } = {}) {
  needProgram('wrk');
  const random = seededRandom('accounts');
  const workloads = {
    spread: Array.from({ length: ACCOUNTS }, random.id),
    'all to one account': [random.id()],
  };
  const rows = [];
  await withStack(async (session) => {
    const { stack } = session;
    const [{ flush }] = await stack.sql('SELECT @@innodb_flush_log_at_trx_commit AS flush');
    equal(Number(flush), 1, 'commits must be durable');
    const contenders = await startContenders(session);
    for (const each of contenders)
      await takeFollows(stack, each, workloads.spread, WARM_UP_SECONDS);

    for (const [workload, targets] of Object.entries(workloads)) {
      progress(`follows, ${workload}`);
      const results = await interleave(contenders, rounds, (contender) =>
        takeFollows(stack, contender, targets, seconds),
      );
      const [, peer] = results;
      for (const result of results) {
        rows.push([workload, result.name, ...loadCells(result), ratio(result.rate, peer.rate)]);
      }
    }
  });
  printReport({
    title: 'Follows',
    headings: ['follows', 'server', ...loadHeadings('follows'), 'rate / Express'],
    rows,
    note: `Medians of ${rounds} turns of ${seconds} s, ${CONNECTIONS} connections, durable commits.`,
  });
}
