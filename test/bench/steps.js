// What one more pulled author, or one more hidden user, adds to a warm home page.
import { equal } from 'node:assert/strict';
import { fromModule, succeeded, whenWarm } from '../harness/graph.js';
import { HOME } from '../harness/posts.js';
import { costOfEach } from './rig/lone-requests.js';
import { figure, printReport, ratio, whole } from './rig/report.js';
import { interleave } from './rig/rounds.js';
import { FIRST_AUTHOR, insertList, insertTimelines } from './rig/rows.js';
import { withStack } from './rig/session.js';

const LIMITS = { 'pulled authors': 2048, 'hidden users': 32_768 };
const COUNTS = {
  'pulled authors': [512, 513, 2048, 2049],
  'hidden users': [4096, 4097, 32_768, 32_769],
};
const PUSHED = 200;
const FIRST_PULLED = FIRST_AUTHOR + PUSHED;
const FIRST_MUTED = 1_000_000;

const READERS = Object.entries(COUNTS)
  .flatMap(([of, counts]) => counts.map((count) => ({ of, count })))
  .map((reader, at) => ({ ...reader, id: at + 1 }));

async function load(stack) {
  const pulled = COUNTS['pulled authors'].at(-1);
  await insertTimelines(stack, PUSHED + pulled);
  await stack.sql(
    `INSERT INTO pulled_authors SELECT seq, 1 FROM seq_${FIRST_PULLED}_to_${FIRST_PULLED + pulled - 1}`,
  );
  for (const { id: owner, of, count } of READERS) {
    const mutes = of === 'hidden users';
    const follows = PUSHED + (mutes ? 0 : count);
    await insertList(stack, { owner, kind: 'G', count: follows, id: `${FIRST_AUTHOR} + seq` });
    if (mutes) await insertList(stack, { owner, kind: 'M', count, id: `${FIRST_MUTED} + seq` });
  }
}

async function turn(stack, { id: as, of, count }, seconds) {
  const byModule = count <= LIMITS[of];
  if (byModule) await whenWarm(stack, HOME, { as });
  const { json } = succeeded(await stack.direct.get(HOME, { as }));
  return costOfEach(stack, seconds, async () => {
    const reply = succeeded(await stack.get(HOME, { as }));
    equal(reply.json.ids.join(), json.ids.join());
    equal(fromModule(reply), byModule);
  });
}

export async function run({ rounds = 3, seconds = 1 } = {}) {
  const results = await withStack(async ({ stack }) => {
    await load(stack);
    return interleave(READERS, rounds, (reader) => turn(stack, reader, seconds));
  });
  printReport({
    title: 'Steps',
    headings: ['reader with', 'answered by', 'ms', 'CPU ms', 'CPU / with one fewer'],
    rows: READERS.map(({ of, count }, at) => [
      `${whole(count)} ${of}`,
      count <= LIMITS[of] ? 'the module' : 'SQL',
      figure(results[at].ms),
      figure(results[at].cpuMs),
      at % 2 === 1 ? ratio(results[at].cpuMs, results[at - 1].cpuMs) : '',
    ]),
    note: `Medians of ${rounds} turns of ${seconds} s, one request at a time, first pages of 20 ids.`,
  });
}
