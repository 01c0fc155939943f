import t from 'tap';
import { Settler } from '../../../dist/store/log/settler.js';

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
