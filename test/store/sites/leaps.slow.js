// What a site does when it cannot go on from its place in the log, and its jobs when it lags.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { assertVerified } from '../../maintenance/accounts/actions.js';
import { fits } from '../../harness/assert.js';
import { inCrowds } from '../../harness/crowd.js';
import { freezeProcess } from '../../harness/freeze.js';
import { follow, followersOf, range, whenWarm } from '../../harness/graph.js';
import { startSecondService } from '../../harness/more-processes.js';
import { act, drained, HOME, homeOf, pauseQueue, post, resumeQueue } from '../../harness/posts.js';
import { replicated, resumeReplication, stopReplication } from '../../harness/sites.js';
import { startStack, until } from '../../harness/stack.js';
import { listen } from '../../delivery/stream/listener.js';

const [{ sites }, lone] = await Promise.all([startStack(t, { sites: 2 }), startStack(t)]);
const [first, second] = sites;
const followersPath = (user) => `/1.1/followers/ids.json?user_id=${user}`;
const siteState = async (site) => (await site.sql('SELECT * FROM skein_site.site_state'))[0];
const homeIs = (site, user, ids) =>
  until(async () => `${await homeOf(site, user)}` === `${ids}`, `the home of ${user} to be ${ids}`);
const repostsOf = async (stack, id) =>
  (await stack.sql('SELECT 1 FROM posts WHERE original_id = ? AND deleted = 0', [id])).length;

async function pruneWholeLog() {
  // The notifier has entries of its own to add.
  await drained(first);
  await first.sql('UPDATE change_log SET created_ms = 1');
  const isEmpty = async () => (await first.sql('SELECT 1 FROM change_log')).length === 0;
  await until(isEmpty, 'the log to be pruned');
}

/** Deletes a post with more reposts than go with it, while SQL refuses to let the last one go. */
async function leaveSweepOwed(stack, author) {
  const id = await post(stack, author);
  await inCrowds(range(1000, 700), (user) => act(stack, user, `statuses/retweet/${id}`));
  await pauseQueue(stack);
  await stack.sql(
    'ALTER TABLE posts ADD CONSTRAINT held CHECK (deleted = 0 OR author <> 1699 OR id < ?)',
    [BigInt(id)],
  );
  await act(stack, author, `statuses/destroy/${id}`);
  if ((await repostsOf(stack, id)) === 0) throw new Error('no sweep is owed');
  return id;
}

t.test('a snapshot restored at a replica site reaches both caches, and its sweeps', async (t) => {
  await follow(lone, 2, 1);
  const kept = await post(lone, 1);
  const deleted = await leaveSweepOwed(lone, 3);
  const { text: body } = await lone.admin.get('/admin/export');
  for (const site of sites) {
    await whenWarm(site, followersPath(1));
    await whenWarm(site, HOME, { as: 2 });
  }
  fits(t, await second.job('/admin/import', { body }), { error: null });
  t.strictSame(await followersOf(second, 1), ['2'], 'at once where it was restored');
  for (const site of sites) await homeIs(site, 2, [kept]);
  t.strictSame(await followersOf(first, 1), ['2']);
  await until(async () => (await repostsOf(first, deleted)) === 0, 'the owed sweep');
});

t.test("a replica site's snapshot holds the sweeps that the primary's site owes", async (t) => {
  const deleted = await leaveSweepOwed(first, 4);
  await replicated(second);
  await drained(second);
  const { text: body } = await second.admin.get('/admin/export');
  const target = await startStack(t);
  fits(t, await target.job('/admin/import', { body }), { error: null });
  t.strictSame(await homeOf(target, 2), await homeOf(first, 2));
  await until(async () => (await repostsOf(target, deleted)) === 0, 'the owed sweep');
  await first.sql('ALTER TABLE posts DROP CONSTRAINT held');
  await resumeQueue(first);
});

t.test('a site that is given a name does the sweeps that were owed', async (t) => {
  const [{ original_id: deleted }] = await lone.sql(
    'SELECT original_id FROM posts WHERE original_id IS NOT NULL AND deleted = 0 LIMIT 1',
  );
  await lone.sql('CREATE DATABASE skein_site');
  const file = join(lone.dir, 'run/settings.json');
  writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file)), site: { name: 'a' } }));
  await lone.kill('control');
  await lone.sql('ALTER TABLE posts DROP CONSTRAINT held');
  await until(async () => (await siteState(lone)).unswept_seq === null, 'the owed sweeps');
  t.equal(await repostsOf(lone, deleted), 0);
  await assertVerified(lone);
});

t.test('fan-out that pruning has overtaken leaps, and streams resume', async (t) => {
  await follow(second, 12, 11);
  const doomed = await post(second, 11);
  await drained(second);
  await whenWarm(second, HOME, { as: 12 });
  const listener = await listen(t, second, 12);
  const { era } = await siteState(second);

  await pauseQueue(second);
  const missed = await post(second, 11);
  await act(second, 11, `statuses/destroy/${doomed}`);
  await pruneWholeLog();
  await replicated(second);
  t.equal((await siteState(second)).era, era, 'the cache itself has missed nothing');
  await resumeQueue(second);

  await homeIs(second, 12, [missed]);
  t.not((await siteState(second)).era, era);
  await until(() => listener.closed, 'the stream to end');
  await listener.connect();
  const next = await post(first, 11);
  await listener.receives(next);
  t.strictSame(listener.posts, [missed, next]);
  await assertVerified(second);
});

t.test('a process goes on from a leap that another made before it was killed', async (t) => {
  const other = await startSecondService(t, second);
  await whenWarm(second, followersPath(21));
  const { era } = await siteState(second);
  second.freeze('control');
  freezeProcess(other.pid);
  await follow(first, 22, 21);
  await pruneWholeLog();
  await replicated(second);

  process.kill(other.pid, 'SIGCONT');
  const leapt = await until(async () => {
    const state = await siteState(second);
    return state.era !== era && state;
  });
  await other.stop();
  second.thaw('control');
  await until(async () => (await second.admin.get('/admin/status')).json.site.lagSeconds === 0);
  await until(() => follow(second, 22, 21), 'a write that changes nothing');
  t.strictSame(await followersOf(second, 21), ['22'], 'which is then read through nginx');
  t.equal((await siteState(second)).era, leapt.era, 'with no second leap');
});

t.test('a writer is told of a lag, and jobs wait it out', async (t) => {
  await stopReplication(second);
  const reply = await second.post('/1.1/friendships/create.json', {
    as: 32,
    form: { user_id: 31 },
  });
  fits(t, reply, { status: 503, text: /stored, but not yet visible/ });
  const query = { kind: 'follows' };
  const importing = second.job('/admin/import', {
    body: 'follower_id,followee_id\n33,31\n',
    query,
  });
  await until(async () => (await followersOf(first, 31)).length === 2, 'the import to commit');
  // This takes site.writeWaitMs.
  fits(t, await second.admin.post('/admin/users/34/suspend'), { status: 503 });
  await resumeReplication(second);
  fits(t, await importing, { state: 'done' });
  t.strictSame(await followersOf(second, 31), ['33', '32']);
  fits(t, await second.job('/admin/users/33/suspend'), { state: 'done' });
  t.strictSame(await followersOf(second, 31), ['32']);
});
