// What a home costs a reader who follows thousands, beside one who follows a hundred.
import { deepEqual } from 'node:assert/strict';
import { chunk } from 'es-toolkit/array/chunk';
import { changeFollows, follow, range, succeeded } from '../harness/graph.js';
import { drained, HOME } from '../harness/posts.js';
import { startCpuMeter } from './rig/cpu.js';
import { figure, printReport, progress, ratio, whole } from './rig/report.js';
import { interleave, timed } from './rig/rounds.js';
import { FIRST_AUTHOR, insertCrowd, insertTimelines, LAST_ID } from './rig/rows.js';
import { withStack } from './rig/session.js';

const [LIGHT, HEAVY, HEAVIEST] = [100, 5000, 50_000];
const FOLLOWS_A_TURN = 10;
const AUTHORS = HEAVIEST + FOLLOWS_A_TURN;
const PAGE = 20;
const SCROLLED = 30;
/** Both lie below the lightest reader's cached window. */
const [HALFWAY, CROWDED] = [LAST_ID / 2, LAST_ID * (9 / 16)];
/** More than a page ever tries. */
const CROWD = 11_000;

async function expectedPage(stack, { id }, maxId = LAST_ID, skipped = 0) {
  const rows = await stack.sql(
    `SELECT t.id FROM entries f JOIN timelines t ON t.owner = f.id AND t.kind = 'P'
     WHERE f.owner = ${id} AND f.kind = 'G' AND t.id <= ${maxId} ORDER BY t.id DESC LIMIT ${skipped}, ${PAGE}`,
  );
  return rows.map((row) => row.id);
}

const readHome = async (stack, { id }, query) =>
  succeeded(await stack.get(HOME, { as: id, query })).json.ids;

/** The mean cost of `step`, whose last result must be the page that SQL gives. */
async function costOf(stack, reader, { times, maxId }, step) {
  const { control, mysql, memcached, nginx } = stack.pids;
  const cpuSeconds = startCpuMeter([control, mysql, nginx, ...memcached]);
  let page;
  const { ms } = await timed(async () => {
    for (const n of range(0, times)) page = await step(n);
  });
  const cpuMs = cpuSeconds() * 1000;
  deepEqual(page, await expectedPage(stack, reader, maxId));
  return { ms: ms / times, cpuMs: cpuMs / times };
}

const repeatsFor = ({ follows }) => (follows === LIGHT ? 30 : follows === HEAVY ? 6 : 2);

/** Each is above the one before, and so needs a search of its own. */
const costOfLonePages = (lowest, repeats) => async (stack, reader) => {
  await stack.admin.post('/admin/cache/flush');
  await readHome(stack, reader);
  const times = repeats(reader);
  return costOf(stack, reader, { times, maxId: lowest + times - 1 }, (n) =>
    readHome(stack, reader, { max_id: lowest + n }),
  );
};

const costOfScrolling = (first) => async (stack, reader) => {
  await stack.admin.post('/admin/cache/flush');
  await readHome(stack, reader);
  let max_id = first;
  const [maxId] = await expectedPage(stack, reader, max_id, PAGE * (SCROLLED - 1));
  return costOf(stack, reader, { times: SCROLLED, maxId }, async () => {
    const ids = await readHome(stack, reader, { max_id });
    max_id = ids.at(-1) - 1;
    return ids;
  });
};

/** The plain way to a deep page's first entries, asked of MariaDB directly. */
async function seekEach(stack, { follows }, maxId) {
  for (const authors of chunk(range(FIRST_AUTHOR, follows), 200)) {
    const seeks = authors.map(
      (author) =>
        `(SELECT id FROM timelines WHERE owner = ${author} AND kind = 'P' AND id <= ${maxId} ORDER BY id DESC LIMIT 1)`,
    );
    await stack.sql(seeks.join(' UNION ALL '));
  }
}

const WORK = {
  async 'a follow, then the home'(stack, reader) {
    const others = range(FIRST_AUTHOR + HEAVIEST, FOLLOWS_A_TURN);
    await readHome(stack, reader);
    const cost = await costOf(stack, reader, { times: others.length }, async (n) => {
      await follow(stack, reader.id, others[n]);
      return readHome(stack, reader);
    });
    const pairs = others.map((other) => [reader.id, other]);
    await changeFollows(stack, pairs, 'destroy');
    return cost;
  },
  'a cold home': (stack, reader) =>
    costOf(stack, reader, { times: repeatsFor(reader) }, async () => {
      await stack.cache('flush_all');
      return readHome(stack, reader);
    }),
  [`each of ${SCROLLED} pages in a row, halfway down`]: costOfScrolling(HALFWAY),
  // Cheap for every reader, and CPU is counted in ticks of 10 ms.
  'a lone page, halfway down': costOfLonePages(HALFWAY, () => 30),
  [`each of ${SCROLLED} pages in a row, among strangers`]: costOfScrolling(CROWDED),
  'a lone page, among strangers': costOfLonePages(CROWDED, repeatsFor),
  async 'peer: a seek for each account, in SQL alone'(stack, reader) {
    const times = repeatsFor(reader);
    const cpuSeconds = startCpuMeter([stack.pids.mysql]);
    const { ms } = await timed(async () => {
      for (let n = 0; n < times; n++) await seekEach(stack, reader, HALFWAY);
    });
    return { ms: ms / times, cpuMs: (cpuSeconds() * 1000) / times };
  },
};

export async function run({ rounds = 3 } = {}) {
  const readers = [LIGHT, HEAVY, HEAVIEST].map((follows, at) => ({ id: at + 1, follows }));
  const rows = [];
  await withStack(async ({ stack }) => {
    progress(`loading ${whole(AUTHORS)} authors`);
    await insertTimelines(stack, AUTHORS);
    await insertCrowd(stack, CROWDED, CROWD);
    for (const { id, follows } of readers) {
      await changeFollows(
        stack,
        range(FIRST_AUTHOR, follows).map((author) => [id, author]),
      );
    }
    await drained(stack);
    await stack.sql('ANALYZE TABLE posts, timelines, entries, lists');
    for (const [name, work] of Object.entries(WORK)) {
      progress(name);
      const results = await interleave(readers, rounds, (reader) => work(stack, reader));
      results.forEach(({ ms, cpuMs }, at) => {
        const against = ratio(cpuMs, results[0].cpuMs);
        rows.push([name, whole(readers[at].follows), figure(ms), figure(cpuMs), against]);
      });
    }
  });
  printReport({
    title: 'Heavy',
    headings: ['work', 'follows', 'ms', 'CPU ms', `CPU / that of ${LIGHT}`],
    rows,
    note: `Medians of ${rounds} turns, one request at a time, pages of ${PAGE} ids.`,
  });
}
