// Reactions, threads, notifications, channels and reposts cost the same however many they are.
import assert from 'node:assert/strict';
import t from 'tap';
import { sourceOf } from '../../../dist/social/channels/names.js';
import { startProxy } from '../../faults/proxy.js';
import { follow, range, succeeded } from '../../harness/graph.js';
import { memcachedCommand, startMemcached } from '../../harness/memcached.js';
import { act, drained, post, postMany } from '../../harness/posts.js';
import { idsOf, like, protect, read, repost, unlike } from '../../harness/social.js';
import { rowsExamined, statementsRun } from '../../harness/sql-counters.js';
import { startStack } from '../../harness/stack.js';
import { costOf, createDigits, numbersSql } from './costs.js';

const memcached = await startMemcached(t);
const proxy = await startProxy(t, memcached);
let trips = 0;
// The service's look at the node's mark belongs to no page.
proxy.meddle = (_peer, [first]) => void (trips += first?.includes('sk1:log:') ? 0 : 1);
const stack = await startStack(t, {
  set: { 'cache.localMb': 0, 'cache.nodes': proxy.address },
});

/** Every page of the small one is full too. */
const SMALL = { owner: 1, size: 1000 };
const LARGE = { owner: 2, size: 100_000 };
const FIRST_FAN = 1000;
const LIKER = FIRST_FAN + 5;
const VIEWER = 7;
/** For the service's own polls, and for a block of a list that is fuller than another. */
const SLACK = { rows: 600, statements: 12, trips: 4 };

const insert = (into, values, count) =>
  stack.sql(`INSERT INTO ${into} SELECT ${values} FROM ${numbersSql(count)}`);

const insertList = (owner, kind, size) =>
  stack.sql(
    `INSERT INTO lists (owner, kind, version, total, oldest_pos, newest_pos, next_pos)
     VALUES (${owner}, '${kind}', 1, ${size}, 2, ${size + 1}, ${size + 2})`,
  );

const [ENTRIES, NOTICES, GROUPS] = [
  'entries (owner, kind, pos, id, created_ms)',
  'notices (owner, actor, type, subject, pos, shown)',
  'notice_groups (owner, type, subject, total, pos, actor)',
];
const ROWS = 'timelines (owner, kind, id, origin, flags)';
const fan = `n + ${FIRST_FAN}`;

/** Likes, which are also one group of notifications. */
async function fillLikes({ owner, size, liked }) {
  await insert(ENTRIES, `${liked}, 'Llike', n + 2, ${fan}, 0`, size);
  await insertList(liked, 'Llike', size);
  // A viewer's own flag comes from this side of the edge.
  await stack.sql(`INSERT INTO ${ENTRIES} VALUES (${LIKER}, 'Ylike', ${owner + 1}, ${liked}, 0)`);
  await insert(NOTICES, `${owner}, ${fan}, 'like', ${liked}, n + 2, 1`, size);
  await stack.sql(
    `INSERT INTO ${GROUPS} VALUES (${owner}, 'like', ${liked}, ${size}, ${size + 1}, ${FIRST_FAN + size - 1})`,
  );
}

/** Every second reply answers the root, and the others make one chain. Each is also a group. */
async function fillThread({ size, root, host }) {
  const id = `${root} + 1 + n`;
  const parent = `IF(n % 2 = 0 OR n = 1, ${root}, ${id} - 2)`;
  await insert(
    'posts (id, author, text, reply_to, reply_to_user, conversation_id)',
    `${id}, ${fan}, 'hi', ${parent}, ${host}, ${root}`,
    size,
  );
  await insert(ROWS, `${root}, 'C', ${id}, ${fan}, 1`, size);
  await insert(ROWS, `${parent}, 'R', ${id}, ${fan}, 1`, size);
  await stack.sql(
    `INSERT INTO lists (owner, kind, version, total) VALUES (${root}, 'R', 1, ${size / 2 + 1})`,
  );
  await insert(NOTICES, `${host}, ${fan}, 'reply', ${id}, n + 2, 1`, size);
  await insert(GROUPS, `${host}, 'reply', ${id}, 1, n + 2, ${fan}`, size);
  // A rare type, below all the rest.
  await stack.sql(`INSERT INTO ${NOTICES} VALUES (${host}, 9, 'follow', 1, 1, 1)`);
  await stack.sql(`INSERT INTO ${GROUPS} VALUES (${host}, 'follow', 1, 1, 1, 9)`);
}

await createDigits(stack);
for (const scale of [SMALL, LARGE]) {
  scale.host = scale.owner + 10;
  scale.liked = await post(stack, scale.owner);
  await fillLikes(scale);
  scale.root = await post(stack, scale.host);
  scale.reply = (n) => BigInt(scale.root) + 1n + BigInt(n);
  await fillThread(scale);
}
await insertList(LIKER, 'Ylike', 2);
await stack.sql(`UPDATE notifier_state SET last_pos = ${LARGE.size + 1}`);
await drained(stack);

const counters = async (options) => ({
  rows: await rowsExamined(stack, options),
  statements: await statementsRun(stack, { atOnce: true }),
  trips,
});

/** The least of three tries, since the service's polls add to some. */
async function leastCost(work, { cold = true } = {}) {
  const costs = [];
  for (const attempt of range(0, 3)) {
    if (cold) await memcachedCommand(memcached, 'flush_all');
    costs.push(await costOf(counters, () => work(attempt)));
  }
  const least = (name) => [name, Math.min(...costs.map((cost) => cost[name]))];
  return Object.fromEntries(Object.keys(SLACK).map(least));
}

function noDearer(t, what, large, small, names) {
  for (const name of names) {
    const message = `${what}: ${large[name]} ${name} against ${small[name]}`;
    t.ok(large[name] <= small[name] + SLACK[name], message);
  }
}

async function sameCost(t, what, work) {
  const small = await leastCost((attempt) => work(SMALL, attempt));
  const large = await leastCost((attempt) => work(LARGE, attempt));
  noDearer(t, what, large, small, ['rows']);
  // Or a scan of both would pass.
  t.ok(large.rows < LARGE.size / 20, `${what}: few rows`);
}

/** With the work that follows it. */
const wholly = (write) => (scale, attempt) => write(scale, attempt).then(() => drained(stack));

const DEPTHS = { top: (size) => size - 100, middle: (size) => size / 2, bottom: () => 100 };

t.test('a post with very many likes', async (t) => {
  await sameCost(t, 'the status', async ({ liked, size }) => {
    const status = await read(stack, LIKER, 'statuses/show', { id: liked });
    assert.deepEqual([status.favorite_count, status.favorited], [size, true]);
  });
  for (const [depth, at] of Object.entries(DEPTHS)) {
    await sameCost(t, `likers at the ${depth}`, async ({ liked, size }) => {
      const query = { id: liked, count: 20, cursor: at(size) };
      assert.equal((await read(stack, VIEWER, 'statuses/favoriters/ids', query)).ids.length, 20);
    });
  }
  const writes = {
    'a like': ({ liked }, attempt) => like(stack, 20 + attempt, liked),
    'undoing the latest': ({ liked }, attempt) => unlike(stack, 22 - attempt, liked),
    'a repost': ({ liked }, attempt) => repost(stack, 20 + attempt, liked),
    'muting the latest': ({ owner, size }, attempt) =>
      act(stack, owner, 'mutes/users/create', { user_id: FIRST_FAN + size - 1 - attempt }),
  };
  for (const [what, write] of Object.entries(writes)) await sameCost(t, what, wholly(write));
  await sameCost(t, 'its group', async ({ owner, size }) => {
    const { groups } = await read(stack, owner, 'notifications/list', { types: 'like' });
    assert.deepEqual([groups[0].count, groups[0].users.length], [size - 3, 3]);
  });
});

t.test('a very long thread', async (t) => {
  for (const [depth, at] of Object.entries(DEPTHS)) {
    for (const bound of ['max_id', 'min_id']) {
      for (const route of ['replies', 'conversation']) {
        await sameCost(t, `${route} by ${bound} at the ${depth}`, async ({ root, reply, size }) => {
          const id = route === 'replies' ? root : reply(at(size) + 1);
          const query = { id, [bound]: reply(at(size)) };
          assert.equal((await read(stack, VIEWER, `statuses/${route}`, query)).length, 20);
        });
      }
    }
  }
  const answer = (id) => post(stack, VIEWER, { in_reply_to_status_id: id });
  const writes = {
    'a reply to the root': ({ root }) => answer(root),
    'a reply at the end of the chain': ({ reply, size }) => answer(reply(size - 1)),
  };
  for (const [what, write] of Object.entries(writes)) await sameCost(t, what, wholly(write));
});

t.test('very many groups of notifications', async (t) => {
  const listed = (queryOf, length) => async (scale) => {
    const { groups } = await read(stack, scale.host, 'notifications/list', queryOf(scale));
    assert.equal(groups.length, length);
  };
  await sameCost(
    t,
    'the first page',
    listed(() => ({}), 20),
  );
  for (const [depth, at] of Object.entries(DEPTHS)) {
    await sameCost(
      t,
      `a page at the ${depth}`,
      listed(({ size }) => ({ cursor: at(size) }), 20),
    );
  }
  await sameCost(
    t,
    'a rare type',
    listed(() => ({ types: 'follow' }), 1),
  );
  await sameCost(
    t,
    'a type that has none',
    listed(() => ({ types: 'mention' }), 0),
  );
  const unread =
    (count) =>
    async ({ host }) =>
      assert.equal((await read(stack, host, 'notifications/unread')).unread_count, count);
  await sameCost(t, 'all unread', unread(100));
  for (const [depth, at] of Object.entries(DEPTHS).reverse()) {
    await sameCost(t, `a mark at the ${depth}`, ({ host, size }, attempt) =>
      act(stack, host, 'notifications/mark', { position: at(size) + attempt }),
    );
  }
  await sameCost(t, 'a mark of all', ({ host }) =>
    act(stack, host, 'notifications/mark', { position: 10 ** 9 }),
  );
  await sameCost(t, 'none unread', unread(0));
  await sameCost(
    t,
    'a new follower',
    wholly(({ host }, attempt) => follow(stack, 30 + attempt, host)),
  );
});

t.test('a channel with very many posts', async (t) => {
  for (const scale of [SMALL, LARGE]) {
    const { root, size, owner } = scale;
    const channel = `film:${size}`;
    const source = sourceOf(channel);
    Object.assign(scale, { channel, follower: owner + 50 });
    await act(stack, 'service', 'channels/update', { channel });
    // The thread's posts serve again.
    await insert(ROWS, `${source}, 'P', ${root} + 1 + n, ${fan}, 1`, size);
    await stack.sql(
      `INSERT INTO lists (owner, kind, version, total) VALUES (${source}, 'P', 1, ${size})`,
    );
    await act(stack, scale.follower, 'channels/follow', { channel });
  }
  for (const route of ['channels/timeline', 'statuses/home_timeline']) {
    const page = (boundOf) => async (scale) => {
      const query = { channel: scale.channel, ...boundOf(scale) };
      assert.equal((await read(stack, scale.follower, route, query)).length, 20);
    };
    await sameCost(
      t,
      `the first page of ${route}`,
      page(() => ({})),
    );
    for (const [depth, at] of Object.entries(DEPTHS)) {
      for (const bound of ['max_id', 'min_id']) {
        const boundOf = ({ reply, size }) => ({ [bound]: reply(at(size)) });
        await sameCost(t, `${route} by ${bound} at the ${depth}`, page(boundOf));
      }
    }
  }
  await sameCost(t, 'its counts', async ({ channel, size }) =>
    assert.equal((await read(stack, VIEWER, 'channels/show', { channel })).statuses_count, size),
  );
  const writes = {
    'a post': ({ channel }) => post(stack, VIEWER, { channels: channel }),
    'a follow': ({ channel }, attempt) => act(stack, 55 + attempt, 'channels/follow', { channel }),
  };
  for (const [what, write] of Object.entries(writes)) await sameCost(t, what, wholly(write));
});

t.test('a collapsed page with a repost of a post that has very many', async (t) => {
  const [reader, first, second, stranger] = range(60, 4);
  for (const friend of [first, second]) await follow(stack, reader, friend);
  for (const scale of [SMALL, LARGE]) {
    const id = (scale.shared = await post(stack, stranger));
    const { size } = scale;
    await insert('posts (id, author, text, original_id)', `${id} + 1 + n, ${fan}, '', ${id}`, size);
    await insert(ENTRIES, `${id}, 'T', n + 2, ${fan}, 0`, size);
    await insertList(id, 'T', size);
  }
  // Their originals then lie below the cached window, so only SQL can tell.
  const filler = await postMany(stack, Array(stack.settings.timeline.window + 1).fill(first));
  for (const scale of [SMALL, LARGE]) {
    scale.oldest = await repost(stack, first, scale.shared);
    scale.newest = await repost(stack, second, scale.shared);
  }
  await drained(stack);
  await sameCost(t, 'the page', async ({ oldest, newest }) => {
    const query = { collapse: true, count: 1, max_id: newest };
    assert.deepEqual(idsOf(await read(stack, reader, 'statuses/home_timeline', query)), [oldest]);
  });
  t.strictSame(
    idsOf(await read(stack, reader, 'statuses/home_timeline', { collapse: true, count: 3 })),
    [LARGE.oldest, SMALL.oldest, filler.at(-1)],
  );
});

t.test('a page of 200 statuses takes as many round trips as one of 5', async (t) => {
  const [reader, authors] = [40, range(100, 200)];
  const root = await post(stack, reader);
  const posts = authors.map((user_id) => ({ user_id, status: 'hi', in_reply_to_status_id: root }));
  const changes = authors.map((target_id) => ({ action: 'create', source_id: reader, target_id }));
  const batch = async (route, json) =>
    succeeded(await stack.post(`/1.1/${route}/batch.json`, { as: 'service', json })).json;
  await batch('friendships', { changes });
  const { results } = await batch('statuses', { posts });
  // Each page has flags to find, protected authors to judge, and reposts.
  await Promise.all(
    results.map(async ({ id_str, user }, index) => {
      await like(stack, reader, id_str);
      if (index % 4 === 0) await protect(stack, user.id);
      if (index % 4 === 1) await repost(stack, reader, id_str);
    }),
  );
  // Or the smallest home would be all reposts.
  await post(stack, authors[0]);
  await drained(stack);

  const pages = {
    'statuses/home_timeline': {},
    'statuses/mentions_timeline': {},
    'statuses/replies': { id: root },
    'statuses/conversation': { id: root },
    'favorites/list': {},
    'notifications/list': {},
  };
  for (const [route, query] of Object.entries(pages)) {
    const most = route.startsWith('notifications') ? 100 : 200;
    const page = (count) => async () => {
      const json = await read(stack, reader, route, { ...query, count });
      assert.equal((json.groups ?? json).length, count);
    };
    for (const cold of [true, false]) {
      const [small, large] = [
        await leastCost(page(5), { cold }),
        await leastCost(page(most), { cold }),
      ];
      noDearer(t, `${route}, ${cold ? 'cold' : 'warm'}`, large, small, ['statements', 'trips']);
      t.ok(small.trips > 0 && small.statements > 0, 'both are counted');
    }
  }
});
