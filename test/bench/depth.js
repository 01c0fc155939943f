// Whether a list's length shows in the cost of its deepest page, or of one more follow.
import { deepEqual, equal } from 'node:assert/strict';
import { Kind } from '../../dist/store/lists/list.js';
import { seededRandom } from '../harness/random.js';
import { until } from '../harness/until.js';
import { loadFollowerLists, pagePath } from './rig/lists.js';
import { startSkeinNginx } from './rig/nginx.js';
import { driveReads } from './rig/reads.js';
import { figure, printReport, progress, ratio, whole } from './rig/report.js';
import { interleave, timed } from './rig/rounds.js';
import { withStack } from './rig/session.js';
import { needProgram, saveRequests } from './rig/wrk.js';

const SHORT_LIST = 10_000;
const COUNT = 200;
/** For work that is timed one request at a time. */
const REQUESTS_PER_ROUND = 100;

const deepestPage = ({ owner }) => pagePath(owner, COUNT, 0);
const rowsOf = ({ owner }) => `entries WHERE owner = ${owner} AND kind = '${Kind.followers}'`;

async function oldestIds(stack, list) {
  const rows = await stack.sql(`SELECT id FROM ${rowsOf(list)} ORDER BY pos LIMIT ${COUNT}`);
  return rows.map(({ id }) => id).reverse();
}

async function warmPage(nginx, list, seconds) {
  const path = deepestPage(list);
  const { text } = await until(async () => {
    const reply = await nginx.http.get(path);
    return reply.headers['x-skein-cache'] !== 'miss' && reply;
  }, 'the module to answer');
  deepEqual(text.match(/\d{19}/g), list.deepest);
  const turn = await driveReads(nginx, saveRequests([{ path }]), [text], { seconds });
  // A lone request this short would time the scheduler instead.
  return { ms: 1000 / turn.rate };
}

async function coldPage(stack, nginx, list) {
  await stack.cache('flush_all');
  const { result, ms } = await timed(() => nginx.http.get(deepestPage(list)));
  equal(result.headers['x-skein-cache'], 'miss');
  deepEqual(result.text.match(/\d{19}/g), list.deepest);
  return { ms };
}

async function offsetPage(stack, list) {
  const page = `ORDER BY pos DESC LIMIT ${list.size - COUNT}, ${COUNT}`;
  const { result, ms } = await timed(() => stack.sql(`SELECT id FROM ${rowsOf(list)} ${page}`));
  deepEqual(
    result.map(({ id }) => id),
    list.deepest,
  );
  return { ms };
}

async function oneFollow(nginx, list, follower) {
  const { result, ms } = await timed(() =>
    nginx.http.post('/1.1/friendships/create.json', {
      query: { user_id: list.owner },
      as: follower,
    }),
  );
  equal(result.json.followers_count, ++list.size, result.text);
  return { ms };
}

export async function run({ rounds = 3, seconds = 1, entries = 10_000_000 } = {}) {
  if (entries < COUNT) throw new Error(`--entries must be at least ${COUNT}`);
  needProgram('wrk');
  const random = seededRandom('depth');
  const lists = [SHORT_LIST, entries].map((size) => ({ owner: random.id(), size }));
  const requests = rounds * REQUESTS_PER_ROUND;
  const rows = [];

  async function compare(work, turns, measure) {
    progress(work);
    const [short, long] = await interleave(lists, turns, measure);
    rows.push([work, figure(short.ms), figure(long.ms), ratio(long.ms, short.ms)]);
  }

  await withStack(async (session) => {
    const { stack } = session;
    progress(`loading a list of ${whole(entries)}`);
    await loadFollowerLists(stack, lists);
    for (const list of lists) list.deepest = await oldestIds(stack, list);
    const nginx = { name: 'Skein', ...(await startSkeinNginx(session)) };
    const forgetful = await startSkeinNginx(session, { cache: { localMb: 0 } });

    await compare('deepest page, warm', rounds, (list) => warmPage(nginx, list, seconds));
    await compare('one more follow', requests, (list) => oneFollow(nginx, list, random.id()));
    await compare('deepest page, cold', requests, (list) => coldPage(stack, forgetful, list));
    await compare('the same by `LIMIT offset`', rounds, (list) => offsetPage(stack, list));
  });
  printReport({
    title: 'Depth',
    headings: ['work', `ms at ${whole(SHORT_LIST)}`, `ms at ${whole(entries)}`, 'long / short'],
    rows,
    note:
      `Pages of ${COUNT}. Warm: time per page under load, median of ${rounds} turns of ${seconds} s. ` +
      `Others: median time of a lone request, of ${requests} (${rounds} by offset).`,
  });
}
