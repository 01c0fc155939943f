import t from 'tap';
import { changeFollows, range } from '../harness/graph.js';
import { act } from '../harness/posts.js';
import { startStack } from '../harness/stack.js';

const stack = await startStack(t);
const pool = async () => (await stack.admin.get('/admin/cache')).json.pools.timelines;

/** What the change adds to the estimate, before memcached's rounding. */
async function growthBy(change) {
  const before = (await pool()).neededBytes;
  await change();
  return Math.round(((await pool()).neededBytes - before) / 1.125);
}

function near(t, found, wanted, what) {
  t.ok(Math.abs(found - wanted) <= 1, what, { found, wanted });
}

t.test('the estimate for timelines follows what they hold', async (t) => {
  const follows = (count) =>
    changeFollows(
      stack,
      range(1000, count).map((id) => [1, id]),
    );
  await follows(1);
  near(t, await growthBy(() => follows(101)), 100 * 8, 'an inbox lists its followed users');

  const posts = Array(50).fill({ user_id: '2', status: '#tag', channels_only: true });
  const publish = () => stack.post('/1.1/statuses/batch.json', { as: 'service', json: { posts } });
  await publish();
  near(t, await growthBy(publish), 50 * (25 + 400), "a channel's entries and their posts");
  const join = (as) => act(stack, as, 'channels/follow', { channel: 'tag:tag' });
  near(t, await growthBy(() => join(1)), 100 * 17, "its entries in a follower's home");
  near(
    t,
    await growthBy(() => join(3)),
    180 + 4800 + 100 * 17,
    'the home of one who follows no user',
  );
});

t.test("channels beyond a sample's size leave room in it for the users", async (t) => {
  const graph = async () => (await stack.admin.get('/admin/cache')).json.pools.graph.neededBytes;
  const before = await graph();
  const digits = `(SELECT ${range(0, 60).join(' AS n UNION ALL SELECT ')})`;
  await stack.sql(
    "INSERT INTO lists (owner, kind, version, total) SELECT -2 - a.n * 3600 - b.n * 60 - c.n, 'P', 1, 0 " +
      `FROM ${digits} a, ${digits} b, ${digits} c`,
  );
  t.equal(await graph(), before);
});
