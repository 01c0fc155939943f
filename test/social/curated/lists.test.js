import t from 'tap';
import { fits } from '../../harness/assert.js';
import { follow, range } from '../../harness/graph.js';
import {
  act,
  pauseQueue,
  post,
  postMany,
  resumeQueue,
  timelinePages,
} from '../../harness/posts.js';
import { idsOf, pageOf, protect, read, repost, tryAct, tryRead } from '../../harness/social.js';
import { startStack } from '../../harness/stack.js';

const stack = await startStack(t, {
  set: { reads: 'public', writes: 'token', 'timeline.window': 3 },
});

const create = async (as, more) =>
  (await act(stack, as, 'lists/create', { name: 'Mine', ...more })).id_str;
const job = async (path) => fits(t, await stack.job(`/admin/users/${path}`), { state: 'done' });
const newest = (as, list_id) => pageOf(stack, as, 'lists/statuses/ids', { list_id });
const members = async (as, list_id) =>
  idsOf((await read(stack, as, 'lists/members', { list_id })).users);

async function enlist(as, list_id, users) {
  for (let at = 0; at < users.length; at += 100) {
    await act(stack, as, 'lists/members/create_all', {
      list_id,
      user_id: users.slice(at, at + 100).join(),
    });
  }
}

t.test('a list is private until it is made public', async (t) => {
  const list_id = await create(1, { description: 'Some <b>' });
  fits(t, await act(stack, 1, 'lists/members/create', { list_id, user_id: 2 }), {
    name: 'Mine',
    description: 'Some <b>',
    mode: 'private',
    member_count: 1,
    user: { id: 1, friends_count: 0 },
  });
  for (const route of ['show', 'members', 'statuses']) {
    t.strictSame(await tryRead(stack, 2, `lists/${route}`, { list_id }), [404, 34]);
    t.strictSame(await tryRead(stack, 'service', `lists/${route}`, { list_id }), [200]);
  }
  t.strictSame(await tryAct(stack, 2, 'lists/destroy', { list_id }), [404, 34]);
  fits(t, await read(stack, 2, 'lists/ownerships', { user_id: 1 }), { lists: [] });

  fits(t, await act(stack, 1, 'lists/update', { list_id, mode: 'public' }), {
    name: 'Mine',
    mode: 'public',
  });
  t.strictSame(await members(undefined, list_id), ['2']);
  t.strictSame(await tryAct(stack, 2, 'lists/update', { list_id, name: 'Yours' }), [403, 220]);
  await protect(stack, 1);
  t.strictSame(await tryRead(stack, 2, 'lists/statuses', { list_id }), [403, 179]);
  fits(t, await act(stack, 1, 'lists/destroy', { list_id }), { id_str: list_id });
  t.strictSame(await tryRead(stack, 1, 'lists/show', { list_id }), [404, 34]);
  t.strictSame(await stack.sql("SELECT 1 FROM entries WHERE kind IN ('A', 'E')"), []);
  for (const form of [{ name: ' ' }, { name: 'a'.repeat(101) }, { name: 'a', mode: 'secret' }]) {
    t.strictSame(await tryAct(stack, 1, 'lists/create', form), [400, 44]);
  }
});

t.test('ownerships page both ways', async (t) => {
  const ids = [];
  while (ids.length < 5) ids.unshift(await create(5));
  const page = (cursor) => read(stack, 5, 'lists/ownerships', { count: 2, cursor });
  const first = await page();
  const second = await page(first.next_cursor);
  const third = await page(second.next_cursor);
  t.strictSame(
    [first, second, third].flatMap(({ lists }) => idsOf(lists)),
    ids,
  );
  t.strictSame([first.previous_cursor, third.next_cursor], [0, 0]);
  t.strictSame(await page(third.previous_cursor), second);
});

t.test("a list's timeline has what its viewer may see", async (t) => {
  const list_id = await create(10, { mode: 'public' });
  await enlist(10, list_id, [11, 12, 13, 14]);
  await follow(stack, 10, 12);
  await protect(stack, 12);
  const [open, closed, muted, gone] = await postMany(stack, [11, 12, 13, 14]);
  const repeated = await repost(stack, 11, muted);
  await act(stack, 10, 'mutes/users/create', { user_id: 13 });
  await job('14/suspend');
  t.strictSame(
    [await newest(10, list_id), await newest(undefined, list_id)],
    [
      [closed, open],
      [repeated, muted, open],
    ],
  );
  t.strictSame(await members(10, list_id), ['13', '12', '11']);
  await job('14/restore');
  await act(stack, 10, 'lists/members/destroy', { list_id, user_id: 11 });
  const latest = await post(stack, 12);
  t.strictSame(idsOf(await read(stack, 10, 'lists/statuses', { list_id })), [latest, gone, closed]);

  await job('14/suspend');
  await job('10/suspend');
  t.strictSame(await tryRead(stack, 9, 'lists/statuses/ids', { list_id }), [404, 50]);
  await job('10/erase');
  const left = `SELECT 1 FROM entries WHERE kind = 'A' AND id = ${list_id} UNION SELECT 1 FROM hidden_entries WHERE kind = 'E' UNION SELECT 1 FROM curated_lists WHERE owner = 10`;
  t.strictSame(await stack.sql(left), []);
});

t.test("a list's poll_since_id waits for the watermark", async (t) => {
  const list_id = await create(15);
  await enlist(15, list_id, [16]);
  await pauseQueue(stack);
  const id = await post(stack, 16);
  const { ids, poll_since_id } = await read(stack, 15, 'lists/statuses/ids', { list_id });
  t.strictSame([ids, BigInt(poll_since_id) < BigInt(id)], [[id], true]);
  await resumeQueue(stack);
});

t.test('a large list is complete to its first post, and has a limit', async (t) => {
  const list_id = await create(20);
  await enlist(20, list_id, range(1000, 500));
  const ids = (await postMany(stack, [...range(1000, 500), ...Array(10).fill(1000)])).reverse();
  const all = async () =>
    (
      await timelinePages(stack, '/1.1/lists/statuses/ids.json', 20, { list_id, count: 200 })
    ).flatMap((page) => page.ids);
  t.strictSame(await all(), ids);

  const first = () => pageOf(stack, 20, 'lists/statuses/ids', { list_id, count: 3 });
  await first();
  const holder = await stack.sqlConnection();
  await holder.query(
    'LOCK TABLES entries WRITE, lists WRITE, timelines WRITE, users WRITE, curated_lists WRITE, withheld_accounts WRITE',
  );
  t.strictSame(
    await first().finally(() => holder.destroy()),
    ids.slice(0, 3),
    'a warm first page needs no SQL',
  );

  await enlist(20, list_id, range(1500, 4500));
  t.strictSame(await all(), ids);
  t.strictSame(
    await tryAct(stack, 20, 'lists/members/create', { list_id, user_id: 7 }),
    [403, 104],
  );
  t.strictSame(await tryAct(stack, 20, 'lists/members/create', { list_id, user_id: 1000 }), [200]);
  t.equal((await read(stack, 20, 'lists/members', { list_id, count: 5000 })).users.length, 5000);
  t.strictSame(await tryAct(stack, 20, 'lists/destroy', { list_id }), [200]);
});
