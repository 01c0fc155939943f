import t from 'tap';
import { assertVerified } from '../../maintenance/accounts/actions.js';
import { fits } from '../../harness/assert.js';
import { follow, followersOf, succeeded, unfollow, whenWarm } from '../../harness/graph.js';
import { act, HOME, homeOf, post } from '../../harness/posts.js';
import { cutOff, reconnect, replicated } from '../../harness/sites.js';
import { startStack, until } from '../../harness/stack.js';

const MOST_LAG = 2;
const set = { 'site.maxLagSeconds': MOST_LAG };
const [first, second] = (await startStack(t, { sites: 2, set })).sites;
const followersPath = (user) => `/1.1/followers/ids.json?user_id=${user}`;
const readiness = (site) => site.admin.get('/readyz');
const whenReady = () => until(async () => (await readiness(second)).status === 200, '/readyz');
const tryFollow = (as) => second.post('/1.1/friendships/create.json', { as, form: { user_id: 1 } });

async function exportedLag() {
  const { text } = await second.admin.get('/metrics');
  return Number(/^skein_replication_lag_seconds (\S+)$/m.exec(text)[1]);
}

async function pruneWholeLog() {
  const [{ last }] = await first.sql('SELECT MAX(seq) AS last FROM change_log');
  await first.sql('UPDATE change_log SET created_ms = created_ms - 25 * 3600000');
  const left = () => first.sql('SELECT seq FROM change_log WHERE seq <= ?', [last]);
  await until(async () => (await left()).length === 0, 'the log to be pruned');
}

await follow(first, 2, 1);
await follow(first, 4, 3);
const early = await post(first, 1, { status: '#early' });
await until(async () => (await homeOf(second, 2)).includes(early));

async function checkReads(t) {
  t.strictSame((await whenWarm(second, followersPath(1))).json.ids, [2]);
  t.strictSame((await whenWarm(second, HOME, { as: 2 })).json.ids, [early]);
  // A service that has just started warms its hot lists, and may get there first.
  const cold = await until(async () => {
    await second.cache('flush_all');
    const reply = await second.get(followersPath(3));
    return reply.headers['x-skein-cache'] !== 'hit' && reply;
  }, 'a cold read');
  fits(t, cold, { status: 200, headers: { 'x-skein-cache': 'miss' }, json: { ids: [4] } });
  const home = await second.get('/1.1/statuses/home_timeline.json', { as: 2 });
  fits(t, home.json, [{ text: '#early' }]);
  fits(t, await second.get('/feeds/1.atom'), { status: 200, text: /#early/ });
}

for (const silent of [false, true]) {
  t.test(`a site whose link ${silent ? 'falls silent' : 'is refused'}`, async (t) => {
    await whenReady();
    t.ok((await exportedLag()) < MOST_LAG, 'an idle site does not lag');
    cutOff(second, { silent });
    t.teardown(() => reconnect(second));
    await t.test('serves warm and cold reads and feeds', checkReads);

    const refusal = await tryFollow(9);
    fits(t, refusal, { status: 503, headers: { 'retry-after': /^\d+$/ } });
    fits(t, refusal.json.errors, [{ code: 130, message: /primary/ }]);

    await until(async () => (await readiness(second)).status === 503, '/readyz to fail');
    await until(async () => (await exportedLag()) > MOST_LAG, 'the lag to be exported');
    t.match((await readiness(second)).text, /lag|behind/i);
    t.equal((await readiness(first)).status, 200);
    // With `primary_up` at 0 a write is refused at once, without trying the link.
    t.match((await second.admin.get('/metrics')).text, /^skein_primary_up 0$/m);
    await t.test('goes on reading past the lag', checkReads);

    reconnect(second);
    await whenReady();
    t.strictSame(await followersOf(second, 1), ['2'], 'the refused write was not made');
    await until(async () => (await tryFollow(9)).status === 200, 'writes to be taken');
    await unfollow(second, 9, 1);
  });
}

t.test('every server of a site restarts while it is cut off', async (t) => {
  cutOff(second);
  t.teardown(() => reconnect(second));
  for (const name of ['mysql', 'memcached', 'nginx']) await second.kill(name);
  // Not by `kill`, which waits for /readyz.
  const { control } = second.pids;
  process.kill(control, 'SIGKILL');
  await until(() => second.pids.control !== control, 'a new service');
  await until(async () => succeeded(await second.direct.get(followersPath(3))), 'it to serve');
  await t.test('and serves', checkReads);
  t.equal((await tryFollow(9)).status, 503);
  await until(async () => (await readiness(second)).status === 503, '/readyz to fail');
});

t.test('a site catches up alone after the log was pruned', async (t) => {
  await whenReady();
  await whenWarm(second, followersPath(1));
  await whenWarm(second, HOME, { as: 2 });
  cutOff(second);
  await follow(first, 5, 1);
  const late = await post(first, 1);
  await act(first, 1, `statuses/destroy/${early}`);
  await pruneWholeLog();
  t.strictSame(await homeOf(second, 2), [early], 'it is behind');

  // Or it could read the entries in the moment before their deletion arrives.
  second.freeze('control');
  reconnect(second);
  await replicated(second).finally(() => second.thaw('control'));
  await until(async () => (await followersOf(second, 1)).length === 2, 'the follow to arrive');
  await until(async () => `${await homeOf(second, 2)}` === late, 'the home to be right');
  await whenReady();
  t.strictSame((await whenWarm(second, followersPath(1))).json.ids, [5, 2]);
  t.strictSame((await whenWarm(second, HOME, { as: 2 })).json.ids, [late]);
  const next = await post(first, 1);
  await until(async () => (await homeOf(second, 2))[0] === next, 'fan-out to go on');
  await assertVerified(second);
});
