// The rule of who sees an account, as SQL, as the service judges it from the cache, and as the
// module's gate lets it pass, against a plain model on random worlds.
import t from 'tap';
import { barrierSql } from '../../../dist/social/visibility/barriers.js';
import { Viewer } from '../../../dist/social/visibility/viewer.js';
import { fromModule, range, succeeded, whenWarm } from '../../harness/graph.js';
import { act, drained, post, USER_TIMELINE } from '../../harness/posts.js';
import { outcomeOf, protect } from '../../harness/social.js';
import { seededRandom, startStack } from '../../harness/stack.js';
import { createDigits, numbersSql } from '../../store/lists/costs.js';

const stack = await startStack(t);
const random = seededRandom('forms of a barrier');
const users = range(1, 5);
const PAGES = ['/1.1/followers/ids.json', '/1.1/friends/ids.json', USER_TIMELINE];
/** More than a cached value of blockers can hold. */
const CROWD = 32_769;

const VIEWERS = [
  { role: 'anyone' },
  { role: 'service', as: 'service' },
  ...users.map((user) => ({ role: 'user', user, as: user })),
  { role: 'service', user: 1, as: 'service', headers: { 'x-skein-user': 1 } },
];

const [closed, follows, blocks, crowded] = range(0, 4).map(() => new Set());

function barrierOf({ role, user }, owner) {
  if (user === owner || (role === 'service' && user === undefined)) return 0;
  if (blocks.has(`${owner}>${user}`)) return 136;
  return closed.has(owner) && !follows.has(`${user}>${owner}`) ? 179 : 0;
}

async function flip(user) {
  await protect(stack, user, !closed.has(user));
  if (!closed.delete(user)) closed.add(user);
}

async function follow(user, other) {
  if (blocks.has(`${user}>${other}`) || blocks.has(`${other}>${user}`)) return;
  await act(stack, user, 'friendships/create', { user_id: other });
  if (closed.has(other)) await act(stack, other, 'friendships/accept', { user_id: user });
  follows.add(`${user}>${other}`);
}

async function remove(user, other) {
  await act(stack, other, 'followers/destroy', { user_id: user });
  follows.delete(`${user}>${other}`);
}

async function block(user, other) {
  const ends = blocks.delete(`${user}>${other}`);
  await act(stack, user, `blocks/${ends ? 'destroy' : 'create'}`, { user_id: other });
  if (ends) return;
  blocks.add(`${user}>${other}`);
  for (const pair of [`${user}>${other}`, `${other}>${user}`]) follows.delete(pair);
}

/** Only the user's own side of the blocks, which is all that is read here. */
async function crowd(user) {
  await act(stack, user, 'blocks/create', { user_id: 99 });
  await createDigits(stack);
  const bars = `owner = ${user} AND kind = 'K'`;
  const [{ next_pos }] = await stack.sql(`SELECT next_pos FROM lists WHERE ${bars}`);
  await stack.sql(
    `INSERT INTO entries (owner, kind, pos, id, created_ms)
     SELECT ${user}, 'K', ${next_pos} + n, 100 + n, 0 FROM ${numbersSql(CROWD)}`,
  );
  await stack.sql(
    `UPDATE lists SET total = total + ${CROWD}, next_pos = next_pos + ${CROWD}, newest_pos = next_pos - 1 WHERE ${bars}`,
  );
  succeeded(await stack.admin.post('/admin/cache/flush'));
  crowded.add(user);
}

/** What the forms say that the model does not, for one viewer and one owner. */
async function disagreements(viewer, owner, path) {
  const { role, user, ...options } = viewer;
  const request = { ...options, query: { user_id: owner } };
  const barrier = barrierOf(viewer, owner);
  const outcome = barrier ? [403, barrier] : [200];
  const sql = barrierSql(new Viewer('public', role, user && BigInt(user)), BigInt(owner));
  const [row] = await stack.sql(`SELECT ${sql} AS barrier`);
  // The service goes first, and so fills what the module needs.
  const [service, nginx] = [await stack.direct.get(path, request), await stack.get(path, request)];
  const faults = [
    Number(row.barrier) !== barrier && 'SQL',
    String(outcomeOf(service)) !== String(outcome) && 'the service',
    String(outcomeOf(nginx)) !== String(outcome) && 'nginx',
  ];
  const isPlain = !barrier && !closed.has(owner) && !crowded.has(user);
  if (isPlain && !fromModule(nginx)) await whenWarm(stack, path, request);
  return faults.filter(Boolean).map((form) => `${form}: ${path} of ${owner} for ${role} ${user}`);
}

async function compare(t, name) {
  const faults = [];
  for (const owner of users) {
    const asked = VIEWERS.map((viewer) => disagreements(viewer, owner, random.pick(PAGES)));
    faults.push(...(await Promise.all(asked)).flat());
  }
  t.strictSame(faults, [], name);
}

t.test('the forms agree', async (t) => {
  for (const user of users) await post(stack, user);
  await drained(stack);
  const met = new Set();
  for (let round = 0; round < 16; round++) {
    if (round === 12) {
      await crowd(1);
    }
    for (let step = 0; step < 5; step++) {
      await random.pick([flip, follow, follow, follow, remove, block])(...random.shuffled(users));
    }
    if (random.chance(0.25)) await stack.cache('flush_all');
    await compare(t, `round ${round}`);
    for (const user of users) for (const owner of users) met.add(barrierOf({ user }, owner));
  }
  t.strictSame([...met].sort(), [0, 136, 179], 'each barrier was met');
});
