import t from 'tap';
import { changeFollows, follow, succeeded } from '../../harness/graph.js';
import { act, drained, homeOf, post } from '../../harness/posts.js';
import { startStack, until } from '../../harness/stack.js';
import { listen } from '../../delivery/stream/listener.js';

const [first, second] = (await startStack(t, { sites: 2 })).sites;
const DATA_TABLE = /\b(entries|lists|posts|timelines|users|withheld_accounts|feed_dates)\b/;

/** The statements on users' data that the primary gets meanwhile. */
async function dataQueriesDuring(work) {
  const [{ since }] = await first.sql('SELECT CAST(NOW(6) AS CHAR) AS since');
  await first.sql(`SET GLOBAL log_output = 'TABLE', GLOBAL general_log = 1`);
  await work();
  await first.sql('SET GLOBAL general_log = 0');
  const rows = await first.sql('SELECT argument FROM mysql.general_log WHERE event_time >= ?', [
    since,
  ]);
  return rows.map(({ argument }) => String(argument)).filter((text) => DATA_TABLE.test(text));
}

t.test('cold and warm reads at the second site ask the primary for no data', async (t) => {
  await act(first, 1, 'account/update_profile', { screen_name: 'one' });
  await changeFollows(first, [
    [1, 2],
    [2, 1],
  ]);
  const id = await post(first, 1, { status: 'hi' });
  await until(async () => (await homeOf(second, 2)).includes(id));
  await drained(first);
  const paths = [
    'followers/ids.json?screen_name=one',
    'friends/ids.json?user_id=1',
    'friends/mutual_ids.json?user_id=1',
    'followers/known_ids.json?user_id=1',
    'friendships/show.json?source_id=1&target_id=2',
    'friendships/lookup.json?user_id=1',
    'users/show.json?screen_name=one',
    'users/lookup.json?user_id=1,2',
    'blocks/ids.json',
    'mutes/users/ids.json',
    `statuses/show.json?id=${id}`,
    `statuses/lookup.json?id=${id}`,
    'statuses/home_timeline.json',
    'statuses/home_timeline/ids.json',
    'statuses/user_timeline.json?user_id=1',
    'statuses/mentions_timeline.json',
  ].map((path) => `/1.1/${path}`);

  // So that all that the primary hears comes from the second site.
  first.freeze('control');
  const queries = await dataQueriesDuring(async () => {
    await second.cache('flush_all');
    for (const path of [...paths, '/feeds/one.atom', '/feeds/1.rss']) {
      for (let pass = 0; pass < 2; pass++) succeeded(await second.get(path, { as: 2 }));
    }
    await listen(t, second, 2, { since: '1' }).then((stream) => stream.receives(id));
  }).finally(() => first.thaw('control'));
  t.strictSame(queries, []);
  t.not((await dataQueriesDuring(() => follow(second, 3, 1))).length, 0, 'as a write does');
});
