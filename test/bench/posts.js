// Durable posts a second through nginx, beside Express with one transaction for each.
import { equal } from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { seededRandom } from '../harness/random.js';
import { until } from '../harness/until.js';
import { startExpressPosts } from './peers/express-posts.js';
import { startSkeinNginx } from './rig/nginx.js';
import { loadCells, loadHeadings, printReport, progress, ratio, whole } from './rig/report.js';
import { interleave } from './rig/rounds.js';
import { withStack } from './rig/session.js';
import { POST_TEXT, whenDelivered } from './rig/timelines.js';
import { CONNECTIONS, drive, needProgram, saveRequests } from './rig/wrk.js';

const AUTHORS = 10_000;
const BATCH = 100;
const WARM_UP_SECONDS = 2;
/** Longer than any commit takes, so a count that stays the same for this long is final. */
const QUIET_MS = 300;
/** Posts a second that a national microblog planned for: on average, at peak, and by design. */
const PLANNED_LOADS = [578, 2000, 5000, 10_000];

async function startContenders(session) {
  const { stack } = session;
  const app = await startExpressPosts(session);
  const { url, pids, nginxPids } = await startSkeinNginx(session, app.directives);
  const authors = Array.from({ length: AUTHORS }, seededRandom('authors').id).map(String);
  const authorization = `Bearer ${stack.token('service')}`;
  const request = (path, json, headers) => ({
    method: 'POST',
    path,
    headers: { authorization, 'content-type': 'application/json', ...headers },
    body: JSON.stringify(json),
  });
  const singly = (path) =>
    authors.map((author) => request(path, { status: POST_TEXT }, { 'x-skein-user': author }));
  const posts = authors.map((user_id) => ({ user_id, status: POST_TEXT }));
  const batches = Array.from({ length: AUTHORS / BATCH }, (_, at) =>
    request('/1.1/statuses/batch.json', { posts: posts.slice(at * BATCH, (at + 1) * BATCH) }),
  );
  const skein = { pids, countQuery: 'SELECT COUNT(*) AS count FROM posts' };
  const express = { ...app, pids: [...nginxPids, app.pid, stack.pids.mysql] };
  return [
    { ...skein, name: 'Skein, singly', each: 1, requests: singly('/1.1/statuses/update.json') },
    { ...skein, name: `Skein, batches of ${BATCH}`, each: BATCH, requests: batches },
    { ...express, name: 'Express, singly', each: 1, requests: singly(app.route) },
  ].map((contender) => ({ ...contender, url, file: saveRequests(contender.requests) }));
}

/** One turn of posts. Throws unless every one that was acknowledged is stored. */
async function takePosts(stack, contender, seconds) {
  const { name, each, file, countQuery } = contender;
  const stored = async () => Number((await stack.sql(countQuery))[0].count);
  const before = await stored();
  const turn = await drive(contender, file, { seconds });
  // Those in flight at the end are stored too, and must not run into the next turn.
  let after;
  const finished = async () => after === (after = await sleep(QUIET_MS).then(stored));
  await until(finished, `${name} to finish its posts`);
  await whenDelivered(stack);
  const acknowledged = turn.requests * each;
  if (after - before < acknowledged) {
    throw new Error(`${name} acknowledged ${acknowledged} posts, but stored ${after - before}`);
  }
  return { ...turn, rate: turn.rate * each, cpuUs: turn.cpuUs / each };
}

export async function run({ rounds = 3, seconds = 3 } = {}) {
  needProgram('wrk');
  const results = await withStack(async (session) => {
    const { stack } = session;
    const [{ flush }] = await stack.sql('SELECT @@innodb_flush_log_at_trx_commit AS flush');
    equal(Number(flush), 1, 'commits must be durable');
    const contenders = await startContenders(session);
    progress('posts');
    for (const contender of contenders) await takePosts(stack, contender, WARM_UP_SECONDS);
    return interleave(contenders, rounds, (contender) => takePosts(stack, contender, seconds));
  });
  const bases = [results.at(-1).rate, ...PLANNED_LOADS];
  const ratios = ['Express', ...PLANNED_LOADS.map(whole)].map((base) => `rate / ${base}`);
  printReport({
    title: 'Posts',
    headings: ['server', ...loadHeadings('posts'), ...ratios],
    rows: results.map((result) => [
      result.name,
      ...loadCells(result),
      ...bases.map((base) => ratio(result.rate, base)),
    ]),
    note: `Medians of ${rounds} turns of ${seconds} s, ${CONNECTIONS} connections, durable commits.`,
  });
}
