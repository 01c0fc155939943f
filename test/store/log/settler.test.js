import t from 'tap';
import { Settler } from '../../../dist/store/log/settler.js';
import { until } from '../../harness/until.js';

/** Whether a commit with this result drops a cache that was settled through log number 5. */
async function dropsCache(result) {
  let dropped = false;
  const trust = {
    onView: (listener) => listener({ era: 0, settledSeq: 5 }),
    outlastEarlierViews: async () => {},
  };
  const leaps = { forgetLostCommits: async () => (dropped = true) };
  await new Settler(null, trust, leaps).observe(async () => result);
  return dropped;
}

t.test('any write that finds the log shorter drops the cache, before upkeep notices', async (t) => {
  t.equal(await dropsCache({ seq: 6, entry: { seq: 6 } }), false, 'the next number');
  t.equal(await dropsCache({ seq: 5, entry: { seq: 5 } }), true, 'a number drawn again');
  t.equal(await dropsCache({ seq: 5 }), false, 'no change, at the head');
  t.equal(await dropsCache({ seq: 4 }), true, 'no change, in a shorter log');
});

/** A settler at log number 5, what it has settled and saved since, and the site's state. */
function beside() {
  const view = { era: 0, settledSeq: 5, logHead: 5 };
  const [settled, saved] = [[], []];
  const database = {
    site: { tables: { state: 'site_state' } },
    siteWrites: { run: async (_, [seq]) => saved.push(seq) },
  };
  const trust = {
    onView: (listener) => listener(view),
    refresh: async () => view,
    outlastEarlierViews: async () => {},
  };
  const cache = {
    writeThrough: (write) => write(view),
    settle: async (_, entries) => settled.push(...entries.map(({ seq }) => seq)),
  };
  const settler = new Settler(database, trust, null, cache);
  const commit = (seq) => settler.observe(async () => ({ seq, entry: { seq } }));
  return { settler, commit, view, settled, saved };
}

t.test('entries that another process has settled are passed over', async (t) => {
  const { settler, commit, view, settled } = beside();
  for (const seq of [6, 7, 8]) await commit(seq);
  view.settledSeq = 7;
  await settler.settleHere(8);
  t.strictSame(settled, [8]);
});

t.test('the place is saved after a round only while another process writes', async (t) => {
  const { settler, commit, view, saved } = beside();
  await commit(6);
  await settler.settleHere(6);
  Object.assign(view, { settledSeq: 7, logHead: 7 });
  await settler.catchUp();
  await commit(8);
  await settler.settleHere(8);
  await until(() => saved.includes(8));
  t.strictSame(saved, [8]);
});
