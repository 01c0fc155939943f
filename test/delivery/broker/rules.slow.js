import t from 'tap';
import { fits } from '../../harness/assert.js';
import { range, succeeded } from '../../harness/graph.js';
import { abandon, sendForm } from '../../harness/hang-up.js';
import { act, post } from '../../harness/posts.js';
import { actingFor, pageOf } from '../../harness/social.js';
import { startStack } from '../../harness/stack.js';
import { ASYNC, brokerIs, outcomeOf, queueBatch, queuePost, textsOf, UPDATE } from './queued.js';
import { startRabbit } from './rabbit.js';

const rabbit = await startRabbit(t);
const stack = await startStack(t, {
  set: { reads: 'owner', writes: 'token', 'broker.url': rabbit.url },
});
await brokerIs(stack, 'up');

async function verdictOf(queued) {
  const { state, http_status, errors } = await outcomeOf(stack, await queued);
  return state === 'posted' ? state : [http_status, errors[0].code];
}

t.test('a queued post obeys the rules of any other', async (t) => {
  const reply = { status: 'so?', in_reply_to_status_id: await post(stack, 1) };
  await act(stack, 1, 'blocks/create', { user_id: 2 });
  t.strictSame(await verdictOf(queueBatch(stack, [{ user_id: 2, ...reply }])), [403, 136]);
  t.strictSame(await verdictOf(queuePost(stack, 3, reply)), [403, 220]);
  t.equal(await verdictOf(queueBatch(stack, [{ user_id: 3, ...reply }])), 'posted');
  t.equal(await verdictOf(queuePost(stack, 1, reply)), 'posted');
  t.equal((await queuePost(stack, 1, { status: 'psst', visibility: 'direct' })).status, 400);
});

t.test('a post is not queued once its caller has hung up', async (t) => {
  const token = stack.token(40);
  // A token that is known takes no time to check.
  succeeded(await stack.direct.get('/1.1/blocks/ids.json', { token }));
  const send = () => sendForm(stack.direct.url, `POST ${UPDATE}`, token, { status: 'late' }, ASYNC);
  await abandon(stack.pids.control, () => [send()]);
  t.equal(await verdictOf(queuePost(stack, 40, { status: 'awaited' })), 'posted');
  t.strictSame(await textsOf(stack, 40), ['awaited']);
});

t.test('a queued post can be back-dated, after those of its millisecond', async (t) => {
  const old = { status: 'old', created_at: 1e9 };
  t.equal((await queuePost(stack, 4, old)).status, 403);
  for (const id of [(10n ** 12n) << 20n, ((10n ** 12n) << 20n) + 1n]) {
    const { ids } = await outcomeOf(stack, await queueBatch(stack, [{ user_id: 4, ...old }]));
    t.strictSame(ids, [String(id)]);
  }
});

t.test('a queued post to a closed channel stays closed', async (t) => {
  const [channel, member, outsider] = ['group:1', 5, 6];
  await act(stack, 'service', 'channels/update', { channel, closed: true });
  const form = { channel };
  succeeded(await stack.post('/1.1/channels/follow.json', { ...actingFor(member), form }));
  const queue = (user_id) => queueBatch(stack, [{ user_id, status: '#psst', channels: [channel] }]);
  t.strictSame(await verdictOf(queue(outsider)), [403, 179]);
  const [id] = (await outcomeOf(stack, await queue(member))).ids;

  const show = (user) =>
    stack.get('/1.1/statuses/show.json', { ...actingFor(user), query: { id } });
  fits(t, await show(member), { status: 200, json: { channels: [channel] } });
  fits(t, await show(outsider), { status: 403, json: { errors: [{ code: 179 }] } });
  const idsIn = (route, query) => pageOf(stack, 'service', `${route}/ids`, query);
  t.strictSame(await idsIn('channels/timeline', { channel }), [id]);
  t.strictSame(await idsIn('channels/timeline', { channel: 'tag:psst' }), []);
  t.strictSame(await idsIn('statuses/user_timeline', { user_id: member }), []);
});

t.test('one that SQL refuses fails alone, and the rest keep their order', async (t) => {
  await stack.sql("ALTER TABLE posts ADD CHECK (text <> 'n7')");
  const texts = range(0, 21).map((index) => `n${index}`);
  // While the log is locked, the messages gather into one batch.
  const holder = await stack.sqlConnection();
  await holder.query('START TRANSACTION');
  await holder.query('SELECT 1 FROM log_head FOR UPDATE');
  const queued = [];
  for (const status of texts) queued.push(await queuePost(stack, 10, { status }));
  await holder.query('ROLLBACK');
  holder.release();

  t.strictSame(
    await Promise.all(queued.map(verdictOf)),
    texts.map((text) => (text === 'n7' ? [500, 131] : 'posted')),
  );
  t.strictSame(await textsOf(stack, 10), texts.toSpliced(7, 1));
});
