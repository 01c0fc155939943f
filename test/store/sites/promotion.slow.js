import t from 'tap';
import { assertVerified } from '../../maintenance/accounts/actions.js';
import { changesAfter, now, tryAfter } from '../../delivery/changes/reading.js';
import { fits } from '../../harness/assert.js';
import { follow, followersOf, range, whenWarm } from '../../harness/graph.js';
import { drained, HOME, homeOf, post } from '../../harness/posts.js';
import { startStack, until } from '../../harness/stack.js';
import { moveService, startServer } from './own-servers.js';

const FOLLOWERS = '/1.1/followers/ids.json?user_id=1';
const [east, west] = await Promise.all([startStack(t), startStack(t)]);

const logLength = async (server) =>
  Number((await server.sql('SELECT seq FROM skein.log_head'))[0].seq);

async function startPair(t) {
  const [old, heir] = await Promise.all([startServer(t, 1), startServer(t, 2)]);
  await old.sql('CREATE DATABASE skein');
  await heir.follow(old);
  return [old, heir];
}

async function warmPages(site) {
  const followers = (await whenWarm(site, FOLLOWERS)).json.ids;
  return { followers, home: (await whenWarm(site, HOME, { as: 2 })).json.ids };
}

/** nginx may serve the old generations for the rest of a lease, and fan-out takes a moment. */
async function expectPages(t, site, expected, message) {
  const agree = async () => JSON.stringify(await warmPages(site)) === JSON.stringify(expected);
  await until(agree, message).catch(() => undefined);
  t.strictSame(await warmPages(site), expected, message);
}

/** Writes that reach the heir, and then writes that do not. Leaves them all in the site's cache. */
async function writeAndLose(t, site, old, heir) {
  await follow(site, 2, 1);
  const kept = await post(site, 1);
  await drained(site);
  await expectPages(t, site, { followers: [2], home: [kept] }, 'warm');
  await heir.catchUpWith(old);
  await heir.sql('STOP REPLICA');
  await follow(site, 3, 1);
  const lost = await post(site, 1);
  await expectPages(
    t,
    site,
    { followers: [3, 2], home: [lost, kept] },
    'cached, and not replicated',
  );
  return kept;
}

/** Of other users, so that no entry of the new log touches what the cache must forget. */
async function outgrow(site, old, heir) {
  const length = await logLength(old);
  for (const user of range(100, 10)) await follow(site, user, 99);
  if ((await logLength(heir)) <= length) throw new Error('the new log is not the longer');
}

t.test("the old primary's site comes back as a replica site, and forgets", async (t) => {
  const [old, heir] = await startPair(t);
  await moveService(east, { name: 'east', primary: old });
  await moveService(west, { name: 'west', primary: old, replica: heir });
  const kept = await writeAndLose(t, east, old, heir);

  east.freeze('control');
  await heir.promote();
  await moveService(west, { name: 'west', primary: heir });
  await expectPages(t, west, { followers: [2], home: [kept] }, 'the heir never had them');
  await outgrow(west, old, heir);

  await old.wipe();
  await old.follow(heir);
  await moveService(east, { name: 'east', primary: heir, replica: old });
  t.strictSame(await followersOf(east.direct, 1), ['2'], 'the service forgets before it answers');
  await expectPages(t, east, { followers: [2], home: [kept] }, 'and so does nginx');

  await follow(east, 4, 1);
  t.strictSame(await followersOf(east, 1), ['4', '2'], 'it reads its own write');
  const later = await post(west, 1);
  for (const site of [east, west]) {
    await expectPages(t, site, { followers: [4, 2], home: [later, kept] }, 'both go on');
    await assertVerified(site);
  }
});

t.test('a site whose replica is still of the old history takes no write', async (t) => {
  const [old, heir] = await startPair(t);
  await moveService(east, { name: 'east', primary: old });
  await writeAndLose(t, east, old, heir);
  east.freeze('control');
  await heir.promote();
  await moveService(west, { name: 'west', primary: heir });

  await moveService(east, { name: 'east', primary: heir, replica: old });
  const refusal = await east.post('/1.1/friendships/create.json', { as: 5, form: { user_id: 1 } });
  fits(t, refusal, { status: 503, text: /promotion.*Nothing was written/ });
  t.strictSame(await followersOf(west, 1), ['2']);
  const status = async () => (await east.admin.get('/admin/status')).json.site;
  fits(t, await status(), { name: 'east', role: 'replica', primaryReachable: true });
  t.ok((await status()).lagSeconds > 0, 'it lags, though its log is the longer');
});

t.test('a lone site with no name forgets when it is restarted on a promoted replica', async (t) => {
  const [old, heir] = await startPair(t);
  await moveService(east, { primary: old });
  const kept = await writeAndLose(t, east, old, heir);
  const [early] = await changesAfter(east, '0');
  const lost = await now(east);

  east.freeze('control');
  await heir.promote();
  // The cache's own mark of the log's length would give the loss away too, but may be evicted.
  const [{ cache }] = await old.sql('SELECT cache FROM skein.site_state');
  const { generation } = JSON.parse(cache).nodes[0];
  t.match(await east.cache(`delete sk1:log:${generation}`), /DELETED/);

  await moveService(east, { primary: heir });
  t.strictSame(await followersOf(east.direct, 1), ['2']);
  await expectPages(t, east, { followers: [2], home: [kept] }, 'the lost writes are gone');
  const later = await post(east, 1);
  await drained(east);
  t.strictSame(await homeOf(east, 2), [later, kept]);

  fits(t, await changesAfter(east, early.position), [{ status_id: kept }, { status_id: later }]);
  const gone = { status: 410, text: /another history/ };
  fits(t, await tryAfter(east, lost), gone, 'the change feed refuses a position that was lost');
  await outgrow(east, old, heir);
  fits(t, await tryAfter(east, lost), gone, 'also once its number is used again');
  await assertVerified(east);
});
