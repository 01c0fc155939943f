// Warm reads at a second site beside the first, and how long a write takes to show there.
import { addFollowers, follow, range } from '../harness/graph.js';
import { post } from '../harness/posts.js';
import { replicated } from '../harness/sites.js';
import { startSkeinNginx } from './rig/nginx.js';
import { compareBodies, driveReads, warmReads } from './rig/reads.js';
import { figure, loadCells, loadHeadings, printReport, progress, ratio } from './rig/report.js';
import { interleave, percentile } from './rig/rounds.js';
import { withStack } from './rig/session.js';
import { HOME_PATH } from './rig/timelines.js';
import { CONNECTIONS, needProgram, saveRequests } from './rig/wrk.js';

const LISTS = 200;
const PAGE = 100;
const WRITES_A_ROUND = 100;
const PATIENCE_MS = 30_000;
const [AUTHOR, READER] = [5000, 5001];

const followersPath = (owner, count) => `/1.1/followers/ids.json?user_id=${owner}&count=${count}`;

async function measureReads(session, { rounds, seconds }) {
  const [first, second] = session.stack.sites;
  const owners = range(1, LISTS);
  for (const owner of owners) await addFollowers(first, owner, range(1_000_000 + owner, PAGE));
  await replicated(second);
  const requests = owners.map((owner) => ({ path: followersPath(owner, PAGE) }));
  const servers = [];
  for (const [name, stack] of Object.entries({ first, second })) {
    servers.push({ ...(await startSkeinNginx({ ...session, stack })), name });
  }
  const bodies = await warmReads(servers[0], requests);
  await warmReads(servers[1], requests);
  await compareBodies(servers[1], requests, bodies);
  const file = saveRequests(requests);
  return interleave(servers, rounds, (server) => driveReads(server, file, bodies, { seconds }));
}

/** For each write, the milliseconds from its 200 until `newest` gives the id that it returned. */
async function delays(count, write, newest) {
  const times = [];
  for (let index = 0; index < count; index++) {
    // A page that is not cached would show the replica's delay alone.
    await newest();
    const id = String(await write(index));
    const answered = performance.now();
    while (String(await newest()) !== id) {
      if (performance.now() > answered + PATIENCE_MS) throw new Error(`${id} never showed`);
    }
    times.push(performance.now() - answered);
  }
  return times;
}

async function measureDelays([first, second], count) {
  const newest = (path, as) => async () => (await second.get(path, { as })).json.ids[0];
  const addFollower = (index) => follow(first, READER + index, AUTHOR).then(() => READER + index);
  return {
    'a follow, in the followers': await delays(
      count,
      addFollower,
      newest(followersPath(AUTHOR, 1)),
    ),
    "a post, in a follower's home": await delays(
      count,
      () => post(first, AUTHOR),
      newest(`${HOME_PATH}?count=1`, READER),
    ),
  };
}

export async function run({ rounds = 5, seconds = 1 } = {}) {
  needProgram('wrk');
  const writes = rounds * WRITES_A_ROUND;
  async function measure(session) {
    progress('warm reads');
    const reads = await measureReads(session, { rounds, seconds });
    progress('from write to visible');
    return [reads, await measureDelays(session.stack.sites, writes)];
  }
  const [reads, visible] = await withStack(measure, { sites: 2, direct: true });
  printReport({
    title: 'Warm reads at two sites',
    headings: ['site', ...loadHeadings('pages'), 'rate / first'],
    rows: reads.map((site) => [site.name, ...loadCells(site), ratio(site.rate, reads[0].rate)]),
    note: `Medians of ${rounds} turns of ${seconds} s, ${CONNECTIONS} connections, ${LISTS} pages of ${PAGE} ids.`,
  });
  printReport({
    title: 'From a write at the first site to visible at the second',
    headings: ['write', 'p50 ms', 'p99 ms'],
    rows: Object.entries(visible).map(([name, times]) => [
      name,
      ...[0.5, 0.99].map((share) => figure(percentile(times, share))),
    ]),
    note: `${writes} of each, one at a time, counted from the 200. Both sites are on one machine, so add your network's delay.`,
  });
}
