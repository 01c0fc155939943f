import t from 'tap';
import { fits } from '../../harness/assert.js';
import { changeFollows, follow, followersOf, range, unfollow } from '../../harness/graph.js';
import { act, drained, post } from '../../harness/posts.js';
import { startStack } from '../../harness/stack.js';

const stack = await startStack(t);

/** The entries that the work adds to the log. */
async function entriesOf(work) {
  await drained(stack);
  const [{ seq }] = await stack.sql('SELECT seq FROM log_head');
  await work();
  const rows = await stack.sql('SELECT body FROM change_log WHERE seq > ? ORDER BY seq', [seq]);
  return rows.map(({ body }) => JSON.parse(body));
}

const factsIn = (entries) => entries.flatMap(({ facts = [] }) => facts.map((f) => f.join(' ')));
const factsOf = async (work) => factsIn(await entriesOf(work));

t.test('each act that changes something is one fact', async (t) => {
  const facts = await factsOf(async () => {
    for (const route of ['friendships', 'mutes/users', 'blocks']) {
      for (const action of ['create', 'create', 'destroy', 'destroy']) {
        await act(stack, 1, `${route}/${action}`, { user_id: 2 });
      }
    }
    await act(stack, 'service', 'idlists/likes/add', { owner_id: 1, id: 2 });
  });
  const types = ['follow', 'unfollow', 'mute', 'unmute', 'block', 'unblock'];
  t.strictSame(facts, [...types.map((type) => `${type} 1 2`), 'idlist_add likes 1 2']);
});

t.test('a block tells of the follows and reposts that it ends, in its own entry', async (t) => {
  await follow(stack, 3, 4);
  await follow(stack, 4, 3);
  const repost = await act(stack, 4, `statuses/retweet/${await post(stack, 3)}`);
  const entries = await entriesOf(() => act(stack, 3, 'blocks/create', { user_id: 4 }));
  t.equal(entries.length, 1);
  t.strictSame(factsIn(entries), ['unfollow 3 4', 'unfollow 4 3', 'block 3 4']);
  fits(t, entries[0].events, [
    { type: 'delete', id: repost.id_str },
    { type: 'rebuild', author: '3', push: false },
  ]);
});

t.test('a batch gives its facts in order, and a refused one gives none', async (t) => {
  const pairs = [9, 7, 8].map((source) => [source, 5]);
  const facts = await factsOf(async () => {
    await t.rejects(changeFollows(stack, [...pairs, [6, 6]]), /cannot follow themselves/);
    await changeFollows(stack, pairs);
  });
  t.strictSame(facts, ['follow 9 5', 'follow 7 5', 'follow 8 5']);
});

t.test('the facts of racing writes, replayed in order, give the list', async (t) => {
  const writes = range(0, 120).map(
    (n) => () => (n % 7 < 4 ? follow : unfollow)(stack, 20 + (n % 6), 10),
  );
  const facts = await factsOf(() => Promise.all(writes.map((write) => write())));
  const followers = new Set();
  for (const [type, user] of facts.map((fact) => fact.split(' '))) {
    t.equal(followers.has(user), type === 'unfollow', `${type} by ${user} changes the list`);
    if (!followers.delete(user)) followers.add(user);
  }
  t.ok(facts.length >= 6);
  t.strictSame(await followersOf(stack, 10), [...followers].reverse());
});

t.test('imports and account jobs give one fact each', async (t) => {
  const entries = await entriesOf(async () => {
    for (const kind of ['follows', 'mutes', 'blocks']) {
      const job = await stack.job('/admin/import', { query: { kind }, body: '31,32\n33,32\n' });
      fits(t, job.result, { added: 2 }, kind);
    }
    for (const action of ['suspend', 'restore', 'erase']) {
      fits(t, await stack.job(`/admin/users/5/${action}`), { error: null }, action);
    }
  });
  const imports = ['import follows', 'import mutes', 'import blocks'];
  t.strictSame(factsIn(entries), [...imports, 'suspend 5', 'restore 5', 'erase 5']);
});
