// What others meet while a snapshot is being restored, and what an interrupted restore leaves.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import t from 'tap';
import { assertVerified, change } from '../accounts/actions.js';
import { fits, lacks } from '../../harness/assert.js';
import { follow, followersOf, friendsOf } from '../../harness/graph.js';
import { startSecondService } from '../../harness/more-processes.js';
import { act, post } from '../../harness/posts.js';
import { startStack, until } from '../../harness/stack.js';
import { adminText } from './admin-text.js';
import { copyOf, holdRestore, leftByRestores } from './held-restore.js';

const [source, target] = await Promise.all([startStack(t), startStack(t)]);
await act(source, 1, 'blocks/create', { user_id: 2 });
await follow(source, 3, 1);
await change(source, 'suspend', 4);
const parent = await post(source, 1);
const body = await adminText(source, '/admin/export', {});

const sqlOf = (stack) => ({ query: async (query) => [await stack.sql(query)] });
const restore = (stack, file = body) => stack.job('/admin/import', { body: file });
const startRestore = (stack, file = body) => stack.admin.post('/admin/import', { body: file });
const isRunning = async (stack, statement) =>
  (await stack.sql('SHOW PROCESSLIST')).some(({ Info }) => statement.test(Info));

async function killMidway(stack) {
  const { holder } = await holdRestore(stack.sqlConnection, () => startRestore(stack));
  await stack.kill('control');
  holder.destroy();
}

t.test('a snapshot whose rows the database refuses leaves nothing behind', async (t) => {
  const lines = body.trimEnd().split('\n');
  const trailer = JSON.parse(lines.pop());
  const row = lines.findIndex((line) => line.includes('"table":"timelines"')) + 1;
  const text = `${lines.toSpliced(row, 0, lines[row]).join('\n')}\n`;
  trailer.rows.timelines++;
  trailer.sha256 = createHash('sha256').update(text).digest('hex');
  t.match((await restore(target, text + JSON.stringify(trailer))).error, /Duplicate entry/);
  t.strictSame(await leftByRestores(sqlOf(target)), []);
  t.strictSame(await target.sql('SELECT * FROM entries'), []);
});

t.test("a write is refused meanwhile, and then checked against the snapshot's rows", async (t) => {
  const { http: other } = await startSecondService(t, target);
  const send = async (client, as, route, form) =>
    (await client.post(`/1.1/${route}.json`, { as, form })).status;
  const writes = () => [
    send(target, 2, 'friendships/create', { user_id: 1 }),
    send(other, 5, 'mutes/users/create', { user_id: 6 }),
    send(target, 4, 'account/update_profile', { name: 'back' }),
    send(other, 4, 'statuses/update', { status: 'back' }),
  ];

  const { started, holder } = await holdRestore(target.sqlConnection, () => restore(target));
  t.strictSame(await Promise.all(writes()), [503, 503, 503, 503]);
  for (const client of [target, other]) t.strictSame(await followersOf(client, 1), []);
  lacks(t, await adminText(target, '/admin/export', {}), 'restore_', 'an export is as before');
  holder.destroy();

  t.equal((await started).error, null);
  t.strictSame(await Promise.all(writes()), [403, 200, 403, 403]);
  const reply = { status: 'so?', in_reply_to_status_id: parent };
  t.equal(await send(target, 2, 'statuses/update', reply), 403);
  t.strictSame([await friendsOf(target, 2), await followersOf(other, 1)], [[], ['3']]);
  t.strictSame(await leftByRestores(sqlOf(target)), []);
  await assertVerified(target);
});

t.test('a write that is under way as a restore starts is kept', async (t) => {
  const stack = await startStack(t);
  const writer = await stack.sqlConnection();
  await writer.query('START TRANSACTION');
  await writer.query('INSERT INTO users (id, look, lower_look) VALUES (77, NULL, NULL)');
  const restoring = restore(stack);
  await until(() => isRunning(stack, /^ALTER TABLE users/), 'the restore to wait');
  await writer.query('COMMIT');
  writer.release();
  t.match((await restoring).error, /not empty.*Nothing was written/);
  t.strictSame(await stack.sql('SELECT id FROM users'), [{ id: '77' }]);
  t.strictSame(await leftByRestores(sqlOf(stack)), []);
  await stack.sql('DELETE FROM users');

  await t.test('and a restore that is killed for good lets writers in again', async (t) => {
    await killMidway(stack);
    await stack.sql(`UPDATE ${await copyOf(sqlOf(stack), 'progress')} SET beat_ms = 0`);
    await until(() => follow(stack, 8, 1).then(() => true), 'a write to be taken');
    await until(async () => (await leftByRestores(sqlOf(stack))).length === 0, 'the copies to go');
    t.strictSame(await followersOf(stack, 1), ['8']);
  });
});

t.test('a server that lacks the gates keeps the write that it has taken', async (t) => {
  const stack = await startStack(t);
  const { started, holder } = await holdRestore(stack.sqlConnection, () => restore(stack));
  const run = (await copyOf(sqlOf(stack), 'progress')).replace('_progress', '');
  await stack.sql(`ALTER TABLE users DROP COLUMN ${run}`);
  await stack.sql('INSERT INTO users (id, look, lower_look) VALUES (77, NULL, NULL)');
  holder.destroy();
  t.match((await started).error, /lost its latest commits/);
  t.strictSame(await stack.sql('SELECT id FROM users'), [{ id: '77' }]);

  await stack.sql('ALTER TABLE users ADD COLUMN restore_0123abcd TINYINT NOT NULL');
  const rename = () => act(stack, 5, 'account/update_profile', { name: 'Five' });
  await until(rename, 'a late gate to go');
  t.strictSame(await leftByRestores(sqlOf(stack)), []);
});

t.test('another file starts afresh, and an older one gets its threads once', async (t) => {
  const stack = await startStack(t);
  await killMidway(stack);
  const older = readFileSync(new URL('../../upgrade/schema-8/snapshot.jsonl', import.meta.url));
  // A reader of a table that needs no gate holds up only the swap.
  const reader = await stack.sqlConnection();
  await reader.query('START TRANSACTION');
  await reader.query('SELECT 1 FROM change_feed_start');
  await startRestore(stack, older);
  await until(() => isRunning(stack, /^RENAME TABLE \w+ TO \w+_old_/), 'the swap');
  const counts = "SELECT owner, kind, total FROM lists WHERE kind IN ('R', 'T')";
  const made = await stack.sql(counts.replace('lists', await copyOf(sqlOf(stack), 'lists')));
  await stack.kill('control');
  await until(async () => !(await isRunning(stack, /^RENAME TABLE/)), 'the swap to give up');
  reader.destroy();
  t.strictSame(await stack.sql('SELECT * FROM entries'), []);

  const { error, result } = await restore(stack, older);
  t.equal(error, null);
  t.not(made.length, 0);
  t.strictSame(await stack.sql(counts), made);
  fits(t, await stack.sql("SELECT COUNT(*) AS n FROM entries WHERE kind <> 'T'"), [
    { n: String(result.tables.entries) },
  ]);
  t.strictSame(await leftByRestores(sqlOf(stack)), []);
});
