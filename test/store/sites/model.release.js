import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { assertVerified, change } from '../../maintenance/accounts/actions.js';
import { changeFollows, range, succeeded, whenWarm } from '../../harness/graph.js';
import { drained, HOME, homeOf, timelinePages, USER_TIMELINE } from '../../harness/posts.js';
import * as replication from '../../harness/sites.js';
import { seededRandom, startStack, until } from '../../harness/stack.js';
import { Community } from '../../harness/model/community.js';
import { idsOf } from '../../harness/model/world.js';
import { randomWrites } from './writes.js';

const set = { 'timeline.window': 12, 'timeline.pullAbove': 4, 'site.writeWaitMs': 400 };
const { sites } = await startStack(t, { sites: 2, set });
const [first, second] = sites;
const random = seededRandom('sites');
const users = range(1, 9);
const suspendable = users.slice(0, 3);
const POLLER = 100;
const LISTS = {
  followers: 'followers',
  friends: 'friends',
  blocks: 'blocks',
  mutes: 'mutes/users',
};
const model = new Community();
const seen = { requests: 0, refusals: 0 };
let stopped = false;
/** Takes the next write. */
let site = first;

async function resume() {
  if (stopped) await replication.resumeReplication(second);
  stopped = false;
}

async function send(as, route, form) {
  if (/retweet|statuses\/destroy/.test(route)) {
    // The post is looked up at the site, and the model knows nothing of lag.
    if (stopped) site = first;
    await replication.settled(site);
  }
  const headers = { 'idempotency-key': `${seen.requests++}` };
  for (let attempt = 0; attempt < 30; attempt++) {
    const reply = await site.post(`/1.1/${route}.json`, { as, form, headers });
    if (reply.status !== 503) return { ...reply, retried: attempt > 0 };
    assert.equal(site, second, `the first site needs no replica: ${reply.text}`);
    assert.ok(reply.headers['retry-after']);
    seen.refusals++;
    await resume();
    await sleep(100);
  }
  throw new Error(`${route} is still refused`);
}

/** On a busy machine any write may outlast the short site.writeWaitMs. */
async function repeated(write) {
  const isLate = ({ message }) => message.includes('site.writeWaitMs');
  await write().catch((error) => (isLate(error) ? repeated(write) : Promise.reject(error)));
}

const plainRead = (at, path, options) => at.get(path, options);

async function checkWhole(at, read, type, as) {
  const reply = await read(at, `/1.1/statuses/${type}_timeline.json`, { as, query: { count: 3 } });
  const wanted = model.shownTimelines(as)[type].slice(0, 3);
  assert.deepEqual(
    succeeded(reply).json.map(({ id_str, user }) => [id_str, user.id]),
    wanted.map(({ id, author }) => [id, author]),
    `the whole ${type} timeline of ${as}`,
  );
}

/** All that a write changes before it is answered. */
async function checkOwnPages(at, as, read = plainRead) {
  if (!model.active(as)) {
    return assert.equal((await at.get('/1.1/followers/ids.json', { as })).status, 404);
  }
  for (const [kind, stem] of Object.entries(LISTS)) {
    const query = { count: 20, stringify_ids: true };
    const { json } = succeeded(await read(at, `/1.1/${stem}/ids.json`, { as, query }));
    assert.equal(model.shownList(kind, as).fault(json, -1, query.count), undefined);
  }
  const { json } = await read(at, USER_TIMELINE, { query: { user_id: as, count: 8 } });
  assert.deepEqual(json.ids, idsOf(model.shownTimelines(as).user).slice(0, 8), `posts of ${as}`);
  await checkWhole(at, read, 'user', as);
}

async function checkSite(at, read = plainRead) {
  for (const as of users) {
    await checkOwnPages(at, as, read);
    if (!model.active(as)) continue;
    const home = idsOf(model.shownTimelines(as).home);
    assert.deepEqual(await homeOf(at, as), home, `the home of ${as}`);
    assert.deepEqual(
      (await read(at, HOME, { as, query: { count: 3 } })).json.ids,
      home.slice(0, 3),
    );
    await checkWhole(at, read, 'home', as);
  }
  return true;
}

async function toggleSuspension() {
  const user = random.pick(suspendable);
  const at = stopped ? first : random.pick(sites);
  const [action, state] = model.active(user) ? ['suspend', 'suspended'] : ['restore', 'active'];
  await repeated(() => change(at, action, user));
  model.setState(user, state);
  for (const as of users) await checkOwnPages(at, as);
}

function startPoller() {
  const got = new Set();
  let since_id;
  let polling = true;
  async function poll() {
    const pages = await timelinePages(second, HOME, POLLER, { since_id, count: 5 });
    for (const id of pages.flatMap(({ ids }) => ids)) got.add(id);
    since_id = pages[0].poll_since_id;
  }
  const loop = (async () => {
    for (; polling; await sleep(5)) await poll();
  })();
  return async () => {
    polling = false;
    await loop.then(poll);
    return got;
  };
}

const CONDITIONS = {
  prompt: () => {},
  delayed: () => replication.delayReplication(second, random.between(20, 80)),
  stopped: async () => {
    await replication.stopReplication(second);
    stopped = true;
  },
};

t.test('two sites equal the model, with replication delayed, stopped and resumed', async (t) => {
  const pairs = users.map((user) => [POLLER, user]);
  await repeated(() => changeFollows(second, pairs));
  for (const user of users) model.set('follows', POLLER, user, true);
  const stopPoller = startPoller();
  t.teardown(() => stopPoller());
  const write = randomWrites({ model, users, random, send });

  for (let round = 0; round < 12; round++) {
    await Object.values(CONDITIONS)[round % 3]();
    for (let step = 0; step < 40; step++) {
      // A write at the second site ends a stop, so the first gets a run of its own.
      site = stopped && step < 25 ? first : random.pick(sites);
      for (const user of await write()) await checkOwnPages(site, user);
      if (step === 15) await toggleSuspension();
      if (step === 20 && round % 4 === 1) await second.cache('flush_all');
    }
    replication.delayReplication(second, 0);
    await resume();
    for (const at of sites) await until(() => checkSite(at), `round ${round} to reach ${at.url}`);
  }

  for (const at of sites) {
    await drained(at);
    await checkSite(at, whenWarm);
    await assertVerified(at);
  }
  t.ok(seen.refusals >= 4, `${seen.refusals} writes got a 503 and were retried`);
  const got = await stopPoller();
  // A restored account adds history, which a poller is not promised.
  const steady = (post) => !post || !suspendable.includes(post.author);
  const due = idsOf(model.home(POLLER).filter((post) => steady(post) && steady(post.original)));
  t.ok(due.length > 50, `${due.length} posts were due to the poller`);
  t.strictSame(
    due.filter((id) => !got.has(id)),
    [],
    'it missed none',
  );
});
