// Durable writes a second when the database is a zone away, and when two services share it.
import { slices } from '../../dist/base/concurrency/batcher.js';
import { startSecondService } from '../harness/more-processes.js';
import { postMany } from '../harness/posts.js';
import { seededRandom } from '../harness/random.js';
import { read } from '../harness/social.js';
import { startSqlRelay } from '../harness/sql-relay.js';
import { until } from '../harness/until.js';
import { startPeerNginx } from './rig/nginx.js';
import { loadCells, loadHeadings, printReport, progress, ratio } from './rig/report.js';
import { interleave } from './rig/rounds.js';
import { withStack } from './rig/session.js';
import { POST_TEXT } from './rig/timelines.js';
import { drive, needProgram, saveRequests } from './rig/wrk.js';

const DELAY_MS = 2;
const TARGETS = 5000;
/** Each of two services gets half the requests, and so takes twice as long to compile its hot code. */
const WARM_UP_SECONDS = 16;
/** More than any setup can take: a repeated write would fail the count. */
const REQUESTS_PER_SECOND = 20_000;

const SETUPS = [
  { name: 'one service', services: 1 },
  { name: `one, ${DELAY_MS} ms away`, services: 1, delayMs: DELAY_MS },
  { name: 'two services', services: 2 },
];

const WORKLOADS = {
  follows: {
    path: ({ random, users }) => `friendships/create.json?user_id=${random.pick(users)}`,
    stored: "entries WHERE kind = 'F'",
  },
  posts: {
    path: () => `statuses/update.json?status=${encodeURIComponent(POST_TEXT)}`,
    stored: 'posts',
  },
  likes: {
    path: ({ random, posts }) => `favorites/create.json?id=${random.pick(posts)}`,
    stored: "entries WHERE kind = 'Llike'",
  },
};

const AT_REST =
  'SELECT 1 FROM log_head h, site_state s, notifier_state n WHERE s.delivered_events = h.event_total ' +
  'AND NOT EXISTS (SELECT 1 FROM change_log c WHERE c.seq > n.seq AND notable)';

/** The stack's own service is frozen, so that all the work is done by those of the setup. */
async function startSetup(session, { name, services, delayMs }) {
  const { stack } = session;
  stack.freeze('control');
  session.teardown(() => stack.thaw('control'));
  const socket = delayMs
    ? await startSqlRelay(session, stack.mysqlSocket, { delayMs })
    : stack.mysqlSocket;
  const set = { 'mysql.socket': socket, 'fanout.enabled': true };
  const started = [];
  while (started.length < services) started.push(await startSecondService(session, stack, set));
  const servers = started.map(({ port }) => `server 127.0.0.1:${port};`).join(' ');
  const { url, http, pids } = await startPeerNginx(session, {
    http: `upstream services { ${servers} keepalive 4096; keepalive_requests 1000000; }`,
    server: `location = /hello { return 200; }
      client_body_buffer_size 1m; proxy_max_temp_file_size 0;
      location / { proxy_pass http://services; proxy_http_version 1.1; proxy_set_header Connection ""; }`,
  });
  const random = seededRandom('distant');
  const users = Array.from({ length: TARGETS }, random.id);
  const posts = await postMany(http, users);
  for (const some of slices(posts, 100))
    await read(http, 1, 'statuses/lookup', { id: some.join() });
  pids.push(...started.map(({ pid }) => pid), stack.pids.mysql, ...stack.pids.memcached);
  return { name, stack, url, pids, random, users, posts };
}

/** Runs `work` with all the setups, each on a stack of its own. */
function withSetups([setup, ...others], work, started = []) {
  if (!setup) return work(started);
  return withStack(
    async (session) => withSetups(others, work, [...started, await startSetup(session, setup)]),
    { set: { 'fanout.enabled': false } },
  );
}

/** One turn. Throws unless every write that was acknowledged is stored. */
async function takeWrites(setup, workload, load) {
  const { name, stack, random } = setup;
  const stored = async () =>
    Number((await stack.sql(`SELECT COUNT(*) AS count FROM ${workload.stored}`))[0].count);
  const authorization = `Bearer ${stack.token('service')}`;
  const requests = Array.from({ length: REQUESTS_PER_SECOND * load.seconds }, () => ({
    method: 'POST',
    path: `/1.1/${workload.path(setup)}`,
    headers: { authorization, 'x-skein-user': random.id(), 'content-length': 0 },
  }));
  setup.file = saveRequests(requests, setup.file);
  const before = await stored();
  const turn = await drive(setup, setup.file, load);
  let after;
  const isDone = async () =>
    (await stack.sql(AT_REST)).length > 0 && after === (after = await stored());
  await until(isDone, `${name} to finish its writes`);
  if (after - before < turn.requests) {
    throw new Error(`${name} acknowledged ${turn.requests} writes, but stored ${after - before}`);
  }
  return turn;
}

export async function run({ rounds = 3, seconds = 2, connections = 512 } = {}) {
  needProgram('wrk');
  const rows = [];
  await withSetups(SETUPS, async (setups) => {
    for (const [noun, workload] of Object.entries(WORKLOADS)) {
      progress(noun);
      for (const setup of setups)
        await takeWrites(setup, workload, { seconds: WARM_UP_SECONDS, connections });
      const results = await interleave(setups, rounds, (setup) =>
        takeWrites(setup, workload, { seconds, connections }),
      );
      for (const result of results)
        rows.push([noun, result.name, ...loadCells(result), ratio(result.rate, results[0].rate)]);
    }
  });
  printReport({
    title: 'Distant',
    headings: ['writes', 'setup', ...loadHeadings('writes'), 'rate / one service'],
    rows,
    note: `Medians of ${rounds} turns of ${seconds} s, ${connections} connections in all, durable commits.`,
  });
}
