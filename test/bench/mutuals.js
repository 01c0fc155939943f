// A page of 20 mutuals on two long lists, beside one on two short lists.
import { equal } from 'node:assert/strict';
import { succeeded } from '../harness/graph.js';
import { costOfEach } from './rig/lone-requests.js';
import { figure, printReport, ratio, whole } from './rig/report.js';
import { interleave } from './rig/rounds.js';
import { insertList } from './rig/rows.js';
import { withStack } from './rig/session.js';

const [SHORT, LONG] = [1000, 100_000];
const PAGE = 20;
/** Of those whom the user follows, one in `oneIn` follows back. */
const USERS = [
  { id: 1, count: SHORT, oneIn: 2 },
  { id: 2, count: LONG, oneIn: 2 },
  { id: 3, count: LONG, oneIn: 4000 },
];
const [short, common, rare] = USERS;
const CASES = [
  { user: short, total: 'counted' },
  { user: common, total: 'skipped' },
  { user: common, total: 'known' },
  { user: common, total: 'counted' },
  { user: rare, total: 'skipped' },
];

async function read(stack, { user, total }) {
  if (total === 'counted' && user.count === LONG)
    await stack.sql(`UPDATE lists SET version = version + 1 WHERE owner = ${user.id}`);
  const query = { count: PAGE, skip_total: total === 'skipped' };
  const { json } = succeeded(
    await stack.get('/1.1/friends/mutual_ids.json', { as: user.id, query }),
  );
  equal(json.ids.length, PAGE);
  equal(json.total_count, query.skip_total ? undefined : user.count / user.oneIn);
}

export async function run({ rounds = 3, seconds = 1 } = {}) {
  const results = await withStack(async ({ stack }) => {
    for (const { id: owner, count, oneIn } of USERS) {
      await insertList(stack, { owner, kind: 'G', count, id: '1000 + seq' });
      const id = `1000 + seq + IF(seq % ${oneIn} = 0, 0, ${count})`;
      await insertList(stack, { owner, kind: 'F', count, id });
    }
    return interleave(CASES, rounds, async (one) => {
      await read(stack, one);
      return costOfEach(stack, seconds, () => read(stack, one));
    });
  });
  printReport({
    title: 'Mutuals',
    headings: ['each list', 'matches', 'total', 'ms', 'CPU ms', 'CPU / first row'],
    rows: CASES.map(({ user, total }, at) => [
      whole(user.count),
      `1 in ${whole(user.oneIn)}`,
      total,
      figure(results[at].ms),
      figure(results[at].cpuMs),
      ratio(results[at].cpuMs, results[0].cpuMs),
    ]),
    note: `Medians of ${rounds} turns of ${seconds} s, one request at a time, first pages of ${PAGE} ids.`,
  });
}
