// The requests that subscribers save, against polling once a minute, on a quickened clock.
import { deepEqual } from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { post } from '../harness/posts.js';
import { until } from '../harness/until.js';
import { ATOM, atomOf, startPublisher } from '../delivery/hub/publisher.js';
import { feedOf, quiet, startSubscriber } from '../delivery/hub/subscribers.js';
import { printReport, progress, whole } from './rig/report.js';
import { withStack } from './rig/session.js';

const SUBSCRIBERS = 100;
const MINUTE_MS = 100;
const MINUTES_APART = 30;
const ENTRIES = [...'abcdefgh'];

async function startAudience(session, topic) {
  const server = await startSubscriber(session, session.stack, topic);
  for (let n = 0; n < SUBSCRIBERS; n++) await server.ask({ callback: `${server.callback}/${n}` });
  await quiet(session.stack);
  return server;
}

async function measure(session) {
  const { stack } = session;
  const publisher = await startPublisher(session, stack, ATOM, atomOf());
  const audiences = [
    await startAudience(session, feedOf(stack, 1)),
    await startAudience(session, publisher.url),
  ];
  for (const [index, entry] of ENTRIES.entries()) {
    publisher.body = atomOf(...ENTRIES.slice(0, index + 1));
    await Promise.all([post(stack, 1, { status: `#${entry}` }), sleep(MINUTES_APART * MINUTE_MS)]);
  }
  const expected = ENTRIES.flatMap((entry) => Array(SUBSCRIBERS).fill(`#${entry}`));
  await until(() => audiences.every(({ tags }) => tags().length >= expected.length));
  for (const { tags } of audiences) deepEqual(tags().toSorted(), expected);
  const [own, external] = audiences.map(
    ({ gets, posts }) => SUBSCRIBERS + gets.length + posts.length,
  );
  return [
    { name: "A user's feed", requests: own, fetches: 0 },
    { name: 'External, never pinged', requests: external, fetches: publisher.answers.length },
  ];
}

export async function run() {
  progress('hub-polling');
  const set = {
    'hub.allowAddresses': '127.0.0.1',
    'hub.external': true,
    'hub.minPollSeconds': MINUTE_MS / 1000,
    'hub.maxPollSeconds': (15 * MINUTE_MS) / 1000,
  };
  const results = await withStack(measure, { set });
  const minutes = ENTRIES.length * MINUTES_APART;
  const polls = SUBSCRIBERS * minutes;
  printReport({
    title: 'Hub-polling',
    headings: ['topic', 'polls', 'requests with the hub', 'of them, fetches', 'saved'],
    rows: results.map(({ name, requests, fetches }) => [
      name,
      ...[polls, requests + fetches, fetches].map(whole),
      `${(100 * (1 - (requests + fetches) / polls)).toFixed(1)}%`,
    ]),
    note: `${SUBSCRIBERS} subscribers, ${minutes} minutes, an entry every ${MINUTES_APART}.`,
  });
}
