// Racing writes of every kind, while the service and the database are killed. One reader follows
// through nginx with the client's iterator, and must end with the state that the API has.
import { SkeinClient } from 'skein';
import t from 'tap';
import { fits } from '../../harness/assert.js';
import { range } from '../../harness/graph.js';
import { startSecondService } from '../../harness/more-processes.js';
import { drained } from '../../harness/posts.js';
import { protect } from '../../harness/social.js';
import { seededRandom, startStack, until } from '../../harness/stack.js';
import { MIRRORED_TYPES, stateOfApi, stateOfFeed } from './mirror.js';
import { changesAfter, now, pageAfter, tryAfter, withoutPositions } from './reading.js';

const stack = await startStack(t);
const second = await startSecondService(t, stack);
const USERS = range(1, 8).map(String);
const WRITERS = 4;
const WRITES_PER_ROUND = 55;

function writer(seed) {
  const { pick, below, chance } = seededRandom(`changes ${seed}`);
  const [posts, lists] = [[], []];
  const send = async (as, route, form) =>
    (await pick([stack, second.http]).post(`/1.1/${route}.json`, { as, form })).json;
  const toggle = (yes = 'create', no = 'destroy') => (chance(0.6) ? yes : no);
  const toUser = (route) => (as) => send(as, route(), { user_id: pick(USERS) });
  const toPost = (route) => (as) => send(as, route(), { id: pick(posts.slice(-3))?.id });
  const follow = toUser(() => `friendships/${toggle()}`);
  const writes = [
    follow,
    follow,
    toUser(() => pick(['friendships/accept', 'friendships/deny', 'followers/destroy'])),
    toUser(() => `blocks/${chance(0.25) ? 'create' : 'destroy'}`),
    toUser(() => `mutes/users/${toggle()}`),
    toPost(() => `favorites/${toggle()}`),
    toPost(() => `statuses/${toggle('retweet', 'unretweet')}`),
    (as) => send(as, 'account/update_profile', { protected: chance(0.4) }),
    (as) => send(as, `channels/${toggle('follow', 'unfollow')}`, { channel: `tag:t${below(2)}` }),
    (owner_id) => {
      const id = [below(4), below(4)].join();
      return send('service', `idlists/saved/${toggle('add', 'remove')}`, { owner_id, id });
    },
    async (as) => {
      if (posts.length > 1 && chance(0.3)) {
        const { as: author, id } = posts.splice(-2, 1)[0];
        return send(author, 'statuses/destroy', { id });
      }
      const external_id = chance(0.5) ? below(1e9) : undefined;
      const made = await send(as, 'statuses/update', { status: 'hi #t0', external_id });
      if (made?.id_str) posts.push({ as, id: made.id_str });
    },
    async (as) => {
      if (lists.length === 0) {
        const made = await send(as, 'lists/create', { name: 'A list' });
        return made?.id_str && lists.push({ as, list_id: made.id_str });
      }
      const [{ as: owner, list_id }] = lists;
      if (chance(0.2)) return send(lists.pop().as, 'lists/destroy', { list_id });
      const user_id = [pick(USERS), pick(USERS)].join();
      return send(owner, `lists/members/${toggle()}_all`, { list_id, user_id });
    },
  ];
  // Whether a write is refused, or its answer lost, the feed must tell what became of it.
  return () => pick(writes)(pick(USERS)).catch(() => undefined);
}

t.test('the feed alone rebuilds the state, across kills', async (t) => {
  const start = await now(stack);
  const ending = new AbortController();
  const heard = [];
  let retries = 0;
  const client = new SkeinClient({ url: stack.url, token: stack.token('service') });
  const options = { after: start, count: 7, signal: ending.signal, onRetry: () => retries++ };
  const following = (async () => {
    for await (const change of client.changes(options)) heard.push(change);
  })().catch((error) => error);

  const writers = range(0, WRITERS).map(writer);
  for (const victim of ['control', 'mysql', undefined]) {
    const write = async (next, index) => {
      for (let done = 0; done < WRITES_PER_ROUND; done++) {
        if (victim && index === 0 && done === WRITES_PER_ROUND - 20) await stack.kill(victim);
        await next();
      }
    };
    await Promise.all(writers.map(write));
    for (const way of [stack, second.http]) await until(() => now(way), 'the feed to be back');
  }
  for (const user of USERS) await until(() => protect(stack, user, false), 'writes to be back');
  await drained(stack);

  const whole = await changesAfter(second.http, start, 1000);
  await until(() => heard.length >= whole.length, 'the reader to reach the head');
  t.strictSame(heard, whole, 'any process gives the same, in pages of any size');
  t.ok(retries > 0, 'the reader met the outages');
  const positions = heard.map(({ position }) => BigInt(position));
  t.ok(positions.every((one, at) => at === 0 || one > positions[at - 1]));
  t.strictSame(stateOfFeed(heard), await stateOfApi(stack, USERS));
  const types = new Set(heard.map(({ type }) => type));
  t.ok(types.size > MIRRORED_TYPES.length * 0.75, 'the writes were of most types');

  ending.abort(new Error('enough'));
  t.equal(await following, ending.signal.reason, 'an abort ends the wait');
});

t.test("another process's write ends a wait, and so does a stop", async (t) => {
  const waiting = pageAfter(second.http, await now(stack), { wait: 30 });
  await protect(stack, 50);
  const { changes, next } = await waiting;
  t.strictSame(withoutPositions(changes), [{ type: 'protect', user_id: '50' }]);

  const last = tryAfter(second.http, next, { wait: 30 });
  // This one is sent later, and waits a while.
  await pageAfter(second.http, next, { wait: 0.2 });
  const stopped = second.stop('SIGTERM');
  fits(t, await last, { status: 200, json: { changes: [], next } });
  fits(t, await stopped, { code: 0 });
});

t.test('a wait ends with 503 when the database falls silent', async (t) => {
  const waiting = tryAfter(stack, await now(stack), { wait: 30 });
  stack.freeze('mysql');
  const reply = await waiting.finally(() => stack.thaw('mysql'));
  fits(t, reply, { status: 503, headers: { 'retry-after': '1' } });
});
