// What an open app asks most often: whether its home has anything new, and what is unread.
import { ok } from 'node:assert/strict';
import { changeFollows } from '../../harness/graph.js';
import { drained } from '../../harness/posts.js';
import { startConstantBody } from '../peers/constant-body.js';
import { compareBodies, readBodies } from '../rig/reads.js';
import { loadCells, loadHeadings, printReport, progress, ratio } from '../rig/report.js';
import { interleave } from '../rig/rounds.js';
import { CONNECTIONS, saveRequests } from '../rig/wrk.js';
import { readerRequest } from './load.js';
import { driveCounting, moduleShare, turnsNote } from './turns.js';

/** Above the ids of any likely graph. */
const FIRST_STRANGER = 2n ** 62n;

async function emptyPolls(skein, { readers }) {
  const route = 'statuses/home_timeline';
  const newest = await readBodies(
    skein,
    readers.map((reader) => readerRequest(reader, route, '&count=1')),
  );
  return readers.map((reader, at) =>
    readerRequest(reader, route, `&since_id=${JSON.parse(newest[at])[0].id_str}`),
  );
}

/** Each is {name, requests, bodies}. An import notifies nobody, so half of the readers gain a follower. */
export async function preparePolls(stack, screen, skein) {
  progress('filling the cache for polls');
  const { readers, service } = screen;
  const follows = readers.map(({ id }, at) => [FIRST_STRANGER + BigInt(at), BigInt(id)]);
  await changeFollows(stack, follows.slice(0, readers.length / 2));
  await drained(stack);
  const polls = [
    { name: 'empty poll', requests: await emptyPolls(skein, screen) },
    {
      name: '`notifications/unread`',
      requests: readers.map((reader) => readerRequest(reader, 'notifications/unread')),
    },
  ];
  for (const poll of polls) poll.bodies = await readBodies(service, poll.requests, CONNECTIONS);
  const [empty, unread] = polls.map(({ bodies }) => bodies);
  ok(
    empty.every((body) => body === '[]'),
    'a poll is not empty',
  );
  ok(JSON.parse(unread[0]).unread_count > 0, 'nothing is unread');
  return polls;
}

export async function reportPolls(session, polls, skein, options) {
  const rows = [];
  for (const { name, requests, bodies } of polls) {
    progress(name);
    await compareBodies(skein, requests, bodies);
    const sample = await skein.http.get(requests[0].path, requests[0]);
    const constant = await startConstantBody(session, { sample });
    await compareBodies(constant, [requests[0]], bodies);
    const file = saveRequests(requests);
    const results = await interleave([skein, constant], options.rounds, (server) =>
      driveCounting(server, file, options),
    );
    for (const result of results) {
      const against = ratio(result.rate, results[1].rate);
      rows.push([name, result.name, ...loadCells(result), moduleShare(result), against]);
    }
  }
  printReport({
    title: 'Polls',
    headings: ['request', 'server', ...loadHeadings('requests'), 'by module', 'rate / constant'],
    rows,
    note: turnsNote(options),
  });
}
