import { getEventListeners } from 'node:events';
import { SkeinClient } from 'skein';
import t from 'tap';
import { failsWith } from '../harness/assert.js';
import { drained, pauseQueue, postMany, resumeQueue } from '../harness/posts.js';
import { startStack, until } from '../harness/stack.js';

const stack = await startStack(t);
const as = (user, options) =>
  new SkeinClient({ url: stack.url, token: stack.token(user), ...options });

async function take(poller, count) {
  const ids = [];
  for await (const { id } of poller) if (ids.push(id) === count) break;
  return ids;
}

for (const [method, reader, author] of [
  ['pollHome', '1', '2'],
  ['pollHomeIds', '3', '4'],
]) {
  t.test(`${method} misses no post that is delivered after a newer one`, async (t) => {
    await as(reader).follow(author);
    const first = await as(author).post('first');
    await drained(stack);

    let requests = 0;
    const client = as(reader, { fetch: (...call) => (requests++, fetch(...call)) });
    const stop = new AbortController();
    const got = [];
    const ended = (async () => {
      const options = { since_id: '0', intervalMs: 5, signal: stop.signal };
      for await (const { id } of client[method](options)) got.push(id);
    })().catch((error) => error);
    t.teardown(() => stop.abort());
    await until(() => got.length === 1);

    await pauseQueue(stack);
    const late = await as(author).post('late');
    const own = await as(reader).post('newer, but shown at once');
    t.strictSame((await as(reader).homeIds().page()).ids, [own.id, first.id], 'there is a gap');
    const before = requests;
    await until(() => requests > before + 4, 'polls to see the gap');
    await resumeQueue(stack);
    const last = await as(author).post('last');
    await until(() => got.includes(last.id));
    t.strictSame(got, [first.id, late.id, own.id, last.id]);

    stop.abort(new Error('enough'));
    t.equal(await ended, stop.signal.reason);
    t.equal(getEventListeners(stop.signal, 'abort').length, 0, 'no listener is left');
  });

  t.test(`${method} resumes a backlog of many pages from any post`, async (t) => {
    const client = as(`${reader}0`);
    await client.follow(`${author}0`);
    const ids = await postMany(stack, Array(40).fill(`${author}0`));
    await drained(stack);
    const options = { count: 5, intervalMs: 5 };
    const head = await take(client[method]({ ...options, since_id: '0' }), 13);
    const tail = await take(client[method]({ ...options, since_id: head.at(-1) }), 27);
    t.strictSame([...head, ...tail], ids);
  });
}

t.test("a home's options hold in its listings and its pollers", async (t) => {
  const [reader, friend, stranger] = ['60', '61', '62'].map((user) => as(user));
  await reader.follow('61');
  const original = await friend.post('original');
  const repost = await reader.repost(original.id);
  const question = await stranger.post('question');
  const reply = await friend.post({ status: 'reply', in_reply_to_status_id: question.id });
  const last = await friend.post('last');
  await drained(stack);
  for (const [options, posts] of [
    [{}, [original, repost, reply, last]],
    [{ collapse: true }, [original, reply, last]],
    [{ replies: 'followed' }, [original, repost, last]],
  ]) {
    const ids = posts.map(({ id }) => id);
    const query = { ...options, count: 1, since_id: '0' };
    for (const method of ['home', 'homeIds']) {
      t.strictSame(await take(reader[method](query)), ids.toReversed(), method);
    }
    for (const method of ['pollHome', 'pollHomeIds']) {
      t.strictSame(await take(reader[method](query), ids.length), ids, method);
    }
  }
});

t.test('a poller outlasts failures in the middle of a backlog', async (t) => {
  const ids = await postMany(stack, Array(6).fill('50'));
  await drained(stack);
  let requests = 0;
  const flaky = async (...call) => {
    if (++requests === 3) throw new TypeError('fetch failed');
    return requests === 6 ? new Response('<h1>Down</h1>', { status: 502 }) : fetch(...call);
  };
  const failures = [];
  const onRetry = ({ status }) => failures.push(status);
  const poller = as('50', { fetch: flaky }).pollHomeIds({ since_id: '0', count: 2, onRetry });
  t.strictSame(await take(poller, 6), ids);
  t.strictSame(failures, [0, 502]);
});

t.test('a poller gives up on a lasting refusal', async (t) => {
  const expired = as('1', { token: stack.token('1', { exp: 1 }) });
  await failsWith(t, expired.pollHome({ since_id: '0' }).next(), { status: 401, code: 89 });
  t.throws(() => as('1').pollHome({}), /needs since_id/);
});
