// Writes that arrive while a snapshot is being restored.
import t from 'tap';
import { assertVerified, change } from '../accounts/actions.js';
import { friendsOf } from '../../harness/graph.js';
import { startSecondService } from '../../harness/more-processes.js';
import { act, post } from '../../harness/posts.js';
import { startStack, until } from '../../harness/stack.js';
import { adminText } from './admin-text.js';

const [source, target] = await Promise.all([startStack(t), startStack(t)]);
await act(source, 1, 'blocks/create', { user_id: 2 });
await change(source, 'suspend', 4);
const parent = await post(source, 1);
const body = await adminText(source, '/admin/export', {});

async function waits() {
  const [{ Value }] = await target.sql("SHOW STATUS LIKE 'Innodb_row_lock_current_waits'");
  return Number(Value);
}

t.test("a write's rules are checked against what the snapshot holds", async (t) => {
  // Writes of one kind share a transaction, so each that is to wait needs a process of its own.
  const { http: other } = await startSecondService(t, target);
  const send = (client, as, route, form) => client.post(`/1.1/${route}.json`, { as, form });

  // The restore stops at its last table.
  const holder = await target.sqlConnection();
  await holder.query('START TRANSACTION');
  await holder.query('SELECT 1 FROM hub_state FOR UPDATE');
  const restoring = target.job('/admin/import', { body });
  const spy = await target.sqlConnection();
  await spy.query('SET SESSION TRANSACTION ISOLATION LEVEL READ UNCOMMITTED');
  await until(async () => (await spy.query('SELECT 1 FROM posts'))[0].length > 0, 'the rows');
  spy.destroy();
  const waiting = await waits();
  const writes = [
    send(target, 2, 'friendships/create', { user_id: 1 }),
    send(other, 5, 'mutes/users/create', { user_id: 6 }),
    send(target, 4, 'account/update_profile', { name: 'back' }),
    send(target, 2, 'statuses/update', { status: 'so?', in_reply_to_status_id: parent }),
  ];
  await until(async () => (await waits()) >= waiting + writes.length, 'the writes to wait');
  await holder.query('ROLLBACK');
  holder.release();

  t.equal((await restoring).error, null);
  t.strictSame(
    (await Promise.all(writes)).map(({ status }) => status),
    [403, 200, 403, 403],
  );
  t.strictSame(await friendsOf(target, 2), []);
  await assertVerified(target);
});
