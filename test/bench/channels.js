// Warm home pages of readers who follow channels, with both options on, beside plain ones.
import { slices } from '../../dist/base/concurrency/batcher.js';
import { changeFollows, range, succeeded } from '../harness/graph.js';
import { act, drained } from '../harness/posts.js';
import { seededRandom } from '../harness/random.js';
import { repost } from '../harness/social.js';
import { startSkeinNginx } from './rig/nginx.js';
import { compareBodies, driveReads, readBodies, warmReads } from './rig/reads.js';
import { loadCells, loadHeadings, printReport, progress, ratio } from './rig/report.js';
import { interleave } from './rig/rounds.js';
import { withStack } from './rig/session.js';
import { homeRequest } from './rig/timelines.js';
import { CONNECTIONS, needProgram, saveRequests } from './rig/wrk.js';

const READERS = 200;
const AUTHORS = 200;
const FOLLOWED = 20;
/** A tag of the first group has 40 followers on average, and one of the second 200. */
const TAGS = { pushed: range(0, 100), pulled: range(100, FOLLOWED) };
const PULL_ABOVE = 150;
const ROUNDS = { stored: 50, live: 8 };
const BOTH = '&replies=followed&collapse=true';

/** Each author writes once: 60% posts, half of them tagged, 20% replies and 20% reposts of recent posts. */
async function writeRound(stack, random, authors, recent) {
  const [reposters, writers] = [[], []];
  for (const author of random.shuffled(authors)) {
    (recent.length > 0 && random.between(0, 4) === 0 ? reposters : writers).push(author);
  }
  const tags = [...TAGS.pushed, ...TAGS.pulled];
  const posts = writers.map((user_id) =>
    recent.length > 0 && random.between(0, 3) === 0
      ? { user_id, status: 'Indeed', in_reply_to_status_id: random.pick(recent) }
      : { user_id, status: random.between(0, 1) ? `News of #t${random.pick(tags)}` : 'News' },
  );
  const [reply] = await Promise.all([
    stack.post('/1.1/statuses/batch.json', { as: 'service', json: { posts } }),
    ...reposters.map((author) => repost(stack, author, random.pick(recent))),
  ]);
  recent.push(...succeeded(reply).json.results.map(({ id_str }) => id_str));
  recent.splice(0, Math.max(0, recent.length - 5 * AUTHORS));
}

/** Gives the requests of three groups of readers, who follow no tags, pushed ones and pulled ones. */
async function loadReaders(stack, skein) {
  const random = seededRandom('channels');
  const authors = Array.from({ length: AUTHORS }, random.id);
  const some = (all) => random.shuffled(all).slice(0, FOLLOWED);
  const groups = {};
  for (const [name, tags] of Object.entries({ none: [], ...TAGS })) {
    const readers = Array.from({ length: READERS }, random.id);
    await changeFollows(
      stack,
      readers.flatMap((reader) => some(authors).map((author) => [reader, author])),
    );
    const follows = readers.flatMap((reader) => some(tags).map((tag) => [reader, `tag:t${tag}`]));
    for (const slice of slices(follows, 200)) {
      await Promise.all(
        slice.map(([reader, channel]) => act(stack, reader, 'channels/follow', { channel })),
      );
    }
    groups[name] = readers.map((reader) => homeRequest(stack, reader));
  }
  const recent = [];
  for (let round = 0; round < ROUNDS.stored + ROUNDS.live; round++) {
    if (round === ROUNDS.stored) await warmReads(skein, Object.values(groups).flat());
    await writeRound(stack, random, authors, recent);
  }
  await drained(stack);
  return groups;
}

async function measure(session, { rounds, seconds }) {
  const { stack } = session;
  const skein = await startSkeinNginx(session);
  progress('filling homes');
  const groups = await loadReaders(stack, skein);
  const loads = [];
  for (const [name, plain] of Object.entries(groups)) {
    for (const options of ['', BOTH]) {
      const requests = plain.map((request) => ({ ...request, path: request.path + options }));
      const bodies = await readBodies(
        { name: 'the control service', http: stack.direct },
        requests,
      );
      await warmReads(skein, requests);
      await compareBodies(skein, requests, bodies);
      loads.push({ name: [name, options ? 'both' : 'none'], file: saveRequests(requests), bodies });
    }
  }
  progress('home pages');
  return interleave(loads, rounds, ({ file, bodies }) =>
    driveReads(skein, file, bodies, { seconds }),
  );
}

export async function run({ rounds = 7, seconds = 1 } = {}) {
  needProgram('wrk');
  const results = await withStack((session) => measure(session, { rounds, seconds }), {
    set: { 'timeline.pullAbove': PULL_ABOVE },
  });
  printReport({
    title: 'Channels',
    headings: [
      `${FOLLOWED} channels`,
      'options',
      ...loadHeadings('pages'),
      'CPU / plain',
      'CPU / no options',
    ],
    rows: results.map((result, at) => [
      ...result.name,
      ...loadCells(result),
      ratio(result.cpuUs, results[0].cpuUs),
      ratio(result.cpuUs, results[at - (at % 2)].cpuUs),
    ]),
    note: `Medians of ${rounds} turns of ${seconds} s, ${CONNECTIONS} connections, pages of 20, ${READERS} readers in each group.`,
  });
}
