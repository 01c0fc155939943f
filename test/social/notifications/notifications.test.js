import t from 'tap';
import { listen } from '../../delivery/stream/listener.js';
import { fits } from '../../harness/assert.js';
import { inCrowds } from '../../harness/crowd.js';
import { addFollowers, follow, range, unfollow } from '../../harness/graph.js';
import { act, drained, post } from '../../harness/posts.js';
import {
  groupsOf,
  like,
  protect,
  read,
  repost,
  tryAct,
  tryRead,
  unlike,
} from '../../harness/social.js';
import { startStack, until } from '../../harness/stack.js';

const stack = await startStack(t, {
  set: { reads: 'token', writes: 'token', 'reactions.kinds': 'wow' },
});

const groups = (as, query) => groupsOf(stack, as, query);
const list = (as, query) => read(stack, as, 'notifications/list', query);
const unread = async (as) => (await read(stack, as, 'notifications/unread')).unread_count;
const mark = (as, position) => act(stack, as, 'notifications/mark', { position });
const job = async (user, action) =>
  fits(t, await stack.job(`/admin/users/${user}/${action}`), { state: 'done' });

t.test('acts are grouped, by latest activity', async (t) => {
  await act(stack, 1, 'account/update_profile', { screen_name: 'ada' });
  const id = await post(stack, 1, { status: 'I am @ada' });
  for (const as of [2, 3, 4, 1]) await like(stack, as, id);
  await like(stack, 2, id, 'wow');
  await repost(stack, 2, id);
  for (const as of [2, 3]) await follow(stack, as, 1);
  const mention = await post(stack, 3, { status: 'hi @ada' });
  const reply = await post(stack, 4, { status: 'so @ada', in_reply_to_status_id: id });
  await like(stack, 5, id);
  t.strictSame(await groups(1), [
    [`like:${id}`, 4, [5, 4, 3]],
    [`reply:${reply}`, 1, [4]],
    [`mention:${mention}`, 1, [3]],
    ['follow', 2, [3, 2]],
    [`repost:${id}`, 1, [2]],
    [`wow:${id}`, 1, [2]],
  ]);
  const first = await list(1, { count: 2 });
  fits(t, first, {
    groups: [{ type: 'like', unread: true, status: { id_str: id } }, { status: { id_str: reply } }],
    unread_count: 6,
  });
  fits(t, await list(1, { cursor: first.next_cursor_str, types: 'follow,wow,like' }), {
    groups: [{ key: /^follow:\d{4}-\d\d-\d\d$/, status: undefined }, { type: 'wow' }],
    next_cursor_str: '0',
  });
  t.strictSame(await groups(2), []);

  await act(stack, 3, 'statuses/destroy', { id: mention });
  await act(stack, 1, 'statuses/destroy', { id });
  t.equal(await unread(1), 2, 'at once');
  t.strictSame(await groups(1), [
    [`reply:${reply}`, 1, [4]],
    ['follow', 2, [3, 2]],
  ]);
  t.equal((await stack.sql('SELECT 1 FROM notices WHERE owner = 1')).length, 3);
});

t.test('an undone act is taken back, and counts once when done again', async (t) => {
  const id = await post(stack, 10);
  await like(stack, 11, id);
  await drained(stack);
  await mark(10, (await list(10)).groups[0].position);
  await like(stack, 12, id);
  await drained(stack);
  t.equal(await unread(10), 1);
  await unlike(stack, 12, id);
  t.strictSame([await groups(10), await unread(10)], [[[`like:${id}`, 1, [11]]], 0]);
  await like(stack, 12, id);
  await unlike(stack, 11, id);
  await like(stack, 11, id);
  await follow(stack, 11, 10);
  await repost(stack, 11, id);
  await drained(stack);
  await unfollow(stack, 11, 10);
  await act(stack, 11, 'statuses/unretweet', { id });
  t.strictSame(await groups(10), [[`like:${id}`, 2, [11, 12]]]);
});

t.test('the mark moves neither back nor past the present', async (t) => {
  const root = await post(stack, 20);
  await inCrowds(range(0, 120), () => post(stack, 21, { in_reply_to_status_id: root }));
  await drained(stack);
  t.equal(await unread(20), 100);
  const page = await list(20);
  t.strictSame(await mark(20, page.groups[5].position), { unread_count: 5 });
  t.strictSame(await mark(20, 1), { unread_count: 5 });
  fits(t, await list(20, { count: 6 }), { groups: range(0, 6).map((at) => ({ unread: at < 5 })) });
  t.strictSame(await mark(20, '9223372036854775807'), { unread_count: 0 });
  await like(stack, 21, root);
  await drained(stack);
  t.equal(await unread(20), 1);
});

t.test('mutes, blocks and suspensions apply afterwards, and end', async (t) => {
  const id = await post(stack, 30);
  for (const as of [31, 32, 33, 34]) await like(stack, as, id);
  const whole = await groups(30);
  await act(stack, 30, 'mutes/users/create', { user_id: 34 });
  await act(stack, 33, 'blocks/create', { user_id: 30 });
  await job(32, 'suspend');
  await post(stack, 34, { in_reply_to_status_id: id });
  t.strictSame(await groups(30), [[`like:${id}`, 1, [31]]]);
  await act(stack, 30, 'mutes/users/destroy', { user_id: 34 });
  await act(stack, 33, 'blocks/destroy', { user_id: 30 });
  await job(32, 'restore');
  t.strictSame(await groups(30, { types: 'like' }), whole);
  fits(t, await groups(30, { types: 'reply' }), [[/^reply/, 1, [34]]]);

  const imported = { query: { kind: 'mutes' }, body: '30,34\n' };
  fits(t, await stack.job('/admin/import', imported), { state: 'done' });
  await job(33, 'erase');
  t.strictSame(await groups(30), [[`like:${id}`, 2, [32, 31]]]);
  await job(30, 'erase');
  t.strictSame(await tryRead(stack, 30, 'notifications/unread'), [404, 50]);
  t.strictSame(await tryAct(stack, 30, 'notifications/mark', { position: 1 }), [403, 64]);
  for (const table of ['notices', 'notice_groups', 'notice_marks']) {
    t.strictSame(await stack.sql(`SELECT 1 FROM ${table} WHERE owner = 30`), []);
  }
});

t.test('a review of many notices goes to its end', async (t) => {
  const changes = range(5000, 2500).map((target_id) => ({
    action: 'create',
    source_id: 35,
    target_id,
  }));
  for (const start of [0, 1000, 2000]) {
    const json = { changes: changes.slice(start, start + 1000) };
    await stack.post('/1.1/friendships/batch.json', { as: 'service', json });
  }
  const stored = async () =>
    (await stack.sql('SELECT 1 FROM notice_groups WHERE actor = 35')).length;
  await job(35, 'suspend');
  t.equal(await stored(), 0);
  await job(35, 'restore');
  t.equal(await stored(), 2500);
});

t.test('a mention needs its post to be visible, and closes without the notifier', async (t) => {
  const id = await post(stack, 40);
  const reply = await post(stack, 41, { in_reply_to_status_id: id });
  const told = [[`reply:${reply}`, 1, [41]]];
  t.strictSame(await groups(40), told);

  const holder = await stack.sqlConnection();
  t.teardown(() => holder.destroy());
  await holder.query('BEGIN');
  await holder.query('SELECT 1 FROM notifier_state FOR UPDATE');
  await protect(stack, 41);
  t.strictSame(
    [await list(40), await unread(40)],
    [{ groups: [], next_cursor_str: '0', unread_count: 0 }, 0],
  );
  fits(t, (await stack.admin.get('/admin/queue')).json, { pending: 1, notifications: 1 });
  await holder.query('ROLLBACK');

  await follow(stack, 40, 41);
  t.strictSame([await groups(40), await groups(41)], [[], [['follow_request', 1, [40]]]]);
  await act(stack, 41, 'friendships/accept', { user_id: 40 });
  t.strictSame([await groups(40), await groups(41)], [told, [['follow', 1, [40]]]]);
  await act(stack, 41, 'followers/destroy', { user_id: 40 });
  t.strictSame([await groups(40), await groups(41)], [[], []]);
});

t.test('a backlog is taken in stretches of bounded size', async (t) => {
  await drained(stack);
  const [{ seq }] = await stack.sql('SELECT seq FROM log_head');
  const holder = await stack.sqlConnection();
  t.teardown(() => holder.destroy());
  await holder.query('BEGIN');
  await holder.query('SELECT 1 FROM notifier_state FOR UPDATE');
  for (let batch = 0n; batch < 6n; batch++) {
    const sources = range(0, 1000).map((n) => 10n ** 18n + batch * 1000n + BigInt(n));
    await addFollowers(stack, 10n ** 17n, sources);
  }
  await holder.query('ROLLBACK');
  await drained(stack);
  const told = await stack.sql(
    `SELECT 1 FROM change_log WHERE seq > ${seq} AND body LIKE '%notified%'`,
  );
  t.ok(told.length > 1, `${told.length} stretches`);
  fits(t, await list(10n ** 17n), { groups: [{ count: 6000 }] });
});

t.test('a batch notifies, and an import does not', async (t) => {
  await addFollowers(stack, 50, [51, 52]);
  fits(t, await stack.job('/admin/import', { body: '53,50\n' }), { state: 'done' });
  t.strictSame(await groups(50), [['follow', 2, [52, 51]]]);
  fits(t, await stack.job('/admin/import', { query: { kind: 'blocks' }, body: '50,52\n' }), {
    state: 'done',
  });
  await act(stack, 50, 'blocks/destroy', { user_id: 52 });
  t.strictSame(await groups(50), [['follow', 1, [51]]], 'the block ended that follow');
});

t.test('a turn is pending until the cached unread count shows it', async (t) => {
  // What a notifier leaves that dies just after its commit.
  const turn = (day) => [
    'START TRANSACTION',
    'UPDATE notifier_state SET last_pos = last_pos + 1',
    'INSERT INTO notice_groups (owner, type, subject, total, pos, actor) ' +
      `SELECT 70, 'follow', ${day}, 2, last_pos, 71 FROM notifier_state`,
    'UPDATE log_head SET seq = seq + 1',
    'INSERT INTO change_log (seq, created_ms, has_events, body) ' +
      `SELECT seq, ${Date.now()}, 0, '{"lists":[],"renoticed":["70"]}' FROM log_head`,
    'COMMIT',
  ];
  const connection = await stack.sqlConnection();
  t.teardown(() => connection.destroy());
  await drained(stack);
  t.equal(await unread(70), 0);
  for (const day of range(1, 5)) {
    for (const statement of turn(day)) await connection.query(statement);
    await drained(stack);
    t.equal(await unread(70), Number(day));
  }
});

t.test('the stream sends the group', async (t) => {
  const id = await post(stack, 60);
  const [reader, other] = await Promise.all([60, 61].map((as) => listen(t, stack, as)));
  await like(stack, 61, id);
  await until(() => reader.notifications.length > 0, 'the notification');
  t.strictSame([reader.notifications, other.notifications], [(await list(60)).groups, []]);
});

t.test('bad input names its cause', async (t) => {
  for (const query of [{ types: 'poke' }, { types: '' }, { cursor: -5 }, { count: 0 }]) {
    t.strictSame(await tryRead(stack, 1, 'notifications/list', query), [400, 44]);
  }
  t.strictSame(await tryRead(stack, 1, 'notifications/list', { user_id: 2 }), [403, 220]);
  t.strictSame(await tryAct(stack, 1, 'notifications/mark', {}), [400, 38]);
});
