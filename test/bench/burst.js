// Posts offered at five times the sustainable rate, stored directly and through the broker.
import { setTimeout as sleep } from 'node:timers/promises';
import { ASYNC, BATCH, brokerOf, UPDATE } from '../delivery/broker/queued.js';
import { startRabbit } from '../delivery/broker/rabbit.js';
import { succeeded } from '../harness/graph.js';
import { seededRandom } from '../harness/random.js';
import { offer } from './rig/offer.js';
import { figure, printReport, progress, whole } from './rig/report.js';
import { withStack } from './rig/session.js';
import { POST_TEXT, whenDelivered } from './rig/timelines.js';
import { needProgram } from './rig/wrk.js';

const OVERLOAD = 5;
const AUTHORS = 10_000;
const CONNECTIONS = 64;
const POLL_MS = 100;

// A small machine cannot send five times the single posts that it can store. So either each request
// carries many, or the database is made slower: by a sleep for each row, the same for both sides.
const LOADS = [
  { name: 'batches of 100', each: 100, rowMs: 0 },
  { name: 'singly, database slowed by 4 ms a post', each: 1, rowMs: 4 },
];

function sender(stack, each) {
  const authors = Array.from({ length: AUTHORS }, seededRandom('authors').id).map(String);
  const token = stack.token('service');
  const requests = Array.from({ length: AUTHORS / each }, (_, at) => {
    const some = authors.slice(at * each, (at + 1) * each);
    const posts = some.map((user_id) => ({ user_id, status: POST_TEXT }));
    return each === 1
      ? {
          path: UPDATE,
          body: JSON.stringify({ status: POST_TEXT }),
          own: { 'x-skein-user': some[0] },
        }
      : { path: BATCH, body: JSON.stringify({ posts }) };
  });
  let sent = 0;
  return (headers) => {
    const { path, body, own } = requests[sent++ % requests.length];
    return stack.post(path, { token, body, headers: { ...own, ...headers } });
  };
}

/** Each post is one event. Unlike COUNT(*), this takes no time from the database. */
const storedCount = async (stack) =>
  Number((await stack.sql('SELECT event_total AS events FROM log_head'))[0].events);

/** When the last post was stored. A direct post that was answered 503 may still be waiting for that. */
async function whenStored(stack, quietMs) {
  let [count, grewAt] = [await storedCount(stack), performance.now()];
  while (performance.now() - grewAt < quietMs || (await brokerOf(stack)).depth !== 0) {
    await sleep(POLL_MS);
    const now = await storedCount(stack);
    if (now > count) [count, grewAt] = [now, performance.now()];
  }
  await whenDelivered(stack);
  return grewAt;
}

/** Requests a second, from senders who each wait for their answer. */
async function sustainableRate(stack, send, seconds) {
  const started = performance.now();
  let answered = 0;
  const keepSending = async () => {
    for (; performance.now() < started + seconds * 1000; answered++) succeeded(await send());
  };
  await Promise.all(Array.from({ length: CONNECTIONS }, keepSending));
  await whenDelivered(stack);
  return (answered * 1000) / (performance.now() - started);
}

async function burst(stack, { each, rowMs }, send, pace, headers) {
  const before = await storedCount(stack);
  const started = performance.now();
  const waits = [];
  let [accepted, lastSent] = [0, started];
  await offer(pace, async (due) => {
    lastSent = performance.now();
    const reply = await send(headers).catch(() => undefined);
    waits.push(performance.now() - due);
    if (reply?.status === (headers ? 202 : 200)) accepted++;
  });
  // Longer than the largest group commit, of 2,000 posts, takes.
  const storedAt = await whenStored(stack, 1500 + 2500 * rowMs);
  const stored = (await storedCount(stack)) - before;
  if (stored < accepted * each)
    throw new Error(`accepted ${accepted * each}, but stored ${stored}`);
  waits.sort((a, b) => a - b);
  return [
    whole((waits.length * each * 1000) / (lastSent - started)),
    `${figure(100 * (1 - accepted / waits.length))}%`,
    figure(waits[Math.floor(waits.length * 0.99)]),
    figure(Math.max(0, storedAt - lastSent) / 1000),
    whole(accepted * each),
    whole(stored),
  ];
}

async function measure({ stack }, load, seconds) {
  if (load.rowMs > 0) {
    const pause = `SET @slept = SLEEP(${load.rowMs / 1000})`;
    await stack.sql(`CREATE TRIGGER slower BEFORE INSERT ON posts FOR EACH ROW ${pause}`);
  }
  const send = sender(stack, load.each);
  await sustainableRate(stack, send, 1);
  const rate = await sustainableRate(stack, send, seconds);
  const rows = [];
  for (const [way, headers] of [['broker', ASYNC], ['direct']]) {
    progress(`burst: ${load.name}, ${way}`);
    const cells = await burst(stack, load, send, { rate: rate * OVERLOAD, seconds }, headers);
    rows.push([load.name, way, whole(rate * load.each), ...cells]);
  }
  return rows;
}

export async function run({ seconds = 5 } = {}) {
  needProgram('rabbitmq-server');
  const stops = [];
  const rows = [];
  try {
    const { url } = await startRabbit({ teardown: (stop) => stops.push(stop) });
    for (const load of LOADS) {
      const work = (session) => {
        session.stack.expectAlert(/worker_connections are not enough/);
        return measure(session, load, seconds);
      };
      rows.push(...(await withStack(work, { set: { 'broker.url': url } })));
    }
  } finally {
    for (const stop of stops) await stop();
  }
  printReport({
    title: 'A burst of posts',
    headings: [
      'load',
      'way',
      'sustainable /s',
      'offered /s',
      'errors',
      'p99 ms',
      'drain s',
      'accepted',
      'stored',
    ],
    rows,
    note:
      `One burst of ${seconds} s, aimed at ${OVERLOAD} times the rate that ${CONNECTIONS} direct ` +
      'connections sustain; "offered" is what was sent. Counts are of posts, whose authors have no ' +
      'followers. p99 covers every request, from when it was due. Draining runs from the last ' +
      'request to the last commit.',
  });
}
