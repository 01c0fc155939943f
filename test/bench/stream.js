// Open streams through nginx: the memory that each takes, and the time from a post to its events.
import { readFileSync } from 'node:fs';
import { get } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { changeFollows, range } from '../harness/graph.js';
import { post } from '../harness/posts.js';
import { until } from '../harness/until.js';
import { parseBlocks, STREAM } from '../delivery/stream/listener.js';
import { figure, printReport, progress, whole } from './rig/report.js';
import { percentile } from './rig/rounds.js';
import { withStack } from './rig/session.js';

const AUDIENCE = 50;
const STAR = 10_000_000;
const OPENED_AT_ONCE = 100;

const authorOf = (reader) => STAR + Math.ceil(reader / AUDIENCE);

/** Of a process and its children. */
function residentKb(pid) {
  const own = Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]);
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? [];
  return children.reduce((sum, child) => sum + residentKb(child), own);
}

/** Each post's text is the time at which it was sent. */
const open = ({ stack, teardown }, reader, latencies) =>
  new Promise((resolve, reject) => {
    const url = `${stack.url}${STREAM}?access_token=${stack.token(reader)}`;
    const request = get(url, { agent: false }, (response) => {
      if (response.statusCode !== 200) reject(new Error(`a stream gave ${response.statusCode}`));
      parseBlocks(response, ({ event, data }) => {
        if (event === 'ready') resolve();
        else if (data) latencies.push(performance.now() - Number(JSON.parse(data).text));
      });
    }).on('error', reject);
    teardown(() => request.destroy());
  });

async function drive(stack, latencies, { name, rate, seconds, readers, author, audience }) {
  progress(name);
  latencies.length = 0;
  const posts = [];
  let due = 0;
  const started = performance.now();
  for (let sent = 0; sent < rate * seconds; sent++) {
    await sleep(Math.max(0, started + (sent * 1000) / rate - performance.now()));
    const by = author(readers[(sent * AUDIENCE) % readers.length]);
    due += audience(by);
    posts.push(post(stack, by, { status: String(performance.now()) }));
  }
  await Promise.all(posts);
  await until(() => latencies.length === due, `${due} events`);
  return [name, whole(due), ...[0.5, 0.99].map((share) => figure(percentile(latencies, share)))];
}

async function measure(session, { streams, rate, seconds }) {
  const { stack } = session;
  const readers = range(1, streams);
  const follows = readers.flatMap((reader) => [STAR, authorOf(reader)].map((to) => [reader, to]));
  await changeFollows(stack, follows);

  progress(`opening ${whole(streams)} streams`);
  const sizes = () => [stack.pids.control, stack.pids.nginx].map(residentKb);
  const before = sizes();
  const latencies = [];
  for (let first = 0; first < streams; first += OPENED_AT_ONCE) {
    const some = readers.slice(first, first + OPENED_AT_ONCE);
    await Promise.all(some.map((reader) => open(session, reader, latencies)));
  }
  const kbEach = sizes().map((size, index) => ((size - before[index]) / streams).toFixed(1));

  const loads = [
    {
      name: `${rate} posts a second, each to ${AUDIENCE} streams`,
      rate,
      author: authorOf,
      audience: (by) => Math.min(AUDIENCE, streams - (by - STAR - 1) * AUDIENCE),
    },
    { name: 'a post a second to all', rate: 1, author: () => STAR, audience: () => streams },
  ];
  const rows = [];
  for (const load of loads) rows.push(await drive(stack, latencies, { ...load, seconds, readers }));
  return { rows, kbEach };
}

export async function run({ streams = 5000, rate = 100, seconds = 10 } = {}) {
  const { rows, kbEach } = await withStack(
    (session) => measure(session, { streams, rate, seconds }),
    { set: { 'stream.maxOpen': Math.max(streams, 6000) } },
  );
  printReport({
    title: 'Streams',
    headings: ['load', 'events', 'p50 ms', 'p99 ms'],
    rows,
    note:
      `${whole(streams)} open streams, ${seconds} s of each load. A stream took ${kbEach[0]} KiB ` +
      `in the service and ${kbEach[1]} KiB in nginx.`,
  });
}
