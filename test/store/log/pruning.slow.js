import t from 'tap';
import { act, drained, pauseQueue, post, resumeQueue } from '../../harness/posts.js';
import { startStack, until } from '../../harness/stack.js';

const stack = await startStack(t, { set: { 'changes.keepHours': 1 } });
const HOUR_MS = 3_600_000;
const column = async (query) =>
  (await stack.sql(query)).map((row) => Number(Object.values(row)[0]));
const age = (table, hours, where) =>
  stack.sql(`UPDATE ${table} SET created_ms = created_ms - ${hours * HOUR_MS} WHERE ${where}`);

t.test('the change log keeps what is recent or undelivered', async (t) => {
  const logged = () => column('SELECT seq FROM change_log ORDER BY seq');
  await act(stack, 2, 'mutes/users/create', { user_id: 1 });
  await until(async () => (await column('SELECT delivered_seq FROM site_state'))[0] === 1);
  await pauseQueue(stack);
  await post(stack, 1);
  await act(stack, 3, 'mutes/users/create', { user_id: 1 });
  await age('change_log', 1.1, 'seq <= 2');
  await until(async () => (await logged())[0] > 1, 'pruning');
  t.strictSame(await logged(), [2, 3]);
  await resumeQueue(stack);
  await drained(stack);
  await until(async () => (await logged())[0] > 2, 'pruning');
  t.strictSame(await logged(), [3]);
});

t.test('an idempotency key is kept for a day', async (t) => {
  const send = async (as) => {
    const options = { as, form: { status: 'hi' }, headers: { 'idempotency-key': 'k' } };
    return (await stack.post('/1.1/statuses/update.json', options)).json.id_str;
  };
  const [old, recent] = [await send(5), await send(6)];
  await age('idempotency_keys', 23.9, 'owner = 6');
  await age('idempotency_keys', 24.1, 'owner = 5');
  await until(async () => (await column('SELECT owner FROM idempotency_keys')).length < 2);
  t.not(await send(5), old);
  t.equal(await send(6), recent);
});
