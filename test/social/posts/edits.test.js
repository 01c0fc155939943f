import t from 'tap';
import { SkeinClient } from '../../../dist/client/index.js';
import { fillMentionNames } from '../../../dist/store/sql/migrations/016-edits.js';
import { feedOf, quiet, startHub, subscribed } from '../../delivery/hub/subscribers.js';
import { listen } from '../../delivery/stream/listener.js';
import { contains, fits, lacks } from '../../harness/assert.js';
import { range } from '../../harness/graph.js';
import { act, drained, homeOf, pauseQueue, post, resumeQueue } from '../../harness/posts.js';
import {
  actingFor,
  admit,
  groupsOf,
  idsOf,
  like,
  outcomeOf,
  protect,
  read,
  repost,
  tryAct,
} from '../../harness/social.js';
import { until } from '../../harness/until.js';
import { assertVerified, change } from '../../maintenance/accounts/actions.js';

const stack = await startHub(t);

const edit = (as, id, status, more) => act(stack, as, 'statuses/edit', { id, status, ...more });
const tryEdit = (as, form) => tryAct(stack, as, 'statuses/edit', form);
const show = (id) => read(stack, 'service', 'statuses/show', { id });
const follow = (as, user_id) => act(stack, as, 'friendships/create', { user_id });
const join = (as, channel) => act(stack, as, 'channels/follow', { channel });
const rename = (as, screen_name) => act(stack, as, 'account/update_profile', { screen_name });
const inChannel = async (channel) =>
  (await read(stack, 'service', 'channels/timeline/ids', { channel })).ids;
const mentionsOf = async (user) => (await read(stack, user, 'statuses/mentions_timeline/ids')).ids;
const keyed = (route, key, options) =>
  stack.post(`/1.1/statuses/${route}.json`, {
    ...options,
    headers: { ...options.headers, 'idempotency-key': key },
  });
const textsOf = ({ updates }) => updates.map(({ text }) => text);

async function logged(type, id) {
  const rows = await stack.sql('SELECT body FROM change_log ORDER BY seq');
  const events = rows.flatMap(({ body }) => JSON.parse(body).events ?? []);
  return events.filter((event) => event.type === type && event.id === id);
}

t.test('an edit shows at once, and the post keeps all else', async (t) => {
  const id = await post(stack, 1, { status: 'frist', data: '{"a":1}', external_id: 100 });
  const again = await repost(stack, 2, id);
  await like(stack, 2, id);
  await post(stack, 2, { in_reply_to_status_id: id });
  const before = await show(id);
  await show(again);
  t.equal(before.edited_at, undefined);
  t.strictSame(await edit(1, id, 'frist', { data: '{"a":1}' }), before, 'a repeat is no edit');

  const edited = await act(stack, 1, 'statuses/edit', { external_id: 100, status: 'first' });
  t.ok(Math.abs(Date.parse(edited.edited_at) - Date.now()) < 60_000);
  t.strictSame(edited, { ...before, text: 'first', edited_at: edited.edited_at });
  t.strictSame(await show(id), edited);
  fits(t, await show(again), { text: 'RT @1: first', retweeted_status: edited });
  await edit(1, id, 'first');
  fits(t, await logged('edit', id), [{ author: '1', external: '100' }]);

  fits(t, await edit(1, id, undefined, { data: '[2]' }), { text: 'first', data: [2] });
  fits(t, await edit(1, id, '', { data: 'null' }), { text: '', data: undefined });
});

t.test('refusals', async (t) => {
  const id = await post(stack, 3);
  const status = 'new';
  t.strictSame(await tryEdit(4, { id, status }), [403, 183]);
  t.strictSame(await tryEdit(4, { id: await repost(stack, 4, id), status }), [400, 44]);
  t.strictSame(await tryEdit(3, { id: 5, status }), [404, 144]);
  for (const form of [{}, { status: '' }, { status: 'x'.repeat(5001) }, { data: '{' }])
    t.equal((await tryEdit(3, { id, ...form }))[0], 400);
  await change(stack, 'suspend', 3);
  t.strictSame(await tryEdit(3, { id, status }), [403, 64]);
  await change(stack, 'restore', 3);
  fits(t, await show(id), { text: 'hello', edited_at: undefined });
});

t.test('a late repeat with a key undoes nothing', async (t) => {
  const make = () => keyed('update', 'make', { as: 5, form: { status: 'one' } });
  const id = (await make()).json.id_str;
  const mend = (status, key = 'mend') => keyed('edit', key, { as: 5, form: { id, status } });
  await mend('two');
  await edit(5, id, 'three');
  for (const reply of [await mend('two'), await make()])
    fits(t, reply.json, { id_str: id, text: 'three' });
  for (const reply of [await mend('four'), await mend('one', 'make')]) t.equal(reply.status, 409);
});

t.test('mentions and their notifications follow the text', async (t) => {
  for (const user of [11, 12, 13]) await rename(user, `User${user}`);
  const id = await post(stack, 10, { status: '@user11 @user12' });
  await drained(stack);
  await act(stack, 12, 'notifications/mark', { position: 10 ** 15 });
  await edit(10, id, '@user12 and @user13');
  t.strictSame((await read(stack, 11, 'notifications/list')).groups, []);
  t.strictSame(await Promise.all([11, 12, 13].map(mentionsOf)), [[], [id], [id]]);
  t.strictSame(await groupsOf(stack, 13), [[`mention:${id}`, 1, [10]]]);
  fits(t, (await read(stack, 12, 'notifications/list')).groups, [{ unread: false }]);
  t.strictSame(await stack.sql('SELECT 1 FROM notices WHERE owner = 11'), []);

  await rename(13, 'other');
  await rename(11, 'user13');
  const mentioned = [
    { id_str: '12', screen_name: 'User12', indices: [0, 7] },
    { id_str: '13', screen_name: 'User13', indices: [12, 19] },
  ];
  const { entities } = await edit(10, id, '@user12 and @user13', { data: '1' });
  fits(t, entities.user_mentions, mentioned, 'the same text names the same users');

  await stack.sql('UPDATE posts SET mention_names = NULL');
  const rows = async (query) => (await stack.sql(query)).map(Object.values);
  await fillMentionNames({ rows, run: (...args) => stack.sql(...args) }, -1n, id);
  await stack.cache('flush_all');
  fits(
    t,
    (await show(id)).entities.user_mentions,
    [mentioned[0]],
    'an older post keeps the names that still hold',
  );
});

t.test('tags follow the text, in channels, counts and warm homes', async (t) => {
  await join(21, 'tag:old');
  await join(22, 'tag:new');
  const id = await post(stack, 20, { status: '#old #kept', channels: 'tag:kept,tag:named' });
  const later = await post(stack, 23, { status: '#new' });
  const state = async () => {
    const channels = await Promise.all(['tag:old', 'tag:new'].map(inChannel));
    await drained(stack);
    return [...channels, await homeOf(stack, 21), await homeOf(stack, 22)];
  };
  t.strictSame(await state(), [[id], [later], [id], [later]]);
  await edit(20, id, '#named');
  t.strictSame((await edit(20, id, '#New')).channels, ['tag:kept', 'tag:named', 'tag:new']);
  t.strictSame(await state(), [[], [later, id], [], [later, id]]);
  fits(t, await read(stack, 21, 'channels/show', { channel: 'tag:old' }), { statuses_count: 0 });

  await protect(stack, 20);
  await edit(20, id, '#old');
  t.strictSame(await state(), [[], [later], [], [later]]);
  await protect(stack, 20, false);
  t.strictSame(await state(), [[id], [later], [id], [later]]);

  const only = await post(stack, 21, { status: '#old', channels_only: true });
  t.strictSame(await tryEdit(21, { id: only, status: 'nowhere' }), [400, 44]);
  await state();
  await pauseQueue(stack);
  await edit(21, only, '#elsewhere');
  t.strictSame(await homeOf(stack, 21), [id], "it leaves its author's home at once");
  await resumeQueue(stack);
});

t.test('a closed channel keeps its post, which only a member edits', async (t) => {
  const channel = 'group:club';
  await act(stack, 'service', 'channels/update', { channel, closed: true });
  await admit(stack, 30, channel);
  const id = await post(stack, 30, { channels: channel });
  fits(t, await edit(30, id, '#leak @user12'), { channels: [channel], entities: { hashtags: [] } });
  t.strictSame(await inChannel('tag:leak'), []);
  t.notOk((await mentionsOf(12)).includes(id));
  await act(stack, 30, 'channels/unfollow', { channel });
  t.strictSame(await tryEdit(30, { id, status: 'later' }), [403, 179]);
});

t.test('edits and a delete that race leave the rows of the last', async (t) => {
  const texts = ['#x @user12', '#y', '#x #y', '@user12', 'none'];
  const [id, doomed] = [await post(stack, 35), await post(stack, 35)];
  await Promise.all(
    range(0, 40).map((at) =>
      at === 31
        ? act(stack, 35, 'statuses/destroy', { id: doomed })
        : tryEdit(35, { id: at % 2 ? doomed : id, status: texts[at % 5] }),
    ),
  );
  const { text } = await show(id);
  const due = (part) => (text.includes(part) ? [id] : []);
  t.strictSame([await inChannel('tag:x'), await inChannel('tag:y')], [due('#x'), due('#y')]);
  const rows = await stack.sql("SELECT id FROM timelines WHERE kind = 'M' AND origin = 35");
  t.strictSame(
    rows.map((row) => row.id),
    due('@'),
  );
});

t.test('streams get an update where the post belongs, live or on resuming', async (t) => {
  for (const user of [41, 42, 43]) await follow(user, 40);
  await join(44, 'tag:gone');
  await join(45, 'tag:come');
  await act(stack, 42, 'mutes/users/create', { user_id: 40 });
  for (const user of range(41, 5)) await follow(user, 49);
  const streams = await Promise.all(range(41, 5).map((user) => listen(t, stack, user)));
  const [fan, muter, away, former, newcomer] = streams;
  const id = await post(stack, 40, { status: '#gone' });
  for (const stream of [fan, away, former]) await stream.receives(id);
  away.drop();
  await like(stack, 41, id);

  await pauseQueue(stack);
  await edit(40, id, '#gone still');
  await edit(40, id, '#come');
  await resumeQueue(stack);
  await away.connect();
  const last = await post(stack, 49);
  for (const stream of streams) await stream.receives(last);
  t.strictSame([fan, muter, former, newcomer].map(textsOf), [
    ['#come', '#come'],
    [],
    [],
    ['#come'],
  ]);
  t.strictSame([...new Set(textsOf(away))], ['#come']);
  fits(t, fan.updates[0], { id_str: id, favorited: true, edited_at: /\+0000/ });
  t.strictSame([fan.posts, newcomer.posts], [[id, last], [last]]);
});

t.test('feeds show it, and the hub delivers it', async (t) => {
  const id = await post(stack, 50, { status: '#before' });
  await repost(stack, 51, id);
  const subscriber = await subscribed(t, stack, feedOf(stack, 50));
  const paths = ['/feeds/50.atom', '/feeds/51.atom', '/feeds/50.rss'];
  const earlier = await Promise.all(paths.map((path) => stack.get(path)));
  await edit(50, id, '#after');
  const [{ edited_ms }] = await stack.sql('SELECT edited_ms FROM posts WHERE id = ?', [id]);
  const updated = `updated>${new Date(Number(edited_ms)).toISOString()}<`;
  for (const [at, path] of paths.entries()) {
    const { text } = await stack.get(path, {
      headers: { 'if-none-match': earlier[at].headers.etag },
    });
    contains(t, text, '#after');
    lacks(t, text, '#before');
    t.equal(text.split(updated).length - 1, path.endsWith('rss') ? 1 : 2);
  }
  await subscriber.received(1);
  await quiet(stack);
  t.strictSame(subscriber.tags(), ['#after']);
});

t.test('a back-dated post is history', async (t) => {
  const created_at = '2020-02-03T04:05:06.789Z';
  await follow(61, 60);
  await join(62, 'tag:then');
  const recent = await post(stack, 60, { status: '#then' });
  await drained(stack);
  const homes = () => Promise.all([60, 61, 62].map((user) => homeOf(stack, user)));
  await homes();
  const stream = await listen(t, stack, 61);
  const subscriber = await subscribed(t, stack, feedOf(stack, 60));

  const form = { status: '#then @user12', created_at };
  const send = (more) => keyed('update', 'old', { ...actingFor(60), form: { ...form, ...more } });
  const first = (await send()).json;
  t.equal(first.created_at, 'Mon Feb 03 04:05:06 +0000 2020');
  t.equal(BigInt(first.id_str) >> 20n, BigInt(Date.parse(created_at)));
  t.equal((await send()).json.id_str, first.id_str);
  t.equal((await send({ created_at: 1e9 })).status, 409);
  const posts = [created_at, undefined, created_at].map((time) => ({
    user_id: 60,
    status: '#then',
    created_at: time,
  }));
  const batch = await stack.post('/1.1/statuses/batch.json', { as: 'service', json: { posts } });
  const [second, now, third] = idsOf(batch.json.results);
  await drained(stack);
  t.strictSame(await homes(), Array(3).fill([now, recent, third, second, first.id_str]));
  t.ok((await mentionsOf(12)).includes(first.id_str));
  t.notOk((await groupsOf(stack, 12)).some(([key]) => key.endsWith(first.id_str)));
  fits(t, await logged('backdate', first.id_str), [{ author: '60' }]);
  await stream.receives(now);
  t.strictSame(stream.posts, [now]);
  await until(() => subscriber.posts.length > 0);
  await quiet(stack);
  t.strictSame(subscriber.posts.flatMap(({ text }) => text.match(/<entry>/g)).length, 1);

  t.equal((await tryAct(stack, 60, 'statuses/update', form))[0], 403);
  const ahead = { ...form, created_at: Date.now() + 60_000 };
  t.equal((await tryAct(stack, 60, 'statuses/update', ahead))[0], 403, 'whatever its clock says');
  for (const time of ['yesterday', '1969-01-01T00:00:00Z', Date.now() + 60_000])
    t.strictSame(outcomeOf(await send({ created_at: time })), [400, 44]);
});

t.test('the client edits, and an export carries the edit to an import', async (t) => {
  const client = new SkeinClient({ url: stack.url, token: stack.token(70) });
  const { id } = await client.post({ status: 'one', data: 'kept' });
  const edited = await client.editPost(id, '#two @user12');
  fits(t, edited, { data: 'kept', entities: { user_mentions: [{ id: '12' }] } });

  const { stdout } = await stack.cli(['export', '--kind', 'posts', '--format', 'jsonl']);
  const row = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .find((one) => one.skein_id === id);
  const copy = String(BigInt(id) + 1n);
  const input = JSON.stringify({ ...row, skein_id: copy });
  t.equal((await stack.cli(['import', '-', '--kind', 'posts'], { input })).code, 0);
  const stored = (one) => stack.sql('SELECT edited_ms FROM posts WHERE id = ?', [one]);
  t.strictSame(await stored(copy), await stored(id));
  fits(t, await client.status(copy), { edited_at: edited.edited_at, entities: edited.entities });
  t.strictSame((await client.editPost(copy, 'three')).channels, []);
});

t.test('the cache and every count agree with SQL', () => assertVerified(stack));
