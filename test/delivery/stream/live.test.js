import t from 'tap';
import { fits } from '../../harness/assert.js';
import { addFollowers, follow, range, unfollow } from '../../harness/graph.js';
import { startSecondService } from '../../harness/more-processes.js';
import { act, pauseQueue, post, resumeQueue } from '../../harness/posts.js';
import { startStack, until } from '../../harness/stack.js';
import { listen, STREAM } from './listener.js';

const stack = await startStack(t, {
  set: { 'timeline.pullAbove': 3, 'stream.heartbeatSeconds': 1 },
});

t.test('own, pushed and pulled posts arrive in order, then deletes', async (t) => {
  await follow(stack, 1, 2);
  await addFollowers(stack, 3, [1, ...range(100, 5)]);
  await post(stack, 2);
  const stream = await listen(t, stack, 1);
  const text = 'a\n\nevent: delete\r\ndata: 你好\u2028';
  const ids = [await post(stack, 1), await post(stack, 2, { status: text, data: '{\r\n"a":1}' })];
  await post(stack, 4);
  ids.push(await post(stack, 3));
  await stream.receives(ids[2]);
  t.strictSame(stream.posts, ids);
  fits(t, stream.response.headers, { 'content-type': 'text/event-stream' });
  const shown = await stack.get('/1.1/statuses/show.json', { query: { id: ids[1] } });
  t.strictSame(stream.statuses[1], shown.json);
  t.equal(stream.statuses[1].text, text);

  await act(stack, 3, `statuses/destroy/${ids[2]}`);
  await until(() => stream.deletes.length > 0);
  t.strictSame(stream.deletes, [ids[2]]);
});

t.test('follows, mutes and blocks apply while connected', async (t) => {
  const stream = await listen(t, stack, 10);
  async function arrives(publish) {
    const id = await publish();
    await stream.receives(await post(stack, 10));
    return stream.posts.includes(id);
  }
  const repostBy = (user) => async () =>
    (await act(stack, user, `statuses/retweet/${await post(stack, 12)}`)).id_str;

  t.notOk(await arrives(() => post(stack, 11)));
  await follow(stack, 10, 11);
  t.ok(await arrives(() => post(stack, 11)));
  t.ok(await arrives(repostBy(11)));
  await act(stack, 10, 'mutes/users/create', { user_id: 12 });
  t.notOk(await arrives(repostBy(11)), 'a muted origin');
  t.notOk(await arrives(repostBy(10)), "even in the reader's own repost");
  await act(stack, 10, 'mutes/users/destroy', { user_id: 12 });
  await act(stack, 12, 'blocks/create', { user_id: 10 });
  t.notOk(await arrives(repostBy(11)), 'an origin who blocks the reader');
  await act(stack, 10, 'mutes/users/create', { user_id: 11 });
  t.notOk(await arrives(() => post(stack, 11)));
  await act(stack, 10, 'mutes/users/destroy', { user_id: 11 });
  t.ok(await arrives(() => post(stack, 11)));
  await unfollow(stack, 10, 11);
  t.notOk(await arrives(() => post(stack, 11)));
});

t.test('a post reaches streams on another process, and SIGTERM ends them', async (t) => {
  const second = await startSecondService(t, stack, {
    'stream.maxOpen': 2,
    'stream.maxPerUser': 1,
  });
  await addFollowers(stack, 21, [20, 22]);
  const [here, there] = [await listen(t, stack, 20), await listen(t, second.http, 20)];
  const ids = [await post(second.http, 21), await post(stack, 21)];
  for (const stream of [here, there]) {
    await stream.receives(ids[1]);
    t.strictSame(stream.posts, ids);
  }

  const refusal = (status, text) => ({ status, text, headers: { 'retry-after': '1' } });
  fits(t, await second.http.get(STREAM, { as: 20 }), refusal(429, /stream\.maxPerUser/));
  const other = await listen(t, second.http, 22);
  fits(t, await second.http.get(STREAM, { as: 23 }), refusal(503, /stream\.maxOpen/));
  other.drop();
  await until(() => listen(t, second.http, 23), 'the place to be free');

  fits(t, await second.stop('SIGTERM'), { code: 0 });
  await until(() => there.closed);
});

t.test('by default one user cannot take the streams of the others', async (t) => {
  await Promise.all(range(0, 20).map(() => listen(t, stack, 25)));
  fits(t, await stack.head(STREAM, { as: 25 }), { status: 429 });
  fits(t, await stack.head(STREAM, { as: 26 }), { status: 200 });
});

t.test('a paused queue holds posts, also from a stream that opens meanwhile', async (t) => {
  await follow(stack, 30, 31);
  const early = await listen(t, stack, 30);
  await pauseQueue(stack);
  const id = await post(stack, 31);
  const late = await listen(t, stack, 30, { since: '0' });
  await until(() => early.heartbeats > 0 && late.heartbeats > 0);
  t.strictSame([early.posts, late.posts], [[], []]);
  await resumeQueue(stack);
  await Promise.all([early.receives(id), late.receives(id)]);
});

t.test('the stream ends when its token expires', async (t) => {
  const exp = Math.ceil(Date.now() / 1000) + 1;
  const stream = await listen(t, stack, 40, { claims: { exp } });
  await until(() => stream.closed);
  t.ok(stream.response.complete);
  fits(t, await stack.get(STREAM, { token: stream.token }), { status: 401 });
});

t.test('bad requests are refused', async (t) => {
  const refused = async (options, status, text) =>
    fits(t, await stack.get(STREAM, options), { status, text });
  await refused({}, 401, /"code":215/);
  await refused({ query: { access_token: 'a\nb' } }, 401, /"code":89/);
  await refused({ as: 'service' }, 400, /X-Skein-User/);
  await refused({ as: 1, query: { user_id: 2 } }, 403, /errors/);
  await refused({ as: 1, query: { since_id: 'x' } }, 400, /since_id/);
  await refused({ as: 1, headers: { 'last-event-id': '-1' } }, 400, /Last-Event-ID/);
  fits(t, await stack.head(STREAM, { as: 1 }), { status: 200 });
  const query = { access_token: stack.token(1) };
  fits(t, await stack.get('/1.1/statuses/home_timeline.json', { query }), { status: 401 });
});

t.test('a stream outlives a restart of the database', async (t) => {
  await follow(stack, 50, 51);
  const stream = await listen(t, stack, 50);
  await stack.kill('mysql');
  await stream.receives(await until(() => post(stack, 51)));
  t.notOk(stream.closed);
});

t.test('stopping the stack ends a stream in good order', async (t) => {
  const stream = await listen(t, stack, 60);
  await stack.stop();
  await until(() => stream.closed);
  t.ok(stream.response.complete);
});
