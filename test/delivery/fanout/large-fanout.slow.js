import assert from 'node:assert/strict';
import t from 'tap';
import { Link } from '../../../dist/store/cache/memcached/link.js';
import { Opcode } from '../../../dist/store/cache/memcached/protocol.js';
import { describeCluster } from '../../../dist/store/cache/nodes/state.js';
import { Kind } from '../../../dist/store/lists/list.js';
import { slices } from '../../../dist/base/concurrency/batcher.js';
import { addon } from '../../../dist/base/addon.js';
import { channelId } from '../../../dist/social/channels/names.js';
import { idsOf } from '../../../dist/social/timelines/entries.js';
import { inboxKey } from '../../../dist/social/timelines/sources.js';
import { follow, range, whenWarm } from '../../harness/graph.js';
import { memcachedStats } from '../../harness/memcached.js';
import { act, drained, HOME, pauseQueue, post, resumeQueue } from '../../harness/posts.js';
import { startStack, until } from '../../harness/stack.js';

const stack = await startStack(t, {
  // A home is read while the service is frozen.
  set: { 'timeline.pullAbove': 1_000_000, 'cache.timeoutMs': 10_000, 'cache.maxStaleSeconds': 600 },
});
const followers = range(1000, 100_000);
const input = followers.map((follower) => `${follower} 1\n`).join('');
assert.equal((await stack.cli(['import', '-'], { input })).code, 0);
// The same users follow a tag.
await act(stack, 'service', 'channels/update', { channel: 'tag:large' });
const tag = channelId('tag:large');
await stack.sql(
  `INSERT INTO entries (owner, kind, pos, id, created_ms)
   SELECT ${tag}, 'J', pos, id, 0 FROM entries WHERE owner = 1 AND kind = '${Kind.followers}'`,
);
await stack.sql(
  `REPLACE INTO lists (owner, kind, version, total, oldest_pos, newest_pos, next_pos)
   SELECT ${tag}, 'J', 9, total, oldest_pos, newest_pos, next_pos
   FROM lists WHERE owner = 1 AND kind = '${Kind.followers}'`,
);
await follow(stack, 3, 2);

const [{ cache, seq }] = await stack.sql('SELECT cache, seq FROM site_state, log_head');
const ring = new addon.Ring(describeCluster(JSON.parse(cache)));
const link = new Link(stack.memcached[0], 10_000);
t.teardown(() => link.close());
const inboxes = followers.map((follower) => inboxKey(BigInt(follower)));
const nameOf = (key) => ring.place(key)[0].key;

// What 100,000 reads would leave, as nobody has posted yet.
const none = new BigUint64Array();
const empty = {
  version: Number(seq),
  floor: 0n,
  stamp: 0n,
  expires: 0,
  posts: none,
  pulled: none,
  hidden: none,
  followed: none,
};
for (const keys of slices(inboxes, 5000)) {
  await link.send(
    keys.map((key) => ({
      opcode: Opcode.set,
      key: nameOf(key),
      value: addon.packTimeline(key, empty),
    })),
  );
}

/** How many inboxes show each list of ids, read straight from memcached so that none is rebuilt. */
async function census() {
  const query = { sinceId: 0n, maxId: 2n ** 63n - 1n, count: 5, without: 0 };
  const counts = {};
  for (const keys of slices(inboxes, 5000)) {
    const replies = await link.send(
      keys.map((key) => ({ opcode: Opcode.getQuiet, key: nameOf(key) })),
    );
    replies.forEach((reply, index) => {
      const shown = reply
        ? idsOf(addon.mergeTimelines(query, [keys[index]], [reply.value])).join()
        : 'absent';
      counts[shown] = (counts[shown] ?? 0) + 1;
    });
  }
  return counts;
}

const POSTS = {
  "an author's": () => post(stack, 1),
  "a tag's": () => post(stack, 4, { status: '#large' }),
};
/** Newest first. */
const [larges, smalls] = [[], []];

for (const [whose, publish] of Object.entries(POSTS)) {
  t.test(`a kill in the middle of a fan-out to ${whose} 100,000 warm inboxes`, async (t) => {
    const stores = async () => (await memcachedStats(stack.memcached[0])).cmd_set;
    await whenWarm(stack, HOME, { as: 3 });
    await pauseQueue(stack);
    const [earlier, large] = [larges.join(), await publish()];
    larges.unshift(large);
    smalls.unshift(await post(stack, 2));
    const before = await stores();
    await resumeQueue(stack);
    await until(async () => (await stores()) > before + 10_000);
    stack.freeze('control');

    const midway = await census();
    t.ok(
      midway[larges] > 0 && midway[earlier] > 0,
      `some have it and some not: ${JSON.stringify(midway)}`,
    );
    const { json } = await stack.get(HOME, { as: 3 });
    t.strictSame(json.ids, smalls, 'a later, small author was not held up');
    t.ok(BigInt(json.poll_since_id) < BigInt(large), 'the watermark is below the unfinished post');

    await stack.kill('control');
    await drained(stack);
    t.strictSame(await census(), { [larges]: followers.length });
    t.strictSame((await stack.get(HOME, { as: followers.at(-1) })).json.ids, larges);
  });
}
