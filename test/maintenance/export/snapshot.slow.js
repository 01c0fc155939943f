import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import t from 'tap';
import { changesAfter, now, tryAfter } from '../../delivery/changes/reading.js';
import { IN_SNAPSHOT, LEFT_OUT } from '../../../dist/maintenance/export/tables.js';
import { fits } from '../../harness/assert.js';
import { followersOf, whenWarm } from '../../harness/graph.js';
import { act, drained, homeOf, pauseQueue, post, queueOf } from '../../harness/posts.js';
import { scratchDirectory } from '../../harness/scratch.js';
import { groupsOf, like, pageOf, protect, read, tryRead, unlike } from '../../harness/social.js';
import { startStack } from '../../harness/stack.js';
import { holdRestore, leftByRestores } from './held-restore.js';
import {
  observe,
  observeChannels,
  observeCircle,
  populate,
  populateChannels,
  populateCircle,
  SETTINGS,
  USERS,
} from './world.js';

const [source, target] = await Promise.all([startStack(t, SETTINGS), startStack(t, SETTINGS)]);
const file = join(scratchDirectory(), 'all.skein.gz');
const restore = (body, query) => target.job('/admin/import', { body, query });
const users = USERS.filter((id) => id !== '2');

await populate(source);
const posts = await populateCircle(source);
const inChannels = await populateChannels(source);
const beforeSuspension = await observe(source, { cursors: false });
await source.job('/admin/users/2/suspend');
const expected = await observe(source, { users });
await drained(source);
const circle = await observeCircle(source, posts);
const channels = await observeChannels(source, inChannels);
await source.sql(
  'INSERT INTO hub_subscriptions (pair_key, topic_key, host, topic, callback, author, secret, ' +
    "algorithm, since_seq, expires_ms) VALUES (?, ?, '127.0.0.1', ?, ?, 999, ?, 'sha1', 3, 4e12)",
  [Buffer.alloc(16, 0xff), Buffer.alloc(16), source.url, source.url, Buffer.from("\0é'\r\\")],
);
const lastChange = await now(source);
const written = await source.cli(['export', file, '--json']);
const snapshot = gunzipSync(readFileSync(file)).toString();

t.test('every table is declared as in a snapshot or left out', async (t) => {
  const tables = (await source.sql('SHOW TABLES')).flatMap(Object.values);
  t.strictSame(tables.sort(), [...IN_SNAPSHOT.keys(), ...LEFT_OUT.keys()].sort());
});

t.test('the file is for its owner alone', async (t) => {
  const { mode, size } = statSync(file);
  t.strictSame(JSON.parse(written.stdout), { kind: 'snapshot', file, bytes: size });
  t.equal(mode & 0o777, 0o600);
});

t.test('a bad snapshot is refused before anything is written', async (t) => {
  const lines = snapshot.split('\n');
  for (const [body, cause, query] of [
    [lines.slice(0, -2).join('\n'), /truncated: it has no trailer/],
    [snapshot.slice(0, -40), /damaged or truncated/],
    [readFileSync(file).subarray(0, -9), /gzip data is truncated/],
    [lines.toSpliced(5, 1).join('\n'), /"lists" has \d+ rows instead of/],
    [snapshot.replace('"Ada"', '"Eve"'), /does not match its SHA-256/],
    [snapshot.replace('["1",', '["1 OR 1",'), /does not fit/],
    [snapshot.replace('"table":"users"', '"table":"hot_lists"'), /unknown table "hot_lists"/],
    [snapshot.replace('"screen_name"', '"nick"'), /unknown text column "nick"/],
    [snapshot + snapshot, /goes on after its trailer/],
    [snapshot.replace(/"schema":\d+/, '"schema":999'), /newer Skein.*Upgrade/],
    [snapshot.replace('"skein_snapshot":1', '"skein_snapshot":2'), /newer Skein/],
    [snapshot.replace('"ids":"number"', '"ids":"text"'), /setting ids as "text"/],
    [snapshot, /leave out --kind/, { kind: 'posts' }],
  ]) {
    fits(t, (await restore(body, query)).error, new RegExp(`${cause.source}.*Nothing was written`));
  }
  t.strictSame(await target.sql('SELECT * FROM lists'), []);
  t.strictSame(await leftByRestores({ query: async (query) => [await target.sql(query)] }), []);
});

t.test('a restore that is killed part-way leaves the stack empty', async (t) => {
  await act(target, 1, 'friendships/destroy', { user_id: 3 });
  const start = () => target.admin.post('/admin/import', { body: snapshot });
  const { holder } = await holdRestore(target.sqlConnection, start);
  t.strictSame(await followersOf(target, 1), [], 'and shows nothing meanwhile');
  await target.kill('control');
  holder.destroy();
  t.strictSame(await target.sql('SELECT * FROM entries'), []);
});

t.test('a restore gives the same pages, over cached empty ones', async (t) => {
  await observe(target);
  await observeCircle(target, posts);
  await observeChannels(target, inChannels);
  await whenWarm(target, '/1.1/followers/ids.json?user_id=1');
  fits(t, await target.cli(['import', file]), { code: 0, stdout: /Restored a snapshot/ });
  t.strictSame(await observe(target, { users }), expected);
  const subscriptions = 'SELECT * FROM hub_subscriptions';
  t.strictSame(await target.sql(subscriptions), await source.sql(subscriptions));
  t.match((await restore(snapshot)).error, /only be restored into an empty stack/);
});

t.test('so it does for protection, requests, reactions, threads and notifications', async (t) => {
  await drained(target);
  t.strictSame(await observeCircle(target, posts), circle);
  const unread = async () => (await read(target, 11, 'notifications/unread')).unread_count;
  t.equal(await unread(), 1, 'the mark holds');
  await like(target, 16, posts.root, 'wow');
  await drained(target);
  t.equal(await unread(), 2, 'and new activity lies above it');
  await protect(target, 12, false);
  t.strictSame(await pageOf(target, 12, 'followers/ids'), ['15', '14', '13']);
  fits(t, await read(target, 14, 'statuses/user_timeline', { count: 1 }), [
    { retweeted_status: { id_str: posts.closed } },
  ]);
});

t.test('and for channels and lists', async (t) => {
  t.strictSame(await observeChannels(target, inChannels), channels);
  t.strictSame(await tryRead(target, 24, 'statuses/show', { id: inChannels.secret }), [403, 179]);
  const { id } = await act(target, 21, 'lists/create', { name: 'New' });
  t.ok(
    channels['lists 21'].every((list) => list.id < id),
    'a new list has a higher id',
  );
});

t.test('a suspended account can be restored in the new stack', async (t) => {
  fits(t, await target.get('/1.1/followers/ids.json?user_id=2'), { status: 404 });
  fits(t, await target.job('/admin/users/2/restore'), { state: 'done' });
  t.strictSame(await observe(target, { cursors: false }), beforeSuspension);
});

t.test('notifications that were still owed are made, and taken back', async (t) => {
  const third = await startStack(t, SETTINGS);
  const before = await groupsOf(source, 11);
  const notifier = await source.sqlConnection();
  await notifier.query('BEGIN');
  await notifier.query('SELECT * FROM notifier_state FOR UPDATE');
  await like(source, 16, posts.root);
  await unlike(source, 15, posts.root, 'wow');
  await post(source, 15, { in_reply_to_status_id: posts.root });
  await act(source, 13, 'friendships/create', { user_id: 11 });
  await act(source, 13, 'friendships/create', { user_id: 16 });
  await act(source, 12, 'mutes/users/create', { user_id: 14 });
  const { text: body } = await source.admin.get('/admin/export');
  t.ok((await queueOf(source)).notifications >= 6, 'they were owed');
  await notifier.query('ROLLBACK');
  notifier.release();

  fits(t, await third.job('/admin/import', { body }), { error: null });
  for (const as of [11, 12, 16])
    t.strictSame(await groupsOf(third, as), await groupsOf(source, as));
  t.strictNotSame(await groupsOf(third, 11), before);
  fits(t, await read(third, 11, 'notifications/unread'), { unread_count: 3 });
});

t.test('undelivered posts are delivered, and new ids are higher whatever the clock', async (t) => {
  const third = await startStack(t);
  await pauseQueue(source);
  await source.sql('UPDATE log_head SET last_id = last_id + (86400000 << 20)');
  const pending = await post(source, 1);
  const { text } = await source.admin.get('/admin/export');
  // As PowerShell would save it.
  const body = Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le');
  fits(t, await third.job('/admin/import', { body }), { error: null });
  await drained(third);
  t.equal((await homeOf(third, 100))[0], pending);
  const fresh = await post(third, 1);
  await drained(third);
  t.ok(BigInt(fresh) > BigInt(pending));
  t.strictSame((await homeOf(third, 100)).slice(0, 2), [fresh, pending]);
});

t.test('the change feed starts afresh after a restore', async (t) => {
  for (const after of ['0', lastChange]) fits(t, await tryAfter(target, after), { status: 410 });
  const after = await now(target);
  await target.post('/1.1/mutes/users/create.json', { as: 901, form: { user_id: 902 } });
  fits(t, await changesAfter(target, after), [{ type: 'mute', user_id: '901' }]);
});
