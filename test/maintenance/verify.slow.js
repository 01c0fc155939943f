import t from 'tap';
import { contains, fits } from '../harness/assert.js';
import {
  addFollowers,
  follow,
  followersOf,
  range,
  succeeded,
  unfollow,
  whenWarm,
} from '../harness/graph.js';
import { memcachedKeys } from '../harness/memcached.js';
import { act, drained, HOME, homeOf, post, postMany } from '../harness/posts.js';
import { startStack } from '../harness/stack.js';

const stack = await startStack(t, {
  cacheNodes: 2,
  set: { 'cache.replicas': 2, 'timeline.window': 6, 'timeline.pullAbove': 5 },
});
const FULL_HOME = '/1.1/statuses/home_timeline.json';

async function verify(...flags) {
  const { code, stdout } = await stack.cli(['verify', '--json', ...flags]);
  return { code, ...JSON.parse(stdout) };
}

await addFollowers(stack, 1, range(100, 1200));
await addFollowers(stack, 2, [100, 101]);
const ids = await postMany(stack, [1, 2, 1, 2, 2]);
await act(stack, 101, 'mutes/users/create', { user_id: 1 });
await drained(stack);
for (let pass = 0; pass < 4; pass++) await followersOf(stack, 1);
for (const as of [100, 101]) await whenWarm(stack, HOME, { as, query: { count: 2 } });
succeeded(await stack.get(FULL_HOME, { as: 100 }));
// A page caches a post's card, and a feed the post itself.
succeeded(await stack.get('/feeds/1.atom'));

t.test('wrong values and counts are found, and repaired on request', async (t) => {
  const sound = await verify();
  fits(t, sound, { code: 0, wrongCounts: 0, wrongValues: 0, skipped: 0 });
  t.ok(
    sound.values >= 2 * (3 + 2 + 3 + 5),
    'blocks, inboxes, outboxes and posts, on both replicas',
  );

  await stack.sql("UPDATE entries SET id = 7 WHERE owner = 1 AND kind = 'F' AND id = 100");
  await stack.sql("UPDATE lists SET total = 9 WHERE owner = 2 AND kind = 'F'");
  await stack.sql(`UPDATE posts SET text = 'edited' WHERE id = ${ids[0]}`);
  await stack.sql(`DELETE FROM timelines WHERE id = ${ids[4]}`);
  const damaged = await verify();
  fits(t, damaged, { code: 1, wrongCounts: 2, wrongValues: 12, repaired: 0 });
  const ofPost = [`S:${ids[0]}`, `Cp:${ids[0]}`];
  for (const name of ['F:1:0', 'list F:2', 'list P:2', 'Cu:2', ...ofPost, 'I:100', 'I:101'])
    contains(t, damaged.examples.join(), name);

  // The repair of a count also puts its user's card right.
  fits(t, await verify('--repair'), { code: 0, repaired: 12 });
  fits(t, await verify(), { code: 0, wrongCounts: 0, wrongValues: 0 });
  t.equal((await followersOf(stack, 1)).at(-1), '7');
  t.strictSame(await homeOf(stack, 101), [ids[3], ids[1]]);
  fits(t, (await stack.get('/1.1/users/show.json?user_id=2')).json, {
    followers_count: 2,
    statuses_count: 2,
  });
});

t.test('writes in flight are not mistaken for damage', async (t) => {
  let running = true;
  const traffic = range(0, 3).map(async (lane) => {
    for (let step = 0; running; step++) {
      await (step % 2 ? follow : unfollow)(stack, 200 + lane, 1);
      const id = await post(stack, 1 + (step % 2));
      succeeded(await stack.get(FULL_HOME, { as: 100 + lane }));
      if (step % 3 === 0) await act(stack, 1 + (step % 2), `statuses/destroy/${id}`);
    }
  });
  for (let pass = 0; pass < 5; pass++) {
    t.strictSame((await stack.job('/admin/verify')).result.examples, []);
  }
  running = false;
  await Promise.all(traffic);
});

t.test('a write to a block stores its head last, for the blocks that nginx has kept', async (t) => {
  await addFollowers(stack, 3, range(5000, 600));
  await whenWarm(stack, '/1.1/followers/ids.json?user_id=3');
  await unfollow(stack, 5100, 3);
  for (const node of [0, 1]) {
    const head = (await memcachedKeys(stack.memcached[node])).find((key) => key.endsWith(':F:3'));
    // A node numbers its stores in order.
    const casOf = async (key) => Number(/ c(\d+)/.exec(await stack.cache(`mg ${key} c`, node))[1]);
    t.ok((await casOf(head)) > (await casOf(`${head}:0`)));
  }
});

t.test('a repair reaches a block that only nginx still has', async (t) => {
  await addFollowers(stack, 4, range(6000, 600));
  await whenWarm(stack, '/1.1/followers/ids.json?user_id=4');
  // Enough for the worker to have the block vouched for from either replica.
  for (let pass = 0; pass < 40; pass++) await followersOf(stack, 4);
  for (const node of [0, 1]) {
    const block = (await memcachedKeys(stack.memcached[node])).find((key) => /:F:4:0$/.test(key));
    await stack.cache(`delete ${block}`, node);
  }
  await stack.sql("UPDATE entries SET id = 8 WHERE owner = 4 AND kind = 'F' AND id = 6000");
  await stack.job('/admin/verify?repair=true');
  t.equal((await followersOf(stack, 4)).at(-1), '8');
});

t.test('long posts are compressed where that pays', async (t) => {
  const sizeOf = async (status) => {
    const id = await post(stack, 9, { status });
    for (const pass of ['cold', 'warm']) {
      t.equal((await stack.get(`/1.1/statuses/show.json?id=${id}`)).json.text, status, pass);
      t.equal(
        (await act(stack, 9, 'favorites/destroy', { id })).text,
        status,
        'and not by its card',
      );
    }
    const key = (await memcachedKeys(stack.memcached[0])).find((name) => name.endsWith(`:S:${id}`));
    return Number(/ s(\d+)/.exec(await stack.cache(`mg ${key} s`))[1]);
  };
  t.ok((await sizeOf('the same few words, again. '.repeat(150))) < 400);
  const noise = Buffer.from(range(0, 1500).map((index) => (index * index * 7919) % 251)).toString(
    'base64',
  );
  t.ok((await sizeOf(noise)) < noise.length + 100);
});
